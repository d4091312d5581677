"""How often `health` and `check` find what is slow, and how often they accuse wrongly. The live parts need root."""

import argparse
import itertools
import json
import statistics
import tempfile
import time

import harness


def rehearsed(seeds: int) -> None:
    for deviation in (0.015, 0.03):
        for test, slowdown in (("all", 1), ("all", 1.2), ("bandwidth", 1.2), ("copy", 1.2)):
            words = (1000, test, slowdown, deviation, seeds)
            done = harness.run(harness.HELPERS / "rehearse_health", *words, timeout=3600)
            runs = [run for run in map(json.loads, done.stdout.splitlines()) if "failed" not in run]
            seconds = [run["cluster_seconds"] for run in runs]
            print(
                f"healthy nodes differ by {deviation:.1%}; {test} {slowdown}x slower: "
                f"found {sum(run['found'] for run in runs)} of {sum(run['planted'] for run in runs)}; "
                f"false accusations in {sum(run['accused'] > 0 for run in runs)} of {len(runs)} runs; "
                f"median {statistics.median(seconds):.0f} s, over a minute in {sum(one > 60 for one in seconds)}",
                flush=True,
            )


def live(runs: int) -> None:
    for nodes in (3, 4):
        with harness.namespace_cluster(rate="2gbit", nodes=nodes) as cluster:
            for rate, slow in (("2gbit", []), ("1gbit", cluster.hosts[1:2])):
                harness.throttle(cluster.hosts[1], rate)
                start, right = time.monotonic(), 0
                for _ in range(runs):
                    health = cluster.json("health", "--hostfile", cluster.hostfile, status=None)
                    if (health["slow_nodes"], health["slow_links"]) == (slow, []):
                        right += 1
                    else:
                        print("  wrong:", health["findings"])
                each = (time.monotonic() - start) / runs
                print(f"{nodes} nodes at 2gbit, one at {rate}: right in {right} of {runs} runs, {each:.1f} s")


def reruns(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder, harness.namespace_cluster() as cluster:
        flags = ("--hostfile", cluster.hostfile, "--ranks-per-node", 1, "--no-threshold", "--max-bytes", "1M")
        for rate, run in itertools.product(("2gbit", "1gbit"), range(runs)):
            for host in cluster.hosts:
                harness.throttle(host, rate)
            cluster.hatmpi("bench", "--out", f"{folder}/{rate}{run}", *flags)
        pairs = list(itertools.permutations(range(runs), 2))
        for rate in ("2gbit", "1gbit"):
            folders = [(f"{folder}/2gbit{old}", "--against", f"{folder}/{rate}{new}") for old, new in pairs]
            slower = sum(harness.hatmpi_json("check", *words, status=None)["slower"] for words in folders)
            print(f"2gbit against {rate}: slower in {slower} of {len(pairs)} pairs of runs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["rehearsed", "live", "reruns"])
    parser.add_argument("runs", type=int)
    arguments = parser.parse_args()
    {"rehearsed": rehearsed, "live": live, "reruns": reruns}[arguments.part](arguments.runs)
