"""bench on the real stack: what it measures, what it refuses, and what survives a failure."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, rows_of

pytestmark = pytest.mark.mpi

QUICK = ("--no-threshold", "--ranks-per-node", 2, "--max-bytes", "1K")
SLOW_PLAN = "format: 1\nthreshold: false\nmax_bytes: 64K\npoint_ms: 20\n"


def points(folder):
    return [
        (row["collective"], row["algorithm"], int(row["ranks"]), int(row["bytes"]))
        for row in rows_of(Path(folder, "measurements.csv"))
    ]


def workers():
    """This test's workers that are still running. Others run in folders of their own."""
    pids = harness.run("pgrep", "-f", "libexec/hatmpi/hatmpi-worker", status=None).stdout.split()
    return [pid for pid in pids if harness.run("readlink", f"/proc/{pid}/cwd", status=None).stdout == f"{Path.cwd()}\n"]


def test_every_algorithm_is_measured_in_one_launch_and_no_fall_back_is_credited():
    result = harness.hatmpi_json(
        "bench",
        "--out",
        "d",
        "--exhaustive",
        "--collectives",
        "all",
        "--no-threshold",
        "--no-settings",
        "--ranks-per-node",
        3,
        "--max-bytes",
        16,
    )
    measured = set(points("d"))
    assert result["launches"] == 1 and {point[0] for point in measured} == set(made_up.IDS)
    at = {
        size: {point[1] for point in measured if point[0] == "allreduce" and point[2:] == (3, size)} - {"ucc"}
        for size in (4, 16)
    }
    assert at[4] == {"default", "basic_linear", "nonoverlapping", "recursive_doubling"}
    assert at[16] == at[4] | {"ring", "rabenseifner"}
    assert ("allgather", "recursive_doubling", 2, 8) in measured
    assert ("allgather", "recursive_doubling", 3, 8) not in measured


def test_both_stages_run_across_two_nodes(two_nodes):
    Path("plan").write_text("format: 1\nmax_bytes: 64\nrepeats: 2\npoint_ms: 0.1\nranks: [4, 3]\nthreshold_rounds: 0\n")
    two_nodes.hatmpi(
        "bench",
        "--out",
        "d",
        "--hostfile",
        two_nodes.hostfile,
        "--ranks-per-node",
        2,
        "--plan",
        "plan",
        "--collectives",
        "allreduce",
    )
    thresholds = rows_of("d/thresholds.csv")
    assert len({(row["path"], row["send"], row["protocol"]) for row in thresholds}) == 2 * 3 * 3
    assert {row["default_threshold"] for row in thresholds if row["send"] == "blocking"} == {"262144"}
    defaults = [row for row in rows_of("d/measurements.csv") if row["algorithm"] == "default"]
    assert {row["nodes"] for row in defaults} == {"2"}
    assert {row["component"] for row in defaults} == {"han" if harness.openmpi_major() >= 5 else "tuned"}


def test_it_says_when_ucx_is_not_the_pml():
    Path("plan").write_text("format: 1\ncollectives: []\nrepeats: 2\npoint_ms: 0.1\n")
    assert "not UCX" in hatmpi("bench", "--out", "d", "--plan", "plan", "--ranks-per-node", 2).stderr


def test_the_default_is_measured_without_a_loaded_bundle():
    bundle = made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [2**p for p in range(11)])])
    harness.run(
        "bash",
        "-c",
        f'. {bundle}/env.sh; test -n "$HATMPI_BUNDLE" && "$@"',
        "-",
        harness.HATMPI,
        "bench",
        "--out",
        "d",
        *QUICK,
    )
    assert "site_rules" not in Path("d/machine.yaml").read_text()


def test_the_guided_search_measures_less_than_everything_and_resumes_to_it():
    guided = harness.hatmpi_json("bench", "--out", "d", *QUICK)
    asked = set(points("d"))
    harness.hatmpi_json("bench", "--out", "d", *QUICK, "--exhaustive")
    assert guided["complete"] and 0 < len(asked) < len(set(points("d")))
    assert harness.hatmpi_json("bench", "--out", "d", *QUICK, "--exhaustive")["launches"] == 0


