"""What a dense layout's rules do to sparse jobs, and what tuning more layouts costs."""

import json
import math
import statistics
import tempfile
from pathlib import Path

import harness
import made_up
from replay import DATASETS, model_without_site_of

# With the ranks per node that the rules are predicted for.
DENSE = {"leonardo": 32, "marenostrum5": 112}


def slowdowns(dataset: Path, bundle: Path, per_node: int, layout: int) -> list[float]:
    """Of the rules that a job of that layout gets, in each real cell with fewer ranks on a node."""
    times: dict[tuple[str, int, int, int], dict[str, float]] = {}
    for row in harness.rows_of(dataset / "measurements.csv"):
        cell = (row["collective"], int(row["ranks"]), int(row["nodes"]), int(row["bytes"]))
        if (
            cell[0] in ("allreduce", "alltoall")
            and cell[2] > 1
            and cell[1] < per_node * cell[2]
            and row["segment_bytes"] in ("", "0")
        ):
            times.setdefault(cell, {})[row["algorithm"]] = float(row["time_us"])
    manifest = made_up.manifest(bundle)
    rules = (manifest if layout == per_node else manifest.get("layouts", [manifest])[0])["collectives"]
    found = []
    for (collective, ranks, _, size), by_algorithm in times.items():
        chosen = [
            decision["algorithm"]
            for block in rules[collective]
            if block["min_ranks"] <= ranks <= block["max_ranks"]
            for decision in block["sizes"]
            if decision["from_bytes"] <= size
        ][-1:]
        if chosen and {"default", chosen[0]} <= set(by_algorithm):
            found.append(by_algorithm[chosen[0]] / by_algorithm["default"])
    return found


def sparse_jobs(scratch: Path) -> None:
    for name, dataset in DATASETS.items():
        for per_node in (count for site, count in DENSE.items() if name.startswith(site)):
            nodes = max(int(row["nodes"]) for row in harness.rows_of(dataset / "measurements.csv"))
            for level in ("safe", "fast"):
                harness.hatmpi(
                    "emit",
                    "--machine",
                    dataset / "machine.yaml",
                    "--nodes",
                    nodes,
                    "--ranks-per-node",
                    per_node,
                    "--openmpi",
                    "4.1.6",
                    "--level",
                    level,
                    "--model",
                    model_without_site_of(name, scratch),
                    "--out",
                    scratch / "bundle",
                )
                for title, layout in ((f"{per_node} per node", per_node), ("any layout", 0)):
                    ratios = slowdowns(dataset, scratch / "bundle", per_node, layout) or [1]
                    slower = sum(ratio > 1.1 for ratio in ratios)
                    print(f"{name}, {level}, the rules for {title}: {slower} of {len(ratios)} cells "
                          f"over 10% slower, the worst {max(ratios):.2f}x; speed-up "
                          f"{math.exp(-statistics.fmean(map(math.log, ratios))):.3f}x", flush=True)


def cost() -> None:
    for layouts in ("8", "24", "192", "8,24,192"):
        words = (harness.SOURCE / "data/model", DATASETS["summit"], "whole", 0, 0, 0, 0, 3, layouts)
        runs = map(json.loads, harness.run(harness.HELPERS / "rehearse", *words, timeout=3600).stdout.splitlines())
        print(f"tuning {layouts} per node on the rehearsal cluster: "
              f"{statistics.median(run['cluster_seconds'] for run in runs) / 60:.0f} minutes", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sparse_jobs(Path(folder))
    cost()
