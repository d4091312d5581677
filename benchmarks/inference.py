"""Infers eager and rendezvous from our own default curves, and compares that with the forced ones."""

import math
import statistics
import tempfile
from pathlib import Path

import harness

SWITCH = 256 * 1024


def blocking_times(dataset: Path, protocol: str) -> dict[int, float]:
    rows = harness.rows_of(dataset / "thresholds.csv")
    wanted = [row for row in rows if (row["send"], row["protocol"]) == ("blocking", protocol)]
    return {int(row["bytes"]): float(row["time_us"]) for row in wanted}


def compare(dataset: Path, scratch: Path) -> None:
    usual, eager, rendezvous = (blocking_times(dataset, name) for name in ("default", "eager", "rendezvous"))
    # The sweeps start at 2 KiB, whose time stands in for a small message's. Shared memory is passed
    # off as a link, since import infers nothing within a node.
    lines = [f"{size} {time:.2f}" for size, time in {1024: usual[2048], **usual}.items()]
    log, inferred, bundle = (scratch / (dataset.name + end) for end in (".log", ".data", ".bundle"))
    log.write_text("\n".join(["# OSU MPI Latency Test", "# Size Latency (us)", *lines, ""]))
    flags = ("--path", "inter", "--threshold", "default", "--machine", dataset / "machine.yaml")
    if not harness.hatmpi_json("import", log, "--out", inferred, *flags)["inferred"]:
        print(f"{dataset.name}: nothing inferred")
        return
    guessed = blocking_times(inferred, "rendezvous")
    errors = [abs(math.log(guessed[size] / rendezvous[size])) for size in guessed if 8192 <= size < SWITCH]
    manifest = harness.hatmpi_json("emit", "--data", inferred, "--level", "fast", "--out", bundle)
    value = manifest["thresholds"].get("blocking", SWITCH)
    moved = [size for size in usual if min(value, SWITCH) <= size < max(value, SWITCH)]
    gains = [(eager[size] / rendezvous[size]) ** (1 if value < SWITCH else -1) for size in moved] or [1.0]
    print(
        f"{dataset.name}: rendezvous is off by {math.expm1(statistics.median(errors)):.0%}; {value} bytes "
        f"really give {statistics.geometric_mean(gains):.2f}x, and {min(gains):.2f}x at the worst size"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for sweep in sorted((harness.SOURCE / "data/thresholds").iterdir()):
            compare(sweep, Path(folder))
