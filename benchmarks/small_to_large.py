"""Rules for a site's large jobs, from its small ones and a model that has not seen the site."""

import csv
import itertools
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
from replay import BOTH, DATASETS, model_without_site_of

# The nodes that count as small, and those of the largest job. Leonardo has no job below 27 nodes.
SITES = {"summit": (4, 49), "leonardo": (128, 2048)}
SEEDS = 5
FIGURES = "cells top5 speedup slower_than_default claimed realised claims within_interval".split()


def part_of(name: str, target: Path, keeps: Callable[[int], bool]) -> Path:
    """The rows for whose nodes `keeps` holds."""
    target.mkdir()
    shutil.copyfile(DATASETS[name] / "machine.yaml", target / "machine.yaml")
    rows = harness.rows_of(DATASETS[name] / "measurements.csv")
    with open(target / "measurements.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row for row in rows if keeps(int(row["nodes"])))
    return target


def scores_of(large: Path, model: Path, small: Path | None) -> dict[str, dict[str, float]]:
    evidence = ("--data", small) if small else ()
    flags = ("--model", model, *evidence, "--collectives", ",".join(BOTH))
    means = harness.hatmpi_json("evaluate", large, *flags)["means"]
    return {score["method"]: score for score in means if score["assume_commutative"]}


def compare(name: str, scratch: Path, seed: int) -> dict[str, dict[str, dict[str, float]]]:
    few, all_nodes = SITES[name]
    model = model_without_site_of(name, scratch, seed)
    large = part_of(name, scratch / "large", lambda nodes: nodes > few)
    replay = ("bench", "--replay", DATASETS[name], "--model", model, "--level", "fast", "--out")
    harness.hatmpi(*replay, scratch / "alone", "--nodes", few)
    harness.hatmpi(*replay, scratch / "aimed", "--nodes", all_nodes, "--measure-nodes", few)
    sources = {
        "the model alone": None,
        "the search for the small jobs": scratch / "alone",
        "the search with --measure-nodes": scratch / "aimed",
        "every small point": part_of(name, scratch / "small", lambda nodes: nodes <= few),
    }
    return {title: scores_of(large, model, small) for title, small in sources.items()}


def main() -> None:
    for site in SITES:
        runs = []
        for seed in range(SEEDS):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(compare(site, Path(folder), seed))
        for title, method in itertools.product(runs[0], ("all", "confident")):
            scores = [run[title][method] for run in runs]
            mean = {key: statistics.mean(score[key] for score in scores) for key in FIGURES}
            print(
                f"{site}, {title}, {method}: "
                + "{cells} cells, Top-5% {top5:.1%}, {speedup:.3f}x, {slower_than_default:.1%} slower; "
                "claims {claimed:.2f}x, gets {realised:.2f}x; {within_interval} of {claims} inside".format(**mean)
            )


if __name__ == "__main__":
    main()
