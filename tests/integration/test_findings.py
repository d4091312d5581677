"""Misconfigurations in saved output, and lines that mean something only in their context."""
import re
from pathlib import Path

import pytest

import made_up
from harness import SOURCE, hatmpi, hatmpi_json
from test_probe_from import expected_samples, ibstat, probe, rules_for

PORT = ibstat("mlx5_0")
OMNIPATH = ibstat("hfi1_0", 100, part=0)
LSPCI = "3b:00.0 Infiniband controller: Mellanox\n\tLnkSta: Speed {}GT/s (ok), Width x{}\n"
LSPCI += "5e:00.0 Non-Volatile memory controller: Acme\n\tLnkSta: Speed 8GT/s, Width x4\n"
ROCE = PORT.replace("InfiniBand", "Ethernet")
GIDS = "\t\t\tGID[  0]:\t\tfe80::1, RoCE v1\n\t\t\tGID[  3]:\t\t::ffff:10.0.0.1, RoCE v2\n"
GOVERNOR = "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"
IOMMU = "/sys/class/infiniband/mlx5_0/device/iommu_group/type"
CORES = "CPU(s): 64\nCore(s) per socket: 64\nSocket(s): 1\n"
DOCKER = "    inet 172.17.0.1/16 brd 172.17.255.255 scope global docker0\n"
MOUNTS = "/dev/sda1 / xfs rw 0 0\nfiler:/home /home nfs4 rw 0 0\n/dev/sdb1 /home/local xfs rw 0 0\n"


def ompi_info(*components, **values):
    lines = [f'mca:{name}:version:"component:5.0.3"' for name in ("coll:basic", "pml:ob1", *components)]
    lines += [f"mca:x:base:param:{name}:value:{value}" for name, value in {"pml": "", **values}.items()]
    return "\n".join(["ompi:version:full:5.0.3", *lines, ""])


def ibstatus(rate, layer="InfiniBand"):
    return f"Infiniband device 'mlx5_2' port 1 status:\n\tstate: 4: ACTIVE\n\trate: {rate}\n\tlink_layer: {layer}\n"


def one_card(*addresses):
    sets = " ".join(f'{kind}{name}="0x1"' for kind in ("", "complete_") for name in ("cpuset", "nodeset"))
    devices = "".join(
        f'<object type="PCIDev" pci_busid="0000:{address}" pci_type="0207 [15b3:101b] [15b3:0001] 00" '
        f'pci_link_speed="15.753846"><object type="OSDev" name="mlx5_{number}" osdev_type="3">'
        '<info name="Port1State" value="4"/></object></object>\n' for number, address in enumerate(addresses))
    return (f'<topology version="2.0">\n<object type="Machine" {sets}><object type="NUMANode" os_index="0" {sets}/>'
            f'<object type="PU" os_index="0" {sets}/>\n{devices}</object></topology>\n')


