"""hatmpi bench --simulate, and the counterparts that it runs."""
import shutil
from pathlib import Path

import pytest

from harness import BUILD, HATMPI, HELPERS, hatmpi, openmpi_major, rows_of, run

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
