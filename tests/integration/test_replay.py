"""Traces of real programs, and their replays. Where a replay's time matters, it is made up."""

import json
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import HELPERS, HERE, hatmpi, hatmpi_json
from test_verify import SLOW_DEFAULT, SLOW_PAIRWISE

CALLS = HELPERS / "traced_calls"
WORKER = harness.BUILD / "libexec/hatmpi/hatmpi-worker"
STORED = harness.SOURCE / "tests/fixtures/format-1/ring.trace"


def record(name, ranks, *program, flags=(), site=HERE, launcher=()):
    job = ("mpirun", "-n", ranks, "--oversubscribe", "--bind-to", "none", *launcher, *program)
    done = site.hatmpi("profile", "--out", f"{name}.yaml", "--trace", name, "--json", *flags, "--", *job)
    return json.loads(done.stdout)


def steps_in(trace):
    """By rank: each call's name, flags, peer or root, and sizes."""
    ranks = [part.splitlines()[1:] for part in Path(trace).read_text().split("\nend ")[0].split("\nrank ")[1:]]
    steps = [[line.split() for line in lines if not line.startswith("compute")] for lines in ranks]
    return [[" ".join([*w[:2], w[5] * (w[0] != "wait"), *w[7:]]) for w in words] for words in steps]


def assert_replay_makes_the_calls_of(trace):
    traced = steps_in(trace)
    record("again", len(traced), WORKER, f"--replay={trace}")
    for before, after in zip(traced, steps_in("again")):
        assert "\n".join(before) in "\n".join(after)


@pytest.mark.mpi
def test_every_collective_is_replayed_with_its_ranks_root_and_sizes():
    summary = record("t", 4, CALLS, "collectives", 1)["trace"]
    assert [row["call"] for row in summary["not_replayed"]] == ["comm_split"]
    assert "\ncommunicator 3 2 1\n" in Path("t").read_text()
    steps = steps_in("t")
    assert steps[0] == [] and len(steps[1]) == 3 * 17
    assert {"allreduce npo 0 24", "scatterv - 1 12", "alltoallv - 0 8 4 8 12"} <= set(steps[1])
    assert_replay_makes_the_calls_of("t")


@pytest.mark.mpi
def test_wildcards_and_polls_become_the_messages_that_they_found():
    assert record("t", 4, CALLS, "wildcards", 20)["trace"]["not_replayed"] == []
    received = sorted(tuple(map(int, step.split()[2:])) for step in steps_in("t")[0] if step.startswith("receive"))
    assert received == sorted([(rank, 4 * (100 * rank + tag)) for rank in (1, 2, 3) for tag in range(4)] * 20)
    assert "CRET" not in Path("t").read_text() and str(0x54455243) not in Path("t").read_text()
    assert_replay_makes_the_calls_of("t")
    # No send is buffered now.
    job = ("mpirun", "-n", 4, "--oversubscribe", WORKER, "--replay=t")
    assert "replayed seconds=" in harness.WITH_UCX.run(*job, env={"UCX_RNDV_THRESH": "1"}).stdout