def test_a_dry_run_launches_and_writes_nothing():
    plan = harness.hatmpi_json(
        "bench",
        "--out",
        "d",
        "--dry-run",
        "--nodes",
        16,
        "--max-memory",
        "8G",
        "--machine",
        harness.SOURCE / "configs/machines/example-hdr.yaml",
        env={"PATH": "/nonexistent"},
    )
    sweeps = {(sweep["sweep"], sweep["ranks"]): sweep for sweep in plan["sweeps"]}
    assert {("allreduce", 2048), ("allreduce", 1536), ("allreduce", 128), ("threshold inter", 2)} <= set(sweeps)
    assert 4 * sweeps["alltoall", 2048]["max_bytes"] * 2048 * 128 == 8 * 2**30
    assert plan["seconds"] > 0 and not Path("d").exists()


def test_a_spent_budget_stops_the_run_and_says_so():
    Path("plan").write_text(SLOW_PLAN.replace("20", "300"))
    done = hatmpi("bench", "--out", "d", "--plan", "plan", "--exhaustive", "--budget", "3s", "--ranks-per-node", 2)
    assert "budget ran out" in done.stderr and not workers()


def test_a_launcher_that_starts_separate_jobs_is_refused():
    env = harness.stand_in("mpirun", 'PATH=${PATH#*:}; exec mpirun -n 1 "${@: -1}"')
    assert "world size is 1, not 2" in hatmpi("bench", "--out", "d", *QUICK, env=env, status=1).stderr


def test_a_worker_of_another_mpi_is_refused_until_it_is_rebuilt():
    other = os.environ.get("HATMPI_OTHER_MPI") or pytest.skip(
        "needs a second MPI; set HATMPI_OTHER_MPI to its bin folder"
    )
    env = {"PATH": f"{other}:{os.environ['PATH']}", "HATMPI_WORKERS": Path("workers").resolve()}
    assert "build-worker" in hatmpi("bench", "--out", "d", *QUICK, env=env, status=1).stderr
    hatmpi("build-worker", env=env)
    hatmpi("bench", "--out", "d", *QUICK, env=env)
    assert points("d")


def test_infiniband_that_fell_back_to_tcp_is_refused(lockable_memory):
    env = {"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS": "mlx5_0 713 4123 20.41.1000 4 1 2 64"}
    assert "fallen back to TCP" in hatmpi("bench", "--out", "d", *QUICK, env=env, status=1).stderr
    hatmpi("bench", "--out", "d", *QUICK, "--force", env=env)


@pytest.mark.parametrize("how, reason", [("hang", "hung"), ("die", "died"), ("corrupt", "wrong_result")])
def test_a_candidate_that_keeps_failing_is_skipped(how, reason):
    env = {"LD_PRELOAD": harness.HELPERS / "libsabotage.so", "SABOTAGE": how}
    Path("plan").write_text("format: 1\nthreshold: false\nmin_bytes: 256\nmax_bytes: 2K\ncollectives: [alltoall]\n")
    command = ("bench", "--out", "d", "--plan", "plan", "--exhaustive", "--ranks-per-node", 2, "--timeout", "4s")
    hatmpi(*command, env=env)
    assert [(row["algorithm"], row["reason"]) for row in rows_of("d/failures.csv")] == [("pairwise", reason)] * 2
    assert {point[1] for point in points("d")} == {"default", "linear", "linear_sync", "modified_bruck"}
    assert harness.hatmpi_json(*command, env=env)["launches"] == 0 and not workers()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_keeps_its_rows_and_leaves_no_process(stop):
    Path("plan").write_text(SLOW_PLAN)
    Path("faster").write_text(SLOW_PLAN.replace("20", "0.1"))
    command = ("bench", "--out", "d", "--exhaustive", "--ranks-per-node", 2, "--plan")
    with subprocess.Popen(
        **harness.HERE.command([harness.HATMPI, *command, "plan"]), stderr=subprocess.DEVNULL
    ) as first:
        harness.wait_until(lambda: Path("d/measurements.csv").exists() and len(points("d")) > 5)
        first.send_signal(signal.SIGSTOP)
        assert workers()
        assert "in use by another" in hatmpi(*command, "plan", status=2).stderr
        first.send_signal(stop)
        first.send_signal(signal.SIGCONT)
    assert first.returncode != 0
    harness.wait_until(lambda: not workers())
    saved = Path("d/measurements.csv").read_text()
    hatmpi(*command, "faster")
    assert Path("d/measurements.csv").read_text().startswith(saved)
    rows = [
        tuple(row[key] for key in ("collective", "algorithm", "segment_bytes", "bytes"))
        for row in rows_of("d/measurements.csv")
    ]
    assert len(rows) == len(set(rows)) > saved.count("\n")


