"""How emit grows with a dataset's rank counts, and a replay with its sizes per octave. Run on an idle machine."""

import random
import tempfile
import time
from pathlib import Path

import harness
import made_up

MACHINE = {"cpu": {"cores": 32}, "fabric": {"kind": "infiniband"}, "stack": {"openmpi": "4.1.6"}}
ALGORITHMS = ["default", "basic_linear", "nonoverlapping", "recursive_doubling", "rabenseifner"]


def invented(folder: Path, rank_counts: range, sizes: list[int]) -> Path:
    noise = random.Random(1)
    rows = [
        f"allreduce,{name},0,{ranks},{-(-ranks // 32)},{size},{(10 + size / 1000) * noise.lognormvariate(0, 0.2)},"
        "slowest_rank,9"
        for ranks in rank_counts
        for size in sizes
        for name in ALGORITHMS
    ]
    (made_up.dataset(folder, MACHINE) / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))
    return folder


def seconds_for(*words: object) -> float:
    start = time.monotonic()
    harness.hatmpi(*words, timeout=3600)
    return time.monotonic() - start


def report(label: str, seconds: dict[int, float]) -> None:
    times = list(seconds.values())
    print(label, ", ".join(f"{count}: {taken:.1f} s" for count, taken in seconds.items()), end="; ")
    print("four times the input takes", " and ".join(f"{b / a:.1f}" for a, b in zip(times, times[1:])), "times as long")


def main(scratch: Path) -> None:
    octaves = [2**power for power in range(2, 21)]
    report(
        "emit by rank counts:",
        {
            count: seconds_for(
                "emit",
                "--data",
                invented(scratch / f"r{count}", range(2, count + 2), octaves),
                "--out",
                scratch / f"b{count}",
            )
            for count in (128, 512, 2048)
        },
    )
    report(
        "replay by sizes per octave:",
        {
            steps: seconds_for(
                "bench",
                "--out",
                scratch / f"found{steps}",
                "--replay",
                invented(
                    scratch / f"s{steps}",
                    range(32, 129, 32),
                    [int(2 ** (8 + i / steps)) * 4 for i in range(12 * steps)],
                ),
            )
            for steps in (4, 16, 64)
        },
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
