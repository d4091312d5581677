"""The error rates that "verified" promises, on the rehearsal cluster. Its seeds are fixed, so nothing here varies."""

import json
import os
import statistics
from concurrent.futures import ThreadPoolExecutor

import harness

SEEDS = 200


def rehearse(shared, speedup, one_rule_speedup, mode="sift", budget=0, seeds=SEEDS):
    scenario = (harness.SOURCE / "data/model", shared / "datasets/summit", mode, speedup, one_rule_speedup, budget)

    def ten_from(first):
        return harness.run(harness.HELPERS / "rehearse", *scenario, first, 10, timeout=1800).stdout.splitlines()

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [json.loads(line) for lines in pool.map(ten_from, range(0, seeds, 10)) for line in lines]
    assert len(runs) == seeds
    return runs


# The longest comes first, since xdist queues another file behind a file's last two tests.
def test_ten_minutes_on_1024_ranks_give_a_verified_bundle_with_most_of_the_gain(shared):
    # Without a budget, all seeds end with nearly the same gain.
    unlimited, hurried = (rehearse(shared, 0, 0, "whole", budget, seeds) for budget, seeds in ((0, 10), (600, 50)))
    gains = [statistics.median(run["speedup_of_all_calls"] - 1 for run in runs) for runs in (unlimited, hurried)]
    assert gains[1] >= 0.9 * gains[0]
    assert sum(run["status"] == "verified" and run["cluster_seconds"] <= 600 for run in hurried) >= 0.9 * 50


def test_a_bundle_that_gains_nothing_is_verified_at_most_once_in_a_hundred(shared):
    assert sum(run["status"] == "verified" for run in rehearse(shared, 1, 1)) <= 0.01 * SEEDS


def test_one_rule_that_loses_15_percent_is_withdrawn(shared):
    assert sum(not run["odd_rule_kept"] for run in rehearse(shared, 1.2, 1 / 1.15)) >= 0.95 * SEEDS


def test_a_true_gain_is_verified(shared):
    assert sum(run["status"] == "verified" for run in rehearse(shared, 1.2, 1.2)) >= 0.9 * SEEDS