@pytest.mark.mpi
def test_a_window_in_the_middle_of_a_run_keeps_its_messages_paired():
    window = ("--trace-from", "1s", "--trace-for", "1m")
    summary = record("t", 2, CALLS, "overlapping_ring", 300, flags=window)["trace"]
    assert summary["window_start_seconds"] == 1 and 0 < summary["calls"] < 300 * 12
    for steps in steps_in("t"):
        sizes = [int(step.split()[-1]) // 4 for step in steps if step.startswith("ssend")]
        assert all((later - earlier) % 7 == 1 for earlier, later in zip(sizes, sizes[1:]))
    assert len(hatmpi_json("replay", "t", "--runs", 1)["runs"]) == 1


def test_a_run_that_ends_before_the_window_gives_its_beginning():
    job = ("mpirun", "-n", 2, "--oversubscribe", HELPERS / "traffic", "neighbours_and_window")
    done = hatmpi("profile", "--trace", "t", "--trace-from", "1h", "--trace-for", "10m", "--", *job)
    assert "ended before --trace-from" in done.stderr and "MPI_Win_fence" in done.stdout


@pytest.mark.mpi
def test_ranks_return_to_their_nodes_though_those_are_unevenly_filled(two_nodes):
    hosts = ("--host", ",".join(f"{host}:2" for host in two_nodes.hosts), "--map-by", "node")
    record("t", 3, CALLS, "wildcards", 2, site=two_nodes, launcher=hosts)
    assert "\nnodes 0 1 0\n" in Path("t").read_text()
    result = two_nodes.json("replay", "t", "--hostfile", two_nodes.hostfile, "--ranks-per-node", 2, "--runs", 1)
    assert (result["ranks"], result["nodes"]) == (3, 2) and result["seconds"] > 0


@pytest.mark.parametrize(
    "change, flags, message",
    [
        (lambda text: text[: len(text) // 2], (), "cut short"),
        (lambda text: text.replace("ssend", "send", 1), (), "does not match the checksum"),
        (lambda text: "format: 1\n", (), "is not a trace"),
        (str, ("--nodes", 1, "--ranks-per-node", 3), "is a trace of 2 ranks"),
        (str, ("--ranks-per-node", 1), "need 2 nodes"),
    ],
)
def test_a_bad_trace_is_refused_before_any_launch(change, flags, message):
    Path("t").write_text(change(STORED.read_text()))
    made_up.bundle("b", {"stack": {"openmpi": "4.1.6"}}, [("alltoall", "pairwise", 2, 1, [1024])])
    env = harness.stand_in("mpirun", "touch launched")
    assert message in hatmpi("replay", "t", *flags, env=env, status=2).stderr
    assert message in hatmpi("verify", "b", "--workload", "t", *flags, env=env, status=2).stderr
    if "not a trace" not in message:
        assert message in hatmpi("tune", "--out", "c", "--workload", "t", *flags, env=env, status=2).stderr
    assert not Path("launched").exists()


def test_the_stored_trace_still_replays():
    assert hatmpi_json("replay", STORED, "--runs", 1)["calls"] == 2 * 3 * 6


def worker_with_timer(timer):
    """`timer` is shell code that sets a replay's `seconds`; $1 names the trace. Other calls get a made-up clock."""
    clock = " ".join(f"{name}={value}" for name, value in SLOW_PAIRWISE.items())
    Path("worker").write_text(
        f'#!/bin/bash\n[[ $1 == --replay=* ]] || {clock} exec {WORKER} "$@"\nseconds=100\n{timer}\n'
        f'{WORKER} "$@" | sed "s/seconds=.*/seconds=$seconds/"\n'
    )
    Path("worker").chmod(0o755)
    return "--worker", "worker"


def test_one_trace_takes_the_place_of_its_program(two_nodes):
    # Traced on one node, so its messages take another path now.
    record("t", 2, HELPERS / "traffic", "halo:2:100000")
    Path("plan").write_text("format: 1\nrepeats: 1\npoint_ms: 0.01\nmax_bytes: 1K\n")
    nodes = ("--hostfile", two_nodes.hostfile, "--ranks-per-node", 1)
    nodes += worker_with_timer("(( UCX_RNDV_THRESH <= 400000 )) || seconds=80")
    flags = ("--runs", 12, "--pairs", 2, "--plan", "plan", "--no-health", "--no-settings", "--min-threshold", "512K")
    result = two_nodes.json("tune", "--out", "b", "--workload", "t", *nodes, *flags)
    assert (result["status"], result["thresholds"]["set"], result["program"]["speedup"]) == ("verified", True, 1.25)
    assert "one program" in hatmpi("install", "b", "--prefix", "p", status=2).stderr
    regeneration = hatmpi_json("check", "b", "--machine", "b.dataset/machine.yaml")["flags"]
    assert "--workload" in regeneration and "--" not in regeneration


def test_verify_fails_a_bundle_that_slows_any_replay():
    for name in ("quick", "slow"):
        shutil.copy(STORED, name)
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])])
    worker = worker_with_timer("[[ $OMPI_MCA_coll_tuned_use_dynamic_rules && $1 == */slow ]] && seconds=125")
    result = hatmpi_json("verify", "b", "--workload", "slow", "quick", "--pairs", 2, *worker, status=3)
    assert [(row["trace"], row["speedup"]) for row in result["replays"]] == [("slow", 0.8), ("quick", 1)]
    assert not result["passed"] and made_up.manifest("b")["status"] == "failed"


def test_a_sites_bundle_loses_the_change_that_slows_one_of_its_traces():
    record("quick", 2, HELPERS / "traffic", "collectives:20:256")
    shutil.copy("quick", "slow")
    Path("plan").write_text("format: 1\nthreshold: false\nsettings: false\nmax_bytes: 4K\n")
    worker = worker_with_timer("[[ $OMPI_MCA_coll_tuned_dynamic_rules_filename && $1 == */slow ]] && seconds=125")
    flags = (
        "--collectives",
        "alltoall",
        "--plan",
        "plan",
        "--trust",
        "measured",
        "--level",
        "fast",
        "--pairs",
        2,
        *worker,
    )
    notes = hatmpi_json("tune", "--out", "b", *flags, "--workload", "quick", "slow", env=SLOW_DEFAULT)["notes"]
    assert [note for note in notes if "the replay of slow: 0.80x" in note and "alltoall" in note], notes
    assert not made_up.changes("b")


@pytest.mark.mpi
def test_hand_written_collectives_are_replayed_as_the_calls_that_would_replace_them():
    calls = {
        "alltoall:5:100": "alltoall - 0 400",
        "bcast_tree:5:200": "bcast - 0 800",
        "gather:5:300": "gather - 0 1200",
    }
    patterns = [finding["pattern"] for finding in record("t", 4, HELPERS / "traffic", *calls)["findings"]]
    assert sorted(patterns) == ["alltoall", "bcast", "gather"]
    for call in calls.values():
        number = patterns.index(call.split()[0]) + 1
        record("again", 4, "env", f"OMPI_HATMPI_REPLACED_FINDING={number}", WORKER, "--replay=t")
        assert [steps.count(call) for steps in steps_in("again")] == [5] * 4
        sends = [(rank, step.split()) for rank, steps in enumerate(steps_in("again")) for step in steps]
        sizes = {int(words[3]) for rank, words in sends if words[0] == "send" and int(words[2]) != rank}
        assert sizes & {400, 800, 1200} == {400, 800, 1200} - {int(call.split()[-1])}


def test_the_saving_is_the_replays_with_its_call_site():
    profile = record("t", 4, HELPERS / "traffic", "alltoall:3:100")
    flags = (
        "--ranks-per-node",
        4,
        "--runs",
        2,
        *worker_with_timer("[[ $OMPI_HATMPI_REPLACED_FINDING ]] && seconds=80"),
    )
    result = hatmpi_json("replay", "t", *flags)
    (finding,) = result["findings"]
    assert (finding["speedup"], finding["call_sites"]) == (1.25, profile["findings"][0]["call_sites"])
    assert finding["saving_seconds"] == pytest.approx(result["seconds"] / 5, rel=0.01)
