"""probe on this node, with stand-ins for the adapter and for ompi_info."""

from pathlib import Path

import pytest
import yaml

import harness
from harness import hatmpi

HDR = "mlx5_0 713 4123 20.41.1000 4 1 2 64"


def probe_with(devices, env=None):
    done = hatmpi(
        "probe", env={"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS": devices, **(env or {})}
    )
    return yaml.safe_load(done.stdout), done.stderr


@pytest.mark.mpi
def test_this_node_has_its_stack_and_no_rdma():
    machine, _ = probe_with("")
    assert machine["fabric"]["kind"] == "tcp" and machine["cpu"]["cores"] >= 1
    assert machine["stack"]["openmpi"] in harness.run("ompi_info", "--version").stdout
    assert machine["stack"]["ucx"] in harness.run("ucx_info", "-v").stdout
    assert machine["stack"]["coll"] == (["han", "tuned"] if harness.openmpi_major() >= 5 else ["tuned"])
    assert machine["stack"]["pml"] == "ob1"
    assert probe_with("", harness.UCX_PML)[0]["stack"]["pml"] == "ucx"


def test_only_active_infiniband_ports_make_the_fabric():
    machine, warnings = probe_with(
        f"{HDR};mlx5_1 713 4123 20.41.1000 1 1 2 1;mlx5_2 713 4125 22.1.1 4 2 2 32;"
        "mlx5_3 713 4123 20.41.1000 4 1 16 128"
    )
    fabric = machine["fabric"]
    assert (fabric["kind"], fabric["adapter"], fabric["ports"]) == ("infiniband", "ConnectX-6", 2)
    assert (fabric["rate_gbps"], fabric["mtu"], fabric["firmware"]) == (200, 4096, "20.41.1000")
    assert "mlx5_1:1 is down" in warnings and "mlx5_2:1 is RoCE beside InfiniBand" in warnings


@pytest.mark.parametrize(
    "device, kind",
    [
        ("hfi1_0 4469 9456 1.27.0 4 1 2 32", "omnipath"),
        ("efa_0 7439 61344 0.0.0.0 4 1 2 32", "efa"),
        ("mlx5_0 713 4125 22.1.1 4 2 2 32", "roce"),
    ],
)
def test_other_fabrics_are_not_taken_for_infiniband(device, kind):
    assert probe_with(device)[0]["fabric"]["kind"] == kind


def test_sysfs_gives_a_rate_that_verbs_cannot():
    port = Path("sys/class/infiniband/mlx5_0/ports/1")
    port.mkdir(parents=True)
    (port / "rate").write_text("800 Gb/sec (4X XDR)\n")
    assert probe_with("mlx5_0 713 4131 40.1.1 4 1 2 128", {"SYSFS_PATH": "sys"})[0]["fabric"]["rate_gbps"] == 800


def test_gpus_and_the_pcie_link_come_from_hwloc(shared):
    machine, _ = probe_with(
        "mlx5_4 713 4129 28.1.1 4 1 2 128", {"HWLOC_XMLFILE": shared / "samples/hwloc/v2-amd-turin-6mlx5.xml"}
    )
    assert machine["gpu"]["count"] == 4 and machine["cpu"]["cores"] == 128
    assert machine["fabric"]["pcie_gbps"] > 100


def test_what_spoils_tuning_is_warned_of():
    env = {
        "LD_PRELOAD": harness.HELPERS / "libfake_verbs.so",
        "FAKE_VERBS": HDR,
        "UCX_RNDV_THRESH": "1k",
        "OMPI_MCA_pml": "^ucx",
    }
    warnings = harness.run("sh", "-c", 'ulimit -l 64; exec "$0" probe', harness.HATMPI, env=env).stderr
    for expected in ("memlock limit is 64 KiB", "excludes the UCX pml", "OMPI_MCA_pml, UCX_RNDV_THRESH"):
        assert expected in warnings


def test_no_mpi_on_the_path_leaves_the_stack_unknown():
    done = hatmpi("probe", env={"PATH": "/nonexistent"})
    assert "stack" not in yaml.safe_load(done.stdout) and "ompi_info is not on the PATH" in done.stderr


@pytest.mark.mpi
def test_a_node_that_differs_is_named_and_bench_refuses_the_mix(two_nodes):
    fake = {"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS": HDR}
    env = {**fake, "REMOTE_ENVIRONMENT": f"LD_PRELOAD={fake['LD_PRELOAD']} FAKE_VERBS_FILE={Path('odd').resolve()}"}
    Path("odd").write_text("mlx5_0 713 4123 20.39.1002 4 1 2 32")
    warnings = two_nodes.hatmpi("probe", "--hostfile", two_nodes.hostfile, env=env).stderr
    assert f"on {two_nodes.hosts[1]}, fabric.rate_gbps is 100 in place of 200" in warnings
    assert "20.39.1002 in place of 20.41.1000" in warnings
    refusal = two_nodes.hatmpi("bench", "--hostfile", two_nodes.hostfile, "--out", "d", env=env, status=1).stderr
    assert "not alike" in refusal and not Path("d").exists()


def test_mixed_firmware_has_a_flag_that_leaves_the_other_guards_on(two_nodes):
    fake = {"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS": HDR}
    env = {**fake, "REMOTE_ENVIRONMENT": f"LD_PRELOAD={fake['LD_PRELOAD']} FAKE_VERBS_FILE={Path('odd').resolve()}"}

    def refusal(odd_adapter, *flags):
        Path("odd").write_text(odd_adapter)
        command = ("bench", "--hostfile", two_nodes.hostfile, "--out", "d", *flags)
        return two_nodes.hatmpi(*command, env=env, status=1).stderr

    older = HDR.replace("20.41.1000", "20.39.1002")
    assert "pass --allow-mixed-firmware" in refusal(older)
    assert "fallen back to TCP" in refusal(older, "--allow-mixed-firmware")
    assert "not alike" in refusal("mlx5_0 713 4123 20.39.1002 4 1 2 32", "--allow-mixed-firmware")
