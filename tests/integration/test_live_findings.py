"""Misconfigurations of live nodes, and what health and tune do about them."""

import os
from pathlib import Path

import pytest

import harness
import made_up
from harness import WITH_UCX, hatmpi, hatmpi_json

pytestmark = pytest.mark.mpi
WORKER = harness.BUILD / "libexec/hatmpi/hatmpi-worker"
GOVERNOR = "devices/system/cpu/cpu0/cpufreq/scaling_governor"
COUNTERS = "class/infiniband/mlx5_0/ports/1/counters/"


def names_in(health):
    return {one["name"]: one["evidence"] for one in health["misconfigurations"]}


def findings_of_health(site, *flags, env=None):
    return names_in(site.json("health", *flags, env=env, status=3))


def worker_as(script):
    Path("worker").write_text(f"#!/bin/bash\n{script}\n")
    Path("worker").chmod(0o755)
    return "--worker", Path("worker").resolve()


def test_tune_stops_where_ranks_have_no_shared_memory():
    env = {"UCX_TLS": "tcp,self"}
    assert "no_shared_memory" in findings_of_health(WITH_UCX, env=env)
    refusal = WITH_UCX.json("tune", "--out", "b", env=env, status=3)
    assert list(names_in(refusal["health"])) == ["no_shared_memory"] and list(Path().iterdir()) == []


@pytest.mark.parametrize("flag", ["--force", "--stack"])
def test_tune_goes_on_when_told_to_or_when_it_may_find_the_remedy(flag):
    done = WITH_UCX.hatmpi("tune", "--out", "b", flag, *worker_as("echo launched; exit 7"),
                           env={"UCX_TLS": "tcp,self"}, status=1)
    assert "no shared memory" in done.stderr and "launched" in done.stderr


def test_health_says_where_a_users_ranks_land():
    health = hatmpi_json("health", "--ranks-per-node", 2, status=None)
    [cpus] = health["binding"].values()
    assert len(set(cpus)) == 2 and "ranks_share_cores" not in names_in(health)


def test_ranks_on_one_core_are_a_finding():
    core = min(os.sched_getaffinity(0))
    unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none", "PRTE_MCA_hwloc_default_binding_policy": "none"}
    on_one_core = harness.Site(["taskset", "-c", core], unbound)
    assert f"2 ranks on CPU {core} " in findings_of_health(on_one_core)["ranks_share_cores"]


def test_a_finding_of_one_node_is_named_with_it(two_nodes):
    here = made_up.sysfs({GOVERNOR: "performance"})
    there = made_up.sysfs({GOVERNOR: "powersave"}, "other")
    env = {**here, "REMOTE_ENVIRONMENT": f"SYSFS_PATH={there['SYSFS_PATH']}"}
    found = findings_of_health(two_nodes, "--hostfile", two_nodes.hostfile, "--ranks-per-node", 1, env=env)
    assert found["governor"].startswith(f"on {two_nodes.hosts[1]}, the CPU governor is powersave")
    assert "system.governor" in found["nodes_differ"]


def test_a_bridge_and_a_small_dev_shm_are_seen_live():
    if os.geteuid() != 0:
        pytest.skip("needs root for namespaces")
    script = """ip link add docker0 up type bridge; ip addr add 172.17.0.1/16 dev docker0
        mount -t tmpfs -o size=64m shm /dev/shm; exec "$0" probe"""
    log = harness.run("unshare", "--net", "--mount", "sh", "-ec", script, harness.HATMPI,
                      env={"OMPI_MCA_pml": "ob1"}).stderr
    assert "MPI may use docker0" in log and "/dev/shm holds only 64 MiB" in log


def test_only_error_counters_that_rise_are_a_finding():
    env = made_up.sysfs({COUNTERS + "symbol_error": 40, COUNTERS + "link_downed": 0})
    # The counter rises once the second request for it has come.
    relay = f"""while read -r line; do [[ $line == errors* ]] && ((++asked == 2)) &&
        echo 3 >{env['SYSFS_PATH']}/{COUNTERS}link_downed; echo "$line"; done"""
    worker = worker_as(f"exec {WORKER} < <({relay})")
    evidence = findings_of_health(harness.HERE, *worker, env=env)["port_errors"]
    assert "mlx5_0:1/link_downed on " in evidence and evidence.endswith(" by 3") and "symbol" not in evidence


def test_a_rail_is_timed_from_a_core_beside_its_adapter(two_nodes):
    core = max(os.sched_getaffinity(0))
    env = made_up.sysfs({"class/net/eth0/device/local_cpulist": core})
    worker = worker_as(f"""export SYSFS_PATH={env['SYSFS_PATH']}
        exec {WORKER} < <(while read -r line; do echo "$line"
          [[ $line == errors* ]] && grep Cpus_allowed_list /proc/$$/status >{Path.cwd()}/cpus; done; true)""")
    flags = ("--hostfile", two_nodes.hostfile, "--ranks-per-node", 1, *worker)
    two_nodes.hatmpi("health", *flags, env={"UCX_NET_DEVICES": "eth0"}, status=None)
    assert Path("cpus").read_text().split()[1] == str(core)


def test_the_output_of_a_job_that_fails_gives_a_finding():
    worker = worker_as("echo 'connect() to 10.0.0.2:1024 failed: No route to host' >&2; exit 1")
    assert "firewall" in findings_of_health(harness.HERE, *worker)
    assert "let the firewall pass" in hatmpi("bench", "--out", "d", *worker, status=1).stderr


def test_a_job_that_never_starts_fails_with_its_last_words():
    worker = worker_as("echo waiting for my peers >&2; exec sleep 1000")
    log = hatmpi("bench", "--out", "d", "--no-threshold", "--budget", "25s", *worker, status=1).stderr
    assert "never started" in log and "waiting for my peers" in log


def test_a_run_over_tcp_stops_on_omnipath_too(two_nodes, lockable_memory):
    fake = {"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS_FILE": Path("port").resolve()}
    Path("port").write_text("hfi1_0 4469 9456 1.27.0 4 1 2 32")
    env = {**fake, "REMOTE_ENVIRONMENT": " ".join(f"{name}={value}" for name, value in fake.items()),
           "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp"}
    flags = ("--hostfile", two_nodes.hostfile, "--ranks-per-node", 1)
    log = two_nodes.hatmpi("bench", "--out", "d", *flags, env=env, status=1).stderr
    assert "has Omni-Path, but MPI has fallen back to TCP" in log