CASES = [
    (PORT + ompi_info(), "over_tcp"),
    (PORT + ompi_info("btl:openib", btl_openib_allow_ib="true"), None),
    (OMNIPATH + ompi_info("pml:cm", "mtl:psm2"), None),
    (OMNIPATH + ompi_info("pml:cm", "mtl:psm2", mtl="ofi"), "over_tcp"),
    (OMNIPATH + ompi_info("pml:ucx", pml="ucx"), "ucx_on_other_fabric"),
    (ibstat("ibs3") + ompi_info("pml:ucx") + "# Transport: rc_verbs\n# Device: ibs3:1\n", None),
    (PORT + "setenv UCX_TLS dc_x,self,cma\n", "no_shared_memory"),
    (PORT + "UCX_TLS=^shm\n", "no_shared_memory"),
    (PORT + "UCX_TLS=^sysv\n", None),
    (ompi_info() + "export OMPI_MCA_btl=tcp,self\n", "no_shared_memory"),
    (PORT + "  Internal debug support: yes\n", "debug_build"),
    (PORT + "# Library version: 1.17.0\n# Configured with: --enable-mt --enable-debug\n", "debug_build"),
    (PORT + "# Library version: 1.17.0\n# Configured with: --disable-debug\n", None),
    (ibstatus("25 Gb/sec (1X EDR)"), "one_lane"),
    (ibstatus("25 Gb/sec (1X EDR)", "Ethernet"), None),
    (ibstatus("100 Gb/sec (2X HDR)"), None),
    (PORT + LSPCI.format(16, 8), "narrow_pcie"),
    (PORT + LSPCI.format(16, 16), None),
    (one_card("3b:00.0", "3b:00.1") + ibstat("mlx5_0", 100, "a1") + ibstat("mlx5_1", 100, "a1"), "shared_pcie"),
    (one_card("3b:00.0", "af:00.0") + ibstat("mlx5_0", 200, "a1") + ibstat("mlx5_1", 200, "a1"), None),
    (PORT + "mlx5_core 0000:3b:00.0: 63.008 Gb/s available PCIe bandwidth, limited by 8 GT/s x8\n", "narrow_pcie"),
    (PORT + LSPCI.format(32, 8).replace("\tLnkSta", "\tLnkCap: Speed 32GT/s, Width x16\n\tLnkSta"), "narrow_pcie"),
    (ibstat("mlx5_0", 10), "slow_link"),
    (ibstat("mlx5_0", 56), None),
    (OMNIPATH + ompi_info("pml:cm", "mtl:ofi") + "export FI_PROVIDER=sockets\n", "wrong_provider"),
    (OMNIPATH + ompi_info("pml:cm", "mtl:ofi", mtl_ofi_provider_include="opx"), None),
    (OMNIPATH + ompi_info("pml:cm", "mtl:psm2") + "export FI_PROVIDER=sockets\n", None),
    (CORES + OMNIPATH + "/sys/class/infiniband/hfi1_0/nctxts:32\n", "few_contexts"),
    (CORES + OMNIPATH + "".join(f"/sys/class/infiniband/hfi1_{n}/nctxts:32\n" for n in (0, 1)), None),
    ("n1.77hfi_userinit: assign_context command failed: Device or resource busy\n", "few_contexts"),
    (ROCE + GIDS + "export UCX_IB_GID_INDEX=0\n", "roce_gid"),
    (ROCE + GIDS + "export UCX_IB_GID_INDEX=3\n", None),
    (ROCE + "prio-pfc 0:off 1:off 2:off 3:off 4:on 5:off 6:off 7:off\n", "lossy_roce"),
    (ROCE + "\tenabled     0   0   0   0   1   0   0   0\nexport UCX_IB_TRAFFIC_CLASS=138\n", None),
    (PORT + "ib_mlx5.c:9 UCX  ERROR mlx5dv_devx_obj_create(QP) failed\n", "devx_fails"),
    (PORT + "ib_mlx5.c:9 UCX  DEBUG mlx5dv_devx_general_cmd failed\n", None),
    (ompi_info() + DOCKER, "stray_interface"),
    (ompi_info(btl_tcp_if_exclude="lo,docker0") + DOCKER, None),
    (ompi_info(btl_tcp_if_include="10.1.0.0/16") + DOCKER, None),
    (ompi_info("pml:ucx", pml="ucx") + "# Transport: tcp\n# Device: virbr0\n", "stray_interface"),
    (PORT + DOCKER, None),
    ("sock.c:1 UCX ERROR connect(fd=9, dest_addr=10.0.0.2:4000) failed: No route to host\n", "firewall"),
    ("kernel.yama.ptrace_scope = 2\n", "no_single_copy"),
    ("kernel.yama.ptrace_scope = 2\n# Transport: xpmem\n", None),
    ("$ cat /proc/sys/kernel/yama/ptrace_scope\n1\n", None),
    ("[n1:7] Read -1, expected 8192, errno = 1\n", "no_single_copy"),
    (PORT + "max locked memory           (kbytes, -l) 8192\n", "low_memlock"),
    (PORT + "max locked memory           (kbytes, -l) unlimited\n", None),
    ("shm 64M 0 64M 0% /dev/shm\n", "small_shm"),
    (CORES + "tmpfs on /dev/shm type tmpfs (rw,size=524288k)\n", "small_shm"),
    (CORES + "tmpfs tmpfs 131072000 0 131072000 0% /dev/shm\n", None),
    (MOUNTS + 'declare -x TMPDIR="/home/ann/tmp"\n', "shared_tmpdir"),
    (PORT + MOUNTS + "export TMPDIR=/home/local/ann\n", None),
    (PORT + MOUNTS + "export TMPDIR=/homeless\n", None),
    (f"{GOVERNOR}:powersave\n", "governor"),
    (f"[root@n1 ~]# cat {GOVERNOR}\nondemand\n", "governor"),
    ('The governor "performance" may decide which speed to use\n', None),
    (f"{GOVERNOR}:powersave\n{GOVERNOR[:-16]}energy_performance_preference:performance\n", None),
    (f"{PORT}{IOMMU}:DMA-FQ\n", "iommu"),
    (f"{PORT}BOOT_IMAGE=/vmlinuz intel_iommu=on\n", "iommu"),
    (f"{PORT}BOOT_IMAGE=/vmlinuz iommu=pt intel_iommu=on\n", None),
    (f"{PORT}BOOT_IMAGE=/vmlinuz intel_iommu=on\n{IOMMU}:identity\n", None),
]


