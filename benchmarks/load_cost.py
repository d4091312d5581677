"""Processes and time to load a bundle. Run on an idle machine, since it counts every new process."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import harness
import made_up


def newest_process() -> int:
    return int(Path("/proc/loadavg").read_text().split()[-1])


def cost(script: str, runs: int = 21) -> tuple[float, float]:
    """The median numbers of processes and of seconds."""
    processes, seconds = [], []
    for _ in range(runs):
        first, start = newest_process(), time.monotonic()
        harness.run("bash", "-c", script)
        seconds.append(time.monotonic() - start)
        processes.append(newest_process() - first)
    return statistics.median(processes), statistics.median(seconds)


def main() -> None:
    winners = [("allreduce", "basic_linear", 2, 1, [4096])]
    bundle = made_up.bundle("b", made_up.this_stack(), winners, {"intra": 2**30, "inter": 2**30}, level=None)
    harness.hatmpi("install", bundle, "--prefix", "p")
    Path("p/modulefiles/empty.lua").touch()
    lmod = f"{harness.lmod_init()}; module use p/modulefiles; module load"
    for name, nothing, load in [("env.sh", ":", ". p/env.sh"), ("Lmod", f"{lmod} empty", f"{lmod} hatmpi")]:
        without, loaded = cost(nothing), cost(f'{load}; test -n "$HATMPI_BUNDLE"')
        print(f"{name}: {loaded[0] - without[0]:.0f} more processes and {loaded[1] - without[1]:.3f} s more")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
