"""probe --from, on real tools' output and on dumps as people paste them."""
import json
from pathlib import Path

import pytest
import yaml

from harness import SOURCE, hatmpi, hatmpi_json, run

PASTED = (SOURCE / "tests" / "fuzz" / "seeds" / "dump" / "pasted.txt").read_text()


def probe(*texts, status=0):
    for number, text in enumerate(texts):
        Path(f"dump{number}.txt").write_bytes(text.encode())
    done = hatmpi("probe", "--from", *(f"dump{n}.txt" for n in range(len(texts))), "--json", status=status)
    return json.loads(done.stdout or "{}"), done.stderr


def expected_samples(shared, *kinds):
    samples = yaml.safe_load((shared / "samples" / "expected.yaml").read_text())
    return [(shared / "samples" / name, facts) for name, facts in samples.items() if name.startswith(kinds)]


def test_real_port_listings_give_the_expected_ports(shared):
    kinds = {"ibstatus-roce-says-edr.txt": "roce", "ibv_devinfo-omnipath.txt": "omnipath",
             "ibv_devinfo-efa-old.txt": "efa", "ibv_devinfo-efa-new.txt": "efa",
             "ibv_devinfo-v-mlx4-port2-only.txt": None}
    for path, expected in expected_samples(shared, "sysfs/", "text/ib"):
        machine = hatmpi_json("probe", "--from", path)
        found = [{key: port.get(key) for key in expected["ports"][0]} for port in machine["ports"]]
        assert len(found) == len(expected["ports"]) and all(port in found for port in expected["ports"]), path
        assert machine.get("fabric", {}).get("kind") == kinds.get(path.name, "infiniband"), path


def test_real_processor_listings_give_the_expected_facts(shared):
    keys = {"model": "cpu_model", "l3_bytes": "l3_bytes_total",
            **{key: key for key in ("sockets", "cores", "threads", "numa_nodes")}}
    for path, expected in expected_samples(shared, "hwloc/", "text/lscpu"):
        done = hatmpi("probe", "--from", path, "--json", status=None)
        if expected.get("xml_version") == 3 and done.returncode != 0:
            assert done.returncode == 2 and "version 3 is too new" in done.stderr
            continue
        machine = json.loads(done.stdout)
        assert {key: machine["cpu"].get(key) for key in keys} == {key: expected[keys[key]] for key in keys}, path
        for device, states in expected.get("port_states", {}).items():
            assert {port["port"]: port["state"] for port in machine["ports"] if port["device"] == device} == states


def test_real_dumps_pasted_together_read_as_they_do_apart(shared):
    names = ["text/ucx_info-v-1.6.txt", "hwloc/v2-amd-genoax-azure-vm.xml", "text/ibstat-ndr-12hca-some-down.txt",
             "text/ucx_info-d-azure-hdr.txt"]
    texts = [(shared / "samples" / name).read_text() for name in names]
    machine = probe(*texts)[0]
    assert (machine["cpu"]["cores"], machine["fabric"]["rate_gbps"], machine["stack"]["ucx"]) == (176, 400, "1.6.1")
    assert "dc_mlx5" in machine["stack"]["transports"]
    assert probe("\n$ next\n".join(texts).replace("\n", "\r\n"))[0] == machine


@pytest.mark.parametrize("saved", [
    PASTED, "\ufeff" + PASTED.replace("\n", "\r\n"), "> " + PASTED.replace("\n", "\n> "),
    PASTED.replace("  ", "\u00a0 "), "\n".join(line.strip() for line in PASTED.splitlines()),
], ids=["plain", "windows", "quoted", "web-page", "unindented"])
def test_a_pasted_session_is_one_machine(saved):
    machine, log = probe(saved)
    assert machine["cpu"] == {"model": "AMD EPYC 7543 32-Core Processor", "arch": "x86_64", "sockets": 2, "cores": 64,
                              "threads": 64, "numa_nodes": 8, "clock_mhz": 2800, "l2_bytes": 32 << 20,
                              "l3_bytes": 512 << 20}
    assert machine["fabric"] == {"kind": "infiniband", "adapter": "ConnectX-6", "ports": 1, "rate_gbps": 100,
                                 "mtu": 4096, "firmware": "20.40.1000"}
    assert machine["stack"] == {"openmpi": "5.0.3", "ucx": "1.14.1", "coll": ["han", "tuned"]}
    assert log == "hatmpi: warning: port mlx5_1:1 is down, so it does not count\n"


