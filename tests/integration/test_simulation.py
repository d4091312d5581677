"""hatmpi bench --simulate and replay --simulate, and the counterparts that they run."""
import hashlib
import json
import shutil
from pathlib import Path

import pytest

import made_up
from harness import BUILD, HATMPI, HELPERS, hatmpi, hatmpi_json, openmpi_major, rows_of, run
from test_replay import CALLS, record

MACHINE = """format: 1
name: planned
cpu: {{cores: 4}}
fabric: {{kind: infiniband, ports: 1, rate_gbps: {rate}, topology: {topology}}}
stack: {{openmpi: 4.1.6}}
"""

needs_simgrid = pytest.mark.skipif(not (BUILD / "libexec/hatmpi/hatmpi-simulator").exists(),
                                   reason="hatmpi was built without SimGrid")


def simulate(out, *words, rate=100, topology="fat-tree", plan="", status=0):
    Path("machine.yaml").write_text(MACHINE.format(rate=rate, topology=topology))
    Path("plan.yaml").write_text("format: 1\n" + plan)
    return hatmpi("bench", "--simulate", "--machine", "machine.yaml", "--plan", "plan.yaml", "--out", out, *words,
                  status=status)


def times(out):
    return {(row["algorithm"], int(row["ranks"]), int(row["bytes"])): float(row["time_us"])
            for row in rows_of(f"{out}/measurements.csv")}


@pytest.mark.parametrize("ranks", [2, 8, 13])
def test_counterparts_send_what_open_mpi_sends(ranks):
    if openmpi_major() != 4:
        pytest.skip("watches Open MPI 4's monitoring component")
    env = {"OMPI_MCA_pml_monitoring_enable": 1, "OMPI_MCA_coll_tuned_use_dynamic_rules": 1}
    lines = run("mpirun", "-n", ranks, "--oversubscribe", HELPERS / "message_patterns", env=env).stdout.splitlines()
    assert [line for line in lines if not line.startswith("same ")] == []
    assert len(lines) > 150 and len({line.split()[1] for line in lines}) == 7


@needs_simgrid
def test_rows_are_marked_and_repeatable():
    for out in ("first", "second"):
        done = simulate(out, "--nodes", 3, plan="collectives: [all]\nranks: [12]\nmin_bytes: 4096\nmax_bytes: 4096")
    assert "typical costs" in done.stderr
    rows = rows_of("first/measurements.csv")
    assert {row["origin"] for row in rows} == {"simulated"}
    assert len({row["collective"] for row in rows}) == 7
    assert rows == rows_of("second/measurements.csv")


@needs_simgrid
@pytest.mark.parametrize("topology", ["fat-tree", "dragonfly+"])
def test_ranks_share_their_adapter(topology):
    plan = "collectives: [alltoall]\nranks: [{}]\nmin_bytes: 1M\nmax_bytes: 1M"
    for rate, nodes in ((10, 2), (20, 2), (10, 20)):
        simulate(f"at{rate}on{nodes}", "--nodes", nodes, rate=rate, topology=topology, plan=plan.format(4 * nodes))
        # Four ranks send 1 MiB to every rank of the other nodes through one port.
        at_line_rate = 4 * 4 * (nodes - 1) * 2**20 / (rate * 125)
        assert 1 < times(f"at{rate}on{nodes}")["pairwise", 4 * nodes, 2**20] / at_line_rate < 1.5
    # Only flows to many nodes at once collide in the switches.
    on_twenty = times("at10on20")
    assert on_twenty["linear", 80, 2**20] > 1.2 * on_twenty["pairwise", 80, 2**20]


@needs_simgrid
def test_calibration_learns_a_slower_machine_from_small_jobs():
    plan = "collectives: [allreduce]\nmin_bytes: 16K\nmax_bytes: 256K\nranks: {}"
    simulate("small", "--nodes", 2, rate=10, plan=plan.format([4, 8]))
    assert "no measured rows" in simulate("none", "--nodes", 2, "--calibrate", "small", status=2).stderr
    assert not Path("none").exists()
    # A stand-in for real measurements, made up for this test.
    rows = Path("small/measurements.csv")
    rows.write_text(rows.read_text().replace("simulated", "measured"))
    # Its machine file promises ten times what it gives.
    shutil.copy("machine.yaml", "small/machine.yaml")
    simulate("truth", "--nodes", 8, rate=10, plan=plan.format([32]))
    simulate("fitted", "--nodes", 8, "--calibrate", "small", rate=100, plan=plan.format([32]))
    point = ("recursive_doubling", 32, 256 * 1024)
    assert times("fitted")[point] == pytest.approx(times("truth")[point], rel=0.15)


@needs_simgrid
def test_bad_usage():
    assert "--nodes" in simulate("out", status=2).stderr
    assert "--machine" in hatmpi("bench", "--simulate", "--out", "out", status=2).stderr


def test_says_when_simgrid_is_missing():
    Path("bin").mkdir()
    shutil.copy(HATMPI, "bin")
    Path("share").symlink_to(BUILD / "share")
    done = run("bin/hatmpi", "bench", "--simulate", "--machine", "m.yaml", "--nodes", 2, "--out", "out", status=2)
    assert "install libsimgrid-dev" in done.stderr


