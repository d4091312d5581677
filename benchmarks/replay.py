"""Replays the search on the public datasets, with models that have not seen the site."""

import tempfile
from pathlib import Path

import yaml

import harness

BOTH = ("allreduce", "alltoall")
DATASETS = {path.name: path for path in sorted((harness.SHARED / "datasets").iterdir()) if path.is_dir()}


def site_of(name: str) -> str:
    return str(yaml.safe_load((DATASETS[name] / "machine.yaml").read_text())["site"])


def report(scratch: Path, searched: str, scored: str, *flags: str) -> None:
    model = scratch / site_of(searched)
    if not model.exists():
        harness.hatmpi(
            "train", *(path for name, path in DATASETS.items() if site_of(name) != site_of(searched)), "--out", model
        )
    found = scratch / (searched + "".join(flags))
    asked = harness.hatmpi_json(
        "bench", "--replay", DATASETS[searched], "--model", model, "--assume-commutative", "--out", found, *flags
    )["measurements"]
    total = sum(row["collective"] in BOTH for row in harness.rows_of(DATASETS[searched] / "measurements.csv"))
    means = harness.hatmpi_json(
        "evaluate", DATASETS[scored], "--model", model, "--data", found, "--collectives", ",".join(BOTH)
    )["means"]
    score = next(row for row in means if row["method"] == "confident" and row["assume_commutative"])
    print(
        f"{searched} {' '.join(flags)} scored on {scored}: {asked / total:.1%} of points, Top-5% {score['top5']:.1%} "
        f"({score['top5_where_measured']:.1%} where measured), slowdown {score['slowdown']:.3f}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for pair in [(name, name) for name in ("summit", "peak", "leonardo", "marenostrum5")] + [
            ("peak-rerun", "peak")
        ]:
            report(Path(folder), *pair)
            report(Path(folder), *pair, "--exhaustive")
