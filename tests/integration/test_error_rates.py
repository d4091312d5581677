"""The error rates that "verified" promises, on the rehearsal cluster. Its seeds are fixed, so nothing here varies."""

import json

import pytest

import harness

pytestmark = pytest.mark.long
SEEDS = 200


def rehearse(shared, speedup, one_rule_speedup):
    model, recording = harness.SOURCE / "data/model", shared / "datasets/summit"
    words = (model, recording, "sift", speedup, one_rule_speedup, 0, 0, SEEDS)
    runs = list(map(json.loads, harness.run(harness.HELPERS / "rehearse", *words, timeout=1800).stdout.splitlines()))
    assert len(runs) == SEEDS
    return runs


def test_a_bundle_that_gains_nothing_is_verified_at_most_once_in_a_hundred(shared):
    assert sum(run["status"] == "verified" for run in rehearse(shared, 1, 1)) <= 0.01 * SEEDS


def test_one_rule_that_loses_15_percent_is_withdrawn(shared):
    assert sum(not run["odd_rule_kept"] for run in rehearse(shared, 1.2, 1 / 1.15)) >= 0.95 * SEEDS


def test_a_true_gain_is_verified(shared):
    assert sum(run["status"] == "verified" for run in rehearse(shared, 1.2, 1.2)) >= 0.9 * SEEDS