@pytest.mark.parametrize("text, name", CASES, ids=range(len(CASES)))
def test_health_names_the_finding_and_probe_warns_of_it(text, name):
    log = probe(text)[1]
    found = hatmpi_json("health", "--from", "dump0.txt", status=3 if name else 0)["misconfigurations"]
    assert [one["name"] for one in found] == [name] * bool(name) and all(one["evidence"] in log for one in found)


def test_the_manual_lists_every_finding():
    table = re.findall(r'FindingRow\{\s*"(\w+)",\s*(\w+),', (SOURCE / "lib/machine/findings.cpp").read_text())
    assert re.findall(r"^\| `(\w+)` \| (severe|moderate) ", (SOURCE / "docs/health.md").read_text(), re.M) == table
    only_live = {"nodes_differ", "port_errors", "ranks_share_cores"}
    assert {name for name, _ in table} == {name for _, name in CASES if name} | only_live


def test_dumps_of_nodes_that_differ_are_a_finding():
    probe(f"{PORT}{IOMMU}:identity\n", f"{PORT}{IOMMU}:DMA\n")
    [found] = hatmpi_json("health", "--from", "dump0.txt", "dump1.txt", status=3)["misconfigurations"]
    assert found["name"] == "nodes_differ" and "system.iommu" in found["evidence"]


def test_a_copy_of_sysfs_shows_the_governor_and_the_pcie_link():
    card = "class/infiniband/mlx5_0/"
    files = {"ports/1/state": "4: ACTIVE", "ports/1/link_layer": "InfiniBand", "ports/1/rate": "200 Gb/sec (4X HDR)",
             "device/current_link_speed": "8.0 GT/s PCIe", "device/current_link_width": 16}
    made_up.sysfs({GOVERNOR[5:]: "powersave", **{card + name: value for name, value in files.items()}})
    found = hatmpi_json("health", "--from", "sys", status=3)["misconfigurations"]
    assert [one["name"] for one in found] == ["narrow_pcie", "governor"] and "126 Gb/s" in found[0]["evidence"]


def test_real_machines_get_no_finding(shared):
    for path, _ in expected_samples(shared, "sysfs/", "text/ib", "text/ucx", "text/lscpu", "hwloc/v1", "hwloc/v2"):
        done = hatmpi("health", "--from", path, status=None)
        assert done.returncode != 3, (path, done.stdout)


def test_no_prediction_is_confident_under_a_severe_finding():
    assert rules_for(probe(ibstatus("100 Gb/sec (4X EDR)"))[0])[0]
    changes, cautions = rules_for(probe(ibstatus("100 Gb/sec (1X NDR)"))[0])
    assert not changes and "one lane" in cautions


@pytest.mark.parametrize("line", [
    "export UCX_NET_DEVICES=mlx5_1:1 # not the first", "export A=1 UCX_NET_DEVICES='mlx5_1:1' UCX_TLS=all;",
    "setenv\tUCX_NET_DEVICES mlx5_1:1 ;# Tcl", '  pushenv("UCX_NET_DEVICES", "mlx5_1:1") -- Lua',
    "UCX_NET_DEVICES = mlx5_1:1", "[All]\nUCX_NET_DEVICES=mlx5_1:1",
    "[Ours]\nCPU model=genoa\nUCX_NET_DEVICES=mlx5_1:1",
])
def test_a_setting_is_read_in_each_form(line):
    machine, log = probe(CORES + "Model name: AMD EPYC 9654\n", PORT + ibstat("mlx5_1"), line)
    assert (machine["stack"]["ucx_net_devices"], machine["fabric"]["ports"], log) == ("mlx5_1:1", 1, "")


