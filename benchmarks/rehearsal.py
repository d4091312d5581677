"""How often verdicts are right, on the rehearsal cluster at Summit's recorded times. Takes the number of seeds."""

import concurrent.futures
import json
import os
import statistics
import sys
from typing import Any, Callable

import harness

Run = dict[str, Any]


def rehearse(mode: str, speedup: float, one_rule: float, seeds: int, budget: int = 0) -> list[Run]:
    def part(first: int) -> list[Run]:
        done = harness.run(
            harness.HELPERS / "rehearse",
            harness.SOURCE / "data/model",
            harness.SHARED / "datasets/summit",
            mode,
            speedup,
            one_rule,
            budget,
            first,
            min(25, seeds - first),
            timeout=3600,
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return [run for runs in pool.map(part, range(0, seeds, 25)) for run in runs]


def report(label: str, runs: list[Run], counts: Callable[[Run], bool]) -> None:
    print(f"{label}: {sum(map(counts, runs))} of {len(runs)}", flush=True)


def is_verified(run: Run) -> bool:
    return bool(run["status"] == "verified")


def main(seeds: int) -> None:
    for mode, name in (("verify", "verify"), ("sift", "tune's verification")):
        no_gain = rehearse(mode, 1, 1, seeds)
        report(f"{name}, no gain, verified", no_gain, is_verified)
        report(f"{name}, no gain, failed", no_gain, lambda run: not run["passes"])
        report(f"{name}, every rule loses 3%, verified", rehearse(mode, 1 / 1.03, 1 / 1.03, seeds), is_verified)
        report(f"{name}, 1.2x, verified", rehearse(mode, 1.2, 1.2, seeds), is_verified)
        for label, others in (("every rule loses 15%", 1 / 1.15), ("one rule loses 15% and the rest gain", 1.2)):
            runs = rehearse(mode, others, 1 / 1.15, seeds)
            report(f"{name}, {label}, caught", runs, lambda run: not run["passes"] or not run["odd_rule_kept"])
            report(f"{name}, {label}, verified with it", runs, lambda run: is_verified(run) and run["odd_rule_kept"])
    report("tune, no gain, verified", rehearse("tune", 1, 1, seeds), is_verified)
    runs = rehearse("tune", 0, 0, seeds, budget=600)
    report("tune in 10 minutes, recorded times, verified", runs, is_verified)
    for key in ("changes", "true_speedup", "timed_speedup", "cluster_seconds", "seconds"):
        print(f"  median {key}: {statistics.median(run[key] for run in runs):.3g}")
    unlimited, hurried = (rehearse("whole", 0, 0, seeds // 4, budget) for budget in (0, 600))
    for label, runs in (("without a budget", unlimited), ("in 10 minutes", hurried)):
        report(f"tune with the threshold on 1,024 ranks, {label}, verified", runs, is_verified)
        report("  threshold set", runs, lambda run: bool(run["threshold_set"]))
        report("  any launch-time setting, though none acts", runs, lambda run: bool(run["settings"]))
        for key in ("speedup_of_all_calls", "cluster_seconds"):
            print(f"  median {key}: {statistics.median(run[key] for run in runs):.4g}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