def write_trace(nodes, steps_of, **more):
    """A window of one second, which is a tenth of the run. `steps_of` gives a rank's lines."""
    profile = {"format": 1, "command": ["app"], "ranks": len(nodes), "nodes": len(set(nodes)), "wall_seconds": 10,
               "mpi_seconds": 1, "non_commutative": False, **more}
    ranks = range(len(nodes))
    lines = ["hatmpi-trace 1", f"profile {json.dumps(profile)}", "window 0 1000000000",
             f"nodes {' '.join(map(str, nodes))}", f"communicator {' '.join(map(str, ranks))}"]
    text = "".join(
        f"{line}\n" for line in lines + [line for rank in ranks for line in [f"rank {rank}", *steps_of(rank)]]
    )
    Path("t").write_text(f"{text}end {hashlib.sha256(text.encode()).hexdigest()}\n")


def simulated_replay(*words, rate=1, **options):
    Path("planned.yaml").write_text(MACHINE.format(rate=rate, topology="fat-tree"))
    return hatmpi_json("replay", "t", "--simulate", "--machine", "planned.yaml", *words, **options)


@needs_simgrid
def test_a_simulated_replay_takes_its_gaps_and_the_time_on_the_wire():
    # A quarter of a second of computing, and then what takes a second at 1 Gb/s.
    write_trace([0, 1], lambda rank: [f"{'receive' if rank else 'send'} - 250000000 0 0 {1 - rank} 0 112500000"])
    assert simulated_replay()["seconds"] == pytest.approx(12.5, rel=0.001)
    assert simulated_replay(rate=4)["replayed_seconds"] == pytest.approx(0.5, rel=0.001)
    assert simulated_replay("--nodes", 1)["replayed_seconds"] < 0.3


@needs_simgrid
@pytest.mark.parametrize("link, seconds", [(112.5e6, 0.5), (1e9, 1)])
def test_a_trace_from_the_calibrated_machine_corrects_the_prediction_for_another_rate(link, seconds):
    simulate(
        "d", "--nodes", 2, "--ranks-per-node", 1, rate=1, plan="collectives: [bcast]\nmin_bytes: 1M\nmax_bytes: 16M"
    )
    rows = Path("d/measurements.csv")
    rows.write_text(rows.read_text().replace("simulated", "measured"))
    # At 1 Gb/s this takes twice the window.
    write_trace([0, 1], lambda rank: [f"{'receive' if rank else 'send'} - 0 0 0 {1 - rank} 0 225000000"],
                links=[{"path": "inter", "latency_seconds": 1e-6, "bytes_per_second": link}])
    assert simulated_replay("--calibrate", "d", rate=2)["replayed_seconds"] == pytest.approx(seconds, rel=0.1)


@needs_simgrid
def test_a_simulated_replay_gains_what_the_bundles_rule_does():
    write_trace([0, 1, 2, 3], lambda rank: [f"bcast - 0 0 0 2 0 {2**22}"] * 3)
    machine = {"stack": {"openmpi": "4.1.6"}}
    made_up.bundle("b", machine, [("bcast", "pipeline", 4, 4, [2**21, 2**22])])
    result = simulated_replay("--bundle", "b")
    # By default the root sends nine messages. In a chain a rank gets and sends three, and the last then needs one.
    message = 10 * 2**22 / 112.5e6
    assert (result["seconds"], result["bundle"]["seconds"]) == pytest.approx((9 * message, 7 * message), rel=0.01)
    assert result["bundle"]["speedup"] == pytest.approx(9 / 7, rel=0.01) and result["approximated"] == []


@needs_simgrid
def test_a_nonblocking_collective_goes_on_while_its_rank_waits_for_something_else():
    start, wait = "allreduce n 0 0 0 0 0 1000000", "wait - 0 0 0 0 0 0"
    steps = {0: [start, "receive - 0 0 0 1 0 8", wait], 1: [start, wait, "send - 0 0 0 0 0 8"]}
    write_trace([0, 1, 2, 3], lambda rank: steps.get(rank, [start, wait]))
    assert simulated_replay()["approximated"] == ["iallreduce"]


@needs_simgrid
def test_every_recorded_call_and_replacement_is_simulated():
    record("t", 4, CALLS, "collectives", 1)
    assert simulated_replay("--nodes", 2)["replayed_seconds"] > 0
    record("t", 5, HELPERS / "traffic", "gather_ring:1:100000")
    # Ten blocks travel in a row, where the root needs four.
    assert simulated_replay("--ranks-per-node", 1, rate=0.001)["findings"][0]["speedup"] > 1.5


@needs_simgrid
def test_a_trace_with_too_many_messages_is_refused():
    write_trace([rank // 4 for rank in range(4096)], lambda rank: ["alltoall - 0 0 0 0 0 100000"] * 2)
    Path("m.yaml").write_text(MACHINE.format(rate=1, topology="fat-tree"))
    assert "shorter window" in hatmpi("replay", "t", "--simulate", "--machine", "m.yaml", status=2).stderr