def test_a_full_disk_loses_nothing():
    if os.geteuid() != 0:
        pytest.skip("needs root to mount a small disk")
    Path("disk").mkdir()
    script = (
        'mount -t tmpfs -o size=12k none disk; "$@"; echo "first $?"; wc -l < disk/d/measurements.csv; '
        'tail -c 1 disk/d/measurements.csv | wc -l; mount -o remount,size=1m disk; "$@" --json'
    )
    done = harness.run(
        "unshare",
        "--mount",
        "sh",
        "-c",
        script,
        "-",
        harness.HATMPI,
        "bench",
        "--out",
        "disk/d",
        "--exhaustive",
        *QUICK,
    )
    status, lines, whole_last_line = done.stdout.splitlines()[:3]
    assert status == "first 1" and "No space left" in done.stderr and whole_last_line == "1"
    assert int(lines) > 10 and f"resuming disk/d with {int(lines) - 1} rows" in done.stderr


def test_a_changed_machine_is_not_mixed_in():
    machine = made_up.this_stack({})
    data = made_up.dataset("d", {**machine, "stack": {**machine["stack"], "ucx": "1.2.3"}})
    before = made_up.snapshot(data)
    assert "stack.ucx 1.2.3 ->" in hatmpi("bench", "--out", "d", *QUICK, status=2).stderr
    assert made_up.snapshot(data) == before


@pytest.mark.parametrize("variable", ["PBS_NODEFILE", "LSB_MCPU_HOSTS"])
def test_pbs_and_lsf_host_lists_are_used(two_nodes, variable):
    value = two_nodes.hostfile if variable == "PBS_NODEFILE" else " ".join(f"{host} 1" for host in two_nodes.hosts)
    two_nodes.hatmpi("bench", "--out", "d", "--no-threshold", "--max-bytes", 8, env={variable: value, "NCPUS": 1})
    assert {(row["ranks"], row["nodes"]) for row in rows_of("d/measurements.csv")} == {("2", "2")}


def test_a_pbs_file_with_one_line_for_each_node_gives_all_cores_that_were_granted(two_nodes):
    env = {"PBS_NODEFILE": two_nodes.hostfile, "NCPUS": 2}
    two_nodes.hatmpi("bench", "--out", "d", "--no-threshold", "--collectives", "barrier", env=env)
    assert ("4", "2") in {(row["ranks"], row["nodes"]) for row in rows_of("d/measurements.csv")}


def test_the_worker_is_built_for_open_mpis_own_ucx(other_mpi):
    Path("bin").mkdir()
    Path("bin/ucx_info").symlink_to(other_mpi / "ucx_info")
    env = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "HATMPI_WORKERS": Path("workers").resolve()}
    worker = harness.hatmpi_json("build-worker", env=env)["worker"]

    def libucp(program):
        return Path(harness.run("ldd", program).stdout.split("libucp.so.0 => ")[1].split()[0]).resolve()

    assert libucp(worker) == libucp(shutil.which("ucx_info"))
