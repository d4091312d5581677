"""What would go wrong with thousands of ranks, shown on a few."""

import math
import re
import subprocess
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, rows_of

pytestmark = pytest.mark.mpi

EXAMPLE = ("--machine", harness.SOURCE / "configs/machines/example-hdr.yaml", "--nodes", 16)
PACE = "repeats=1 point_us=1 iterations=1 drop=0 control=1 variants=default:0:0:0:0"


def test_no_step_of_the_worker_connects_all_pairs():
    whole = "ranks=32 ranks_per_node=32 bytes=64"
    requests = [
        f"measure collective=allreduce {whole} {PACE},tuned:3:0:0:0",
        f"measure collective=bcast ranks=24 ranks_per_node=32 bytes=64 {PACE}",
        f"measure collective=halo {whole} {PACE}",
        f"measure collective=isend_far {whole} {PACE}",
        f"conform collective=allreduce {whole} first=0 last=999 commutative=0 valid_types=0",
        "buffering path=intra send=blocking bytes=64 patience_us=1000",
        "settings variables=HOME files= expected=",
        "tracing",
    ]
    counting = {
        "OMPI_MCA_pml_monitoring_enable": 1,
        "OMPI_MCA_pml_monitoring_enable_output": 3,
        "OMPI_MCA_pml_monitoring_filename": Path("sent").resolve(),
        "OMPI_MCA_coll_tuned_use_dynamic_rules": 1,
    }
    worker = next(harness.BUILD.glob("libexec/hatmpi/hatmpi-worker"))
    command = harness.HERE.command(["mpirun", "-n", 32, "--oversubscribe", "--bind-to", "none", worker], counting)
    del command["stdin"]
    lines = "".join(f"{request} timeout=300\n" for request in requests)
    done = subprocess.run(**command, input=lines, capture_output=True, timeout=600)
    assert done.stdout.count("@hatmpi done") == len(requests) + 1, done.stdout + done.stderr
    logs = "".join(path.read_text() for path in Path().glob("sent.*.prof"))
    pairs = set(re.findall(r"^[EI]\s+(\d+)\s+(\d+)\s", logs, re.MULTILINE))
    print(len(pairs), "of", 32 * 31, "pairs")
    assert 32 <= len(pairs) <= 3 * 32 * math.log2(32)


def test_a_batch_may_outlast_the_time_out_while_it_makes_progress():
    Path("plan").write_text("format: 1\nthreshold: false\nmin_bytes: 8\nmax_bytes: 8\nrepeats: 2\niterations: 6\n")
    env = {"LD_PRELOAD": harness.HELPERS / "libsabotage.so", "SABOTAGE": "dawdle"}
    flags = ("--collectives", "alltoall", "--exhaustive", "--ranks-per-node", 2, "--timeout", "5s")
    hatmpi("bench", "--out", "d", "--plan", "plan", *flags, env=env)
    assert "pairwise" in {row["algorithm"] for row in rows_of("d/measurements.csv")}
    assert not Path("d/failures.csv").exists()


def test_ten_thousand_hosts_reach_the_launcher_and_are_surveyed():
    hosts = [f"compute-{number:05}.rack-{number // 40:03}.hall-b.cluster.example" for number in range(10_000)]
    Path("hosts").write_text("\n".join(hosts))
    Path("report").write_text(hatmpi("probe", "--node-report").stdout)
    env = harness.stand_in(
        "mpirun",
        """while [[ $1 != --hostfile ]]; do shift || exit 1; done
        cp "$2" seen
        awk 'NR == FNR { sub(/^[^ ]+ [^ ]+ /, ""); piece[++n] = $0; next }
             { for (i = 1; i <= n; ++i) print "@hatmpi-node", $1, piece[i] }' report seen""",
    )
    assert "cpu" in harness.hatmpi_json("probe", "--hostfile", "hosts", env=env)
    assert [line.split()[0] for line in Path("seen").read_text().splitlines()] == hosts


def test_a_dry_run_keeps_to_the_budget_and_names_what_it_leaves_out():
    unlimited = harness.hatmpi_json("bench", "--out", "d", "--dry-run", *EXAMPLE)
    command = ("bench", "--out", "d", "--dry-run", *EXAMPLE, "--budget", "5m")
    limited = harness.hatmpi_json(*command)
    assert unlimited["left_out"] == [] and limited["seconds"] <= 300 < unlimited["seconds"]
    kept, left_out = (
        {(part["sweep"], part["ranks"]): part for part in limited[key]} for key in ("sweeps", "left_out")
    )
    assert left_out["alltoall", 2048]["from_bytes"] > kept["alltoall", 2048]["max_bytes"]
    assert "will probably leave these out" in hatmpi(*command).stdout


def test_a_dry_run_of_tune_leaves_half_the_budget_to_verification():
    flags = ("--out", "b", "--dry-run", "--nodes", 64, "--ranks-per-node", 16, "--budget", "100s")
    assert harness.hatmpi_json("tune", *flags)["seconds"] <= 50 < harness.hatmpi_json("bench", *flags)["seconds"]


@pytest.mark.parametrize(
    "stack, sweeps",
    [
        ({"openmpi": "5.0.7"}, {("reduce", 8), ("bcast", 8)}),
        ({"openmpi": "4.1.6", "coll": ["hcoll", "tuned"]}, {("barrier", 32), ("reduce_scatter", 32)}),
    ],
)
def test_a_dry_run_has_the_sweeps_that_han_and_hcoll_need(stack, sweeps):
    machine = made_up.dataset("d", {"stack": stack}) / "machine.yaml"
    flags = ("--out", "x", "--dry-run", "--settings", "--nodes", 4, "--ranks-per-node", 8)
    planned = harness.hatmpi_json("bench", "--machine", machine, *flags)["sweeps"]
    assert sweeps <= {(sweep["sweep"], sweep["ranks"]) for sweep in planned}
