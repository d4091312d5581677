#!/usr/bin/env python3
"""What `hatmpi profile` adds to the run time of HPCC, as a ratio with a 95% confidence interval."""
import argparse
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]


def hpcc_input(size: int, ranks: int) -> str:
    """HPL's input format: values by line, after two title lines."""
    rows = max(rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0)
    values = ["", "", "HPL.out", 8, 1, size, 1, 80, 0, 1, rows, ranks // rows, 16.0, 1, 2, 1, 4, 1, 2, 1, 1,
              1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "", 0, 0, 0, 0]
    return "".join(f"{value} -\n" for value in values)


def run_hpcc(prefix: list[str], ranks: int, folder: Path) -> tuple[float, float]:
    """Seconds for the job alone, and for the whole command with the analysis that follows the job."""
    output = folder / "hpccoutf.txt"
    output.unlink(missing_ok=True)
    job = ["bash", "-c", 'TIMEFORMAT=%R; time "$@"', "-", "mpirun", "-n", str(ranks), "hpcc"]
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    start = time.monotonic()
    done = subprocess.run(prefix + job, cwd=folder, env={**os.environ, **as_root, "LC_ALL": "C"},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    whole = time.monotonic() - start
    if "Success=1" not in output.read_text():
        raise SystemExit("HPCC did not pass its own checks")
    return float(done.stderr.split()[-1]), whole


def describe(ratios: list[float]) -> str:
    logs = [math.log(ratio) for ratio in ratios]
    draw = random.Random(0)
    means = [statistics.fmean(draw.choices(logs, k=len(logs))) for _ in range(10_000)]
    cuts = statistics.quantiles(means, n=40)
    return f"{math.exp(statistics.fmean(logs)):.3f} (95% interval {math.exp(cuts[0]):.3f} to {math.exp(cuts[-1]):.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hatmpi", type=Path, default=SOURCE / "build/bin/hatmpi")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--size", type=int, default=1000, help="HPL's N, which sizes every HPCC test")
    parser.add_argument("--pairs", type=int, default=30)
    options = parser.parse_args()
    prefixes: dict[str, list[str]] = {"plain": [], "profiled": [str(options.hatmpi.resolve()), "profile", "--"]}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in prefixes}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hpccinf.txt").write_text(hpcc_input(options.size, options.ranks))
        for pair in range(options.pairs):
            for name in sorted(prefixes, reverse=pair % 2 == 1):
                times[name].append(run_hpcc(prefixes[name], options.ranks, Path(folder)))
    pairs = list(zip(times["plain"], times["profiled"]))
    print(f"{len(pairs)} pairs, median plain run {statistics.median(job for job, _ in times['plain']):.2f} s")
    print("job, profiled / plain:", describe([profiled[0] / plain[0] for plain, profiled in pairs]))
    print("with the analysis:    ", describe([profiled[1] / plain[1] for plain, profiled in pairs]))


if __name__ == "__main__":
    main()
