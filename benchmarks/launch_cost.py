"""bench against one launch per algorithm and repeat, and the worker's times against OSU's."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import harness

# As ompi-collectives-tuning runs them: the default and each algorithm, three times.
ALGORITHMS = {"allreduce": range(7), "alltoall": range(6)}
LAUNCH = ["mpirun", "-n", "2", "--map-by", "ppr:2:node", "--bind-to", "core"]
WORKER = harness.BUILD / "libexec/hatmpi/hatmpi-worker"
SIZES = [2**power for power in range(2, 21)]


def sweep(collective: str, algorithm: int, osu: Path | None) -> dict[int, float]:
    """One launch; microseconds by size."""
    env = {"OMPI_MCA_coll_tuned_use_dynamic_rules": 1, f"OMPI_MCA_coll_tuned_{collective}_algorithm": algorithm}
    if osu:
        lines = harness.run(*LAUNCH, osu / f"osu_{collective}", "-m", 2**20, env=env).stdout.splitlines()
        return {int(line.split()[0]): float(line.split()[1]) for line in lines if line[:1].isdigit()}
    requests = "".join(
        f"measure collective={collective} ranks=2 ranks_per_node=2 bytes={size} variants=default:0:0:0:0 "
        f"control=0 repeats=1 iterations={1000 if size <= 8192 else 100} drop=0 timeout=60\n"
        for size in SIZES
    )
    command = harness.HERE.command([*LAUNCH, WORKER], env)
    output = subprocess.run(
        command["args"], env=command["env"], input=requests, text=True, capture_output=True, check=True
    )
    return dict(zip(SIZES, (float(line.split("times=")[1]) for line in output.stdout.splitlines() if "times=" in line)))


def seconds_of_bench() -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        harness.hatmpi("bench", "--no-threshold", "--max-bytes", "1M", "--ranks-per-node", 2, "--out", folder)
        return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--osu", type=Path, help="a folder with osu_allreduce and osu_alltoall")
    osu = parser.parse_args().osu
    pattern = 0.0
    ours = []
    for _ in range(3):
        start = time.monotonic()
        for collective, algorithms in ALGORITHMS.items():
            for algorithm in algorithms:
                sweep(collective, algorithm, osu)
        pattern += time.monotonic() - start
        ours.append(seconds_of_bench())
    start = time.monotonic()
    harness.run(*LAUNCH, WORKER)
    print(
        f"39 launches {pattern:.1f} s, bench {statistics.median(ours):.2f} s: "
        f"{pattern / statistics.median(ours):.1f}x; "
        f"an empty launch takes {time.monotonic() - start:.2f} s"
    )
    for collective in ALGORITHMS if osu else []:
        runs = [(sweep(collective, 0, None), sweep(collective, 0, osu)) for _ in range(5)]
        ratios = [
            statistics.median(run[0][size] for run in runs) / statistics.median(run[1][size] for run in runs)
            for size in SIZES
        ]
        print(
            f"{collective} / OSU: {statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main()
