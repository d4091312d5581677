"""probe --from, on real tools' output and on dumps as people paste them."""
import json
from pathlib import Path

import pytest
import yaml

import made_up
from harness import SOURCE, hatmpi, hatmpi_json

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
                                 "lanes": 2, "mtu": 4096, "firmware": "20.40.1000"}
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


def ibstat(device, rate=200, guid=None, part=4123, layer="InfiniBand"):
    return (f"CA '{device}'\n\tCA type: MT{part}\n\tSystem image GUID: 0x{guid or device.encode().hex()}\n"
            f"\tPort 1:\n\t\tState: Active\n\t\tRate: {rate}\n\t\tLink layer: {layer}\n")


def rules_for(machine):
    Path("m.yaml").write_text(json.dumps(machine))
    summary = hatmpi_json("emit", "--machine", "m.yaml", "--nodes", 16, "--ranks-per-node", 32, "--out", "b")
    return [one for one in made_up.changes("b") if one[2]["origin"] != "counted"], " ".join(summary["cautions"])


def test_the_fabric_is_the_ports_that_mpi_will_use():
    ports = ibstat("mlx5_0", 100) + ibstat("mlx5_1") + ibstat("ibp4s0")
    machine, log = probe(ports)
    assert machine["fabric"] == {"kind": "infiniband", "adapter": "ConnectX-6", "ports": 2, "rate_gbps": 200}
    assert "mlx5_0:1 runs at 100 Gb/s" in log and machine["ports"][0]["adapter"] == "ConnectX-6"
    for setting in ("UCX_NET_DEVICES=mlx5_0:1", '$ export UCX_NET_DEVICES="mlx5_0:1"'):
        machine, log = probe(ports, setting)
        assert (machine["fabric"]["ports"], machine["fabric"]["rate_gbps"], log) == (1, 100, "")


@pytest.mark.parametrize("before, after", [
    ("UCX_NET_DEVICES=mlx5_0:1", "UCX_NET_DEVICES=mlx5_1:1"), ("UCX_MAX_RNDV_RAILS=2", "UCX_MAX_RNDV_RAILS=1"),
])
def test_check_sees_the_devices_and_rails_change(before, after):
    ports = ibstat("mlx5_0") + ibstat("mlx5_1")
    rules_for(probe(ports, before)[0])
    Path("now.yaml").write_text(json.dumps(probe(ports, after)[0]))
    differences = hatmpi_json("check", "b", "--machine", "now.yaml", status=3)["differences"]
    assert [entry["after"] for entry in differences if entry["verdict"] == "stale"] == [after.split("=")[1]]


def test_the_ports_that_manage_an_nvswitch_are_no_fabric():
    board = "".join(ibstat(f"mlx5_{n}", 100, "b0a2d", 4129) for n in range(4))
    machine, log = probe(board + ibstat("mlx5_9", 400, part=4129, layer="Ethernet"))
    assert (machine["fabric"]["kind"], machine["fabric"]["ports"], log.count("NVSwitch")) == ("roce", 1, 4)
    assert probe("".join(ibstat(f"mlx5_{n}", 100, part=4129) for n in range(4)))[0]["fabric"]["ports"] == 4


@pytest.mark.parametrize("ucx", ["#  Transport: tcp\n#  Device: ib0", "UCX_TLS=tcp,sm", "UCX_NET_DEVICES=eth0"])
def test_infiniband_that_ucx_does_not_use_gets_a_warning_and_no_rules(ucx):
    assert rules_for(probe(ibstat("mlx5_0"))[0])[0] != []
    machine, log = probe(ibstat("mlx5_0"), ucx)
    changes, cautions = rules_for(machine)
    assert changes == [] and "over TCP" in log and "over TCP" in cautions


@pytest.mark.parametrize("text, gpu", [
    ("\tGPU0\tGPU1\nGPU0\t X \tNV4\nGPU1\tNV4\t X \n", {"count": 2, "vendor": "nvidia"}),
    ("GPU 0: Tesla T4 (UUID: GPU-1)\n", {"count": 1, "vendor": "nvidia"}),
    ("| NVIDIA-SMI 550.1 |\n" + "".join(f"|   {n}  NVIDIA L4    On  |   00000000:3{n}:00.0 Off |\n" for n in range(3)),
     {"count": 3, "vendor": "nvidia"}),
    ("c1:00.0 Display controller: Advanced Micro Devices, Inc. [AMD/ATI] Aldebaran\n", {"count": 1, "vendor": "amd"}),
    ("#  Transport: rc_mlx5\n#  Transport: cuda_copy\n", {"count": 1, "vendor": "nvidia"}),
    ("NVIDIA-SMI has failed because it couldn't communicate with the driver\n", None),
], ids=["topo", "list", "table", "lspci", "ucx", "none"])
def test_gpus_are_seen_in_other_tools_output(text, gpu):
    assert probe(ibstat("mlx5_0") + text)[0].get("gpu") == gpu


def topology_with(pci_type, inside=""):
    sets = 'cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"'
    return (f'<topology version="2.0"><object type="Machine" {sets} allowed_cpuset="0x1" allowed_nodeset="0x1">'
            f'<object type="NUMANode" os_index="0" {sets}/><object type="PU" os_index="0" {sets}/>'
            f'<object type="PCIDev" pci_busid="0000:07:00.0" pci_type="{pci_type} [0000:0000] 00">{inside}</object>'
            "</object></topology>")


def test_a_console_chip_is_no_gpu_and_usnic_is_not_roce():
    assert "gpu" not in probe(topology_with("0300 [1002:4752]"))[0]
    assert probe(topology_with("0300 [1002:744c]"))[0]["gpu"] == {"count": 1, "vendor": "amd"}
    port = ('<object type="OSDev" name="usnic_3" osdev_type="3"><info name="Port1State" value="4"/>'
            '<info name="Port1LID" value="0x0"/></object>')
    machine, log = probe(topology_with("0200 [1137:00cf]", port))
    assert "fabric" not in machine and "usNIC" in log


@pytest.mark.parametrize("text, cause", [
    ("Architecture :      x86_64\nProcesseur(s) :     64\nCœur(s) par socket : 16\n", "LC_ALL=C"),
    ("cn7: CA 'mlx5_0'\ncn7: \tPort 1:\n", "start with 'cn7:'"),
    ("mlx5_0 port 1 ==> ib0 (Up)\n", "ibv_devinfo -v"),
    ("Machine (251GB total)\n  NUMANode L#0 (P#0 125GB)\n", "--of xml"),
    ("Library version: 1.16.0\n", "'#'"),
    ("No IB devices found\n", "compute node"),
], ids=["french", "pdsh", "ibdev2netdev", "lstopo", "rendered", "login"])
def test_output_that_gives_no_fact_is_warned_of_with_the_likely_cause(text, cause):
    assert cause in probe("Open MPI: 5.0.3\n" + text)[1]
