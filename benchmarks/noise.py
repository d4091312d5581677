"""Rules from noise: false discoveries on invented ties, and claimed against realised gains on two runs of Peak."""

import collections
import math
import random
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

import harness
import made_up

DATASETS = harness.SHARED / "datasets"
ALGORITHMS = {
    "alltoall": ["pairwise", "linear", "linear_sync"],
    "allreduce": ["basic_linear", "nonoverlapping", "recursive_doubling", "rabenseifner"],
}
CELLS = [(name, ranks, 2**power) for name in ALGORITHMS for ranks in (16, 32, 64) for power in range(2, 21)]
NAME_OF_SYMBOL = {
    "allreduce_intra_recursivedoubling": "recursive_doubling",
    "alltoall_intra_basic_linear": "linear",
    "allreduce_intra_redscat_allgather": "rabenseifner",
    "alltoall_intra_bruck": "modified_bruck",
    "allreduce_intra_ring_segmented": "segmented_ring",
    "alltoall_intra_two_procs": "two_proc",
}


def decision_at(manifest: Any, collective: str, ranks: int, size: int) -> Any:
    blocks = [block for block in manifest["collectives"][collective] if block["min_ranks"] <= ranks]
    return [decision for decision in blocks[-1]["sizes"] if decision["from_bytes"] <= size][-1]


def share_with_rules(scratch: Path, speedup: float, seed: int) -> float:
    """The first algorithm of each collective gains that much; all else ties, and every time has 5% noise."""
    noise = random.Random(seed)
    rows = [
        f"{name},{algorithm},0,{ranks},{ranks // 8},{size},"
        f"{(10 + size / 1000) * noise.lognormvariate(0, 0.05) / (speedup if index == 1 else 1)},rank_mean,1"
        for name, ranks, size in CELLS
        for index, algorithm in enumerate(["default", *ALGORITHMS[name]])
    ]
    shutil.rmtree(scratch / "d", ignore_errors=True)
    data = made_up.dataset(scratch / "d", {"stack": {"openmpi": "4.1.6"}})
    (data / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))
    flags = ("--trust", "measured", "--level", "fast")
    manifest = harness.hatmpi_json("emit", "--data", data, *flags, "--out", scratch / "b")
    return sum(1 for cell in CELLS if decision_at(manifest, *cell)["algorithm"] != "default") / len(CELLS)


def claims(scratch: Path, *flags: str) -> None:
    found = scratch / f"found{len(flags)}"
    model = ("--model", scratch / "model")
    harness.hatmpi("bench", "--replay", DATASETS / "peak-rerun", *model, "--level", "fast", "--out", found, *flags)
    manifest = harness.hatmpi_json("emit", "--data", found, *model, "--level", "fast", "--out", scratch / "b")
    times: dict[tuple[str, int, int], dict[str, float]] = collections.defaultdict(dict)
    for row in harness.rows_of(DATASETS / "peak/measurements.csv"):
        if row["collective"] in ALGORITHMS:
            times[row["collective"], int(row["ranks"]), int(row["bytes"])][row["algorithm"]] = float(row["time_us"])
    requests = [":".join(map(str, cell)) for cell in times]
    pairs = []
    # The rerun has no default rows, so its claims are against the algorithm that Open MPI 4.1 picks.
    for cell, symbol in zip(times, harness.run(harness.HELPERS / "builtin_symbol", *requests).stdout.split()):
        decision, usual = decision_at(manifest, *cell), NAME_OF_SYMBOL.get(symbol, symbol.split("_intra_")[1])
        if (
            decision["origin"] == "measured"
            and decision["speedup"] > 1
            and {usual, decision["algorithm"]} <= set(times[cell])
        ):
            pairs.append((decision["speedup"], times[cell][usual] / times[cell][decision["algorithm"]]))
    claimed, realised = (math.exp(statistics.mean(map(math.log, side))) for side in zip(*pairs))
    means = harness.hatmpi_json(
        "evaluate", DATASETS / "peak", *model, "--data", found, "--collectives", ",".join(ALGORITHMS)
    )
    overall = next(row for row in means["means"] if row["method"] == "confident" and row["assume_commutative"])
    print(
        f"rerun {' '.join(flags) or 'searched'}: measured rules claim {claimed:.3f}x and give {realised:.3f}x "
        f"in {len(pairs)} cells; the bundle gives {overall['speedup']:.3f}x between nodes"
    )


def main(scratch: Path) -> None:
    for speedup in (1, 1.1, 1.2, 1.3):
        share = statistics.mean(share_with_rules(scratch, speedup, seed) for seed in range(40))
        print(f"true gain {speedup}x: rules in {share:.1%} of cells")
    others = [path for path in DATASETS.iterdir() if path.is_dir() and not path.name.startswith(("peak", "summit"))]
    harness.hatmpi("train", *others, "--out", scratch / "model")
    claims(scratch)
    claims(scratch, "--exhaustive")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
