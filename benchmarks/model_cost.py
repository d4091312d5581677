"""Time and memory of emit and train. Run on an idle machine."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

import harness


def cost(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.monotonic()
    child = subprocess.Popen([str(word) for word in (harness.HATMPI, *words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main(scratch: Path) -> None:
    example = harness.SOURCE / "configs/machines/example-hdr.yaml"
    for trust in ("confident", "all"):
        runs = [
            cost("emit", "--machine", example, "--nodes", 1024, "--trust", trust, "--out", scratch / "b")
            for _ in range(5)
        ]
        print(f"emit, 1024 nodes, {trust}: {statistics.median(run[0] for run in runs):.2f} s, {runs[0][1]:.0f} MB")
    datasets = [path for path in (harness.SHARED / "datasets").iterdir() if path.is_dir()]
    copies = []
    # Renamed copies, since training takes identical datasets only once.
    for number in range(10):
        for dataset in datasets:
            copies.append(scratch / f"{dataset.name}-{number}")
            copies[-1].mkdir()
            machine = yaml.safe_load((dataset / "machine.yaml").read_text())
            (copies[-1] / "machine.yaml").write_text(yaml.safe_dump({**machine, "name": copies[-1].name}))
            (copies[-1] / "measurements.csv").symlink_to(dataset / "measurements.csv")
    once, tenfold = (cost("train", *group, "--out", scratch / "m")[0] for group in (datasets, copies))
    print(f"train: {once:.1f} s; ten times the rows take {tenfold / once:.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