def test_contradictions_are_reported_and_the_first_stands():
    other = PASTED.replace("20.40.1000", "20.43.1000").replace("1.14.1", "1.17.0").replace("socket:   32", "socket: 8")
    for machine, log in (probe(PASTED, other), probe(PASTED + other)):
        assert (machine["cpu"]["cores"], machine["fabric"]["ports"], machine["stack"]["ucx"]) == (64, 1, "1.14.1")
        for words in ("cpu.cores is '64' in dump0.txt but '16'", "'20.43.1000'", "'1.17.0'"):
            assert words in log


def test_the_source_that_knows_the_vendor_decides_the_fabric():
    status = "Infiniband device 'fab0' port 1 status:\n state: 4: ACTIVE\n rate: 100 Gb/sec\n link_layer: InfiniBand\n"
    info = "hca_id: fab0\n vendor_id: 0x1175\n port: 1\n state: PORT_ACTIVE (4)\n link_layer: InfiniBand\n"
    assert probe(status, info)[0]["fabric"] == {"kind": "omnipath", "ports": 1, "rate_gbps": 100}


def test_old_lscpu_does_not_give_the_l3_of_a_processor_with_several():
    text = "CPU(s): 64\nCore(s) per socket: 32\nSocket(s): 2\nVendor ID: AuthenticAMD\nCPU MHz: 1500\nL3 cache: 16384K"
    assert probe(text)[0]["cpu"] == {"sockets": 2, "cores": 64, "threads": 64}


def test_a_folder_may_hold_dumps_a_sysfs_tree_and_other_things():
    tree = Path("saved/sys/class/infiniband")
    (tree / "mlx5_2/ports/1").mkdir(parents=True)
    for name, value in {"state": "4: ACTIVE", "rate": "100 Gb/sec (4X EDR)", "link_layer": "InfiniBand"}.items():
        (tree / "mlx5_2/ports/1" / name).write_text(value + "\n")
    (tree / "mlx5_3").symlink_to("../../devices/mlx5_3")
    Path("saved/session.txt").write_text(PASTED)
    Path("saved/picture.png").write_bytes(b"\x89PNG\0")
    Path("saved/loop").symlink_to(".")
    done = hatmpi("probe", "--from", "saved/", "--out", "machine.yaml")
    machine = yaml.safe_load(Path("machine.yaml").read_text())
    assert (machine["name"], machine["fabric"]["ports"], machine["cpu"]["cores"]) == ("saved", 2, 64)
    assert "mlx5_3: a link to something that was not saved" in done.stderr and "picture.png" in done.stderr


@pytest.mark.parametrize("text, cause", [
    ("# Version 2.1\nArchitecture: fat tree\nModel name: Rack Server 9\n", "--llm"),
    ("", "no hwloc XML"),
    ('\n<topology version="2.0">\n<object type="Machine">', "dump0.txt:2: the hwloc XML is cut short"),
    ('<topology version="9.0"></topology>', "too new"),
    ("<topology>" + "<object>" * 1000 + "</topology>", "nested deeper"),
], ids=["prose", "empty", "cut", "new", "deep"])
def test_unreadable_input_gets_one_line(text, cause):
    log = probe(text, status=2)[1]
    assert cause in log and log.count("\n") == 1


@pytest.mark.mpi
def test_this_machines_dumps_agree_with_the_live_probe():
    live = hatmpi_json("probe")
    for ompi_info in (["ompi_info"], ["ompi_info", "--parsable"]):
        saved = probe("".join(run(*words).stdout for words in (["lscpu"], ["ucx_info", "-v"], ompi_info)))[0]
        for section, key in (("cpu", "arch"), ("cpu", "cores"), ("stack", "openmpi"), ("stack", "ucx")):
            assert saved[section][key] == live[section][key]