@pytest.mark.parametrize("line, words", [
    ("export UCX_NET_DEVICES=$CARD", "cannot be known"), ('setenv("UCX_NET_DEVICES", card)', "cannot be known"),
    ("export ucx_net_devices=mlx5_1:1", "write UCX_NET_DEVICES"), ("export OMPI_MCA_BTL=tcp", "write OMPI_MCA_btl"),
    ("[Old]\nCPU vendor=Intel\nUCX_NET_DEVICES=mlx5_1:1", "may or may not"),
    ("[Arm]\nCPU vendor=Fujitsu*\nUCX_NET_DEVICES=mlx5_1:1", ""), ("UCX_NET_DEVICES=mlx5_1:1 mpirun ./app", ""),
])
def test_a_setting_that_may_not_hold_is_left_out(line, words):
    machine, log = probe(f"Architecture: x86_64\nCPU(s): 2\nCore(s) per socket: 2\nSocket(s): 1\n{PORT}{line}")
    assert "ucx_net_devices" not in machine.get("stack", {}) and "site_settings" not in machine
    assert words in log and bool(log) == bool(words)


def test_only_the_commonest_kind_of_node_is_read():
    blocks = {"c1": ibstat("ibp1s0"), "c[2-3]": PORT, "c4": ibstat("ibp1s0"), "c5": PORT}
    machine, log = probe("".join(f"{'-' * 15}\n{hosts}\n{'-' * 15}\n{text}" for hosts, text in blocks.items()))
    assert [port["device"] for port in machine["ports"]] == ["mlx5_0"] and "several nodes" in log


@pytest.mark.parametrize("gres, count", [("mps:200,gpu:h100:2(S:0,1),gpu:a30:1", 3), ("gpu", 1), ("(null)", None)])
def test_gpus_are_counted_anywhere_in_a_list_of_gres(gres, count):
    assert probe(f"{PORT}$ scontrol show node\nGres={gres}\n")[0].get("gpu", {}).get("count") == count


def test_a_management_view_is_no_port():
    assert probe(PORT + ibstat("smi1"))[0]["fabric"]["ports"] == 1


def test_slingshot_is_named_and_gets_no_advice_that_is_for_others():
    machine, log = probe("No IB devices found\n/dev/cxi0\n" + ompi_info("pml:ucx", "pml:cm", "mtl:ofi", pml="^ucx"))
    assert machine["stack"]["pml"] == "cm" and "Slingshot" in log and "compute node" not in log and "--stack" not in log


@pytest.mark.parametrize("model, sections", [("AMD EPYC 7742", 1), ("Intel(R) Xeon(R) Platinum 8480+", None)])
def test_sections_of_ucc_conf_count_only_for_their_processor(model, sections):
    conf = "".join(f"[vendor={name} team_size=8]\nUCC_TL_UCP_TUNE=allreduce:0-inf:@1\n"
                   for name in ("amd model=rome", "intel model=skylake"))
    machine, _ = probe(f"{CORES}Model name: {model}\n# UCC version=1.3.0 revision 0\n", conf)
    assert (machine["stack"]["ucc"], machine["stack"].get("ucc_sections")) == ("1.3.0", sections)
    assert "site_settings" not in machine


@pytest.mark.parametrize("latency, gbps, words", [
    (0.25, 90, "shared a node"), (18, 90, "used TCP"), (1.2, 9, "used TCP"), (1.2, 90, ""),
])
def test_a_log_that_contradicts_the_machine_gives_no_rows(latency, gbps, words):
    Path("m.yaml").write_text("format: 1\nname: m\nfabric: {kind: infiniband, rate_gbps: 100}\n")
    rows = "".join(f"{4**power} {latency + 4**power / gbps / 125:.2f}\n" for power in range(12))
    Path("log").write_text(f"# OSU MPI Latency Test v7.4\n# Size Latency (us)\n{rows}")
    result = hatmpi_json("import", "log", "--out", "d", "--machine", "m.yaml", "--nodes", 2, "--threshold", 0)
    assert words in " ".join(result["warnings"]) and result["thresholds"] == (0 if words else 12)
