"""The threshold stage on the real stack: what the sweep tells UCX, and the jobs that follow it."""

from pathlib import Path

import pytest

import harness
import made_up
from harness import rows_of

pytestmark = pytest.mark.mpi

BRIEF = "format: 1\ncollectives: []\nrepeats: 1\npoint_ms: 0.01\n"
LIKE_PROGRAMS = {"staggered_halo", "alltoall_in_columns", "allreduce_in_rows", "uneven_far", "uneven_inter"}


def test_the_sweep_tells_ucx_what_the_pml_does():
    Path("plan").write_text(BRIEF + "threshold_rounds: 0\n")
    Path("notes").mkdir()
    env = {"LD_PRELOAD": harness.HELPERS / "libucx_spy.so", "SPY_FOLDER": Path("notes").resolve()}
    harness.WITH_UCX.hatmpi("bench", "--out", "d", "--plan", "plan", "--ranks-per-node", 5, env=env)
    notes = [path.read_text().splitlines() for path in Path("notes").iterdir()]
    senders = [lines for lines in notes if any(line.startswith("link") for line in lines)]
    assert len(senders) == 2
    for lines in senders:
        kinds = ("context", "link", "pml")
        said = {kind: [line.split()[1:] for line in lines if line.startswith(kind)] for kind in kinds}
        assert said["context"] == [["5", "5"]] * 4
        assert len(said["link"]) == 2 and all(flags in said["pml"] for flags in said["link"])


def test_shortlisted_values_run_in_real_jobs_with_all_ranks_active(two_nodes):
    Path("plan").write_text(BRIEF + "threshold_rounds: 0\n")
    command = ("bench", "--out", "d", "--plan", "plan", "--hostfile", two_nodes.hostfile, "--ranks-per-node", 3)
    command += ("--min-threshold", "64K", "--max-threshold", "64K")
    two_nodes.hatmpi(*command)
    # Made-up times in place of the sweep's, so that the shortlist does not depend on a timing.
    lines = ["path,send,protocol,bytes,time_us,samples,default_threshold,nodes,ranks_per_node"]
    for row in rows_of("d/thresholds.csv"):
        time = 20 if row["protocol"] != "eager" else 10 if int(row["bytes"]) < 65536 else 40
        usual = 262144 if row["send"] == "blocking" else 16384
        lines.append(f"{row['path']},{row['send']},{row['protocol']},{row['bytes']},{time},9,{usual},2,3")
    Path("d/thresholds.csv").write_text("\n".join(lines) + "\n")
    Path("plan").write_text(BRIEF + "threshold_rounds: 1\n")
    two_nodes.hatmpi(*command)
    rows = rows_of("d/traffic.csv")
    pairs = {f"{send}_{where}" for send in ("send", "isend") for where in ("near", "far", "inter")}
    for settings in ("default", "intra:65536/inter:65536"):
        timed = {row["traffic"] for row in rows if row["settings"] == settings and float(row["time_us"]) > 0}
        assert timed == pairs | {"halo", "alltoall_in_groups", "allreduce"} | LIKE_PROGRAMS
    harness.hatmpi("emit", "--data", "d", "--level", "fast", "--out", "b")
    manifest = made_up.manifest("b")
    assert manifest["layout"] == {"nodes": 2, "ranks_per_node": [3]}
    assert not manifest["thresholds"]["set"] and "not tried in real jobs" in str(manifest["thresholds"])
