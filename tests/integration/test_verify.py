"""verify and tune: gains, losses and bundles that are not in force.

The statistics do not depend on the stack, so only the tests of what is in force are marked for both.
"""

import os
from pathlib import Path

import pytest

import harness
import made_up

SIZES = [1024, 2048, 4096]
QUICK = ("--max-bytes", "4K", "--pairs", 2)
# The sabotaged algorithm sleeps, so that it loses on any machine under any load.
SLOW_PAIRWISE = {"LD_PRELOAD": harness.HELPERS / "libsabotage.so", "SABOTAGE": "slow"}


@pytest.mark.mpi
def test_rules_and_thresholds_are_proved_on_both_nodes(two_nodes):
    made_up.bundle("b", made_up.this_stack(), [("alltoall", "linear", 2, 2, SIZES)], {"inter": 65536})
    verdict = two_nodes.json("verify", "b", "--hostfile", two_nodes.hostfile, *QUICK, status=None)
    subjects = " ".join(check["subject"] for check in verdict["checks"])
    assert verdict["faults"] == [] and verdict["overall"]["low"] < verdict["overall"]["high"]
    assert "alltoall linear" in subjects and "blocking send, inter-node" in subjects and "bcast, where" in subjects


@pytest.mark.mpi
def test_a_threshold_that_does_not_reach_the_other_node_is_caught(two_nodes):
    bundle = made_up.bundle("b", made_up.this_stack(), [("alltoall", "linear", 2, 2, SIZES)], {"inter": 65536})
    (bundle / "preflight.sh").write_text("echo ok\n")
    verdict = two_nodes.json("verify", "b", "--hostfile", two_nodes.hostfile, *QUICK, status=3)
    assert two_nodes.hosts[1] in verdict["faults"][0]


@pytest.mark.mpi
def test_a_rules_file_that_open_mpi_drops_is_caught():
    bundle = made_up.bundle("b", made_up.this_stack({}), [("alltoall", "modified_bruck", 2, 1, SIZES)])
    (bundle / "coll_tuned.rules").write_text("1 3 1 2 1 1024 3 0 0\n")
    assert "not modified_bruck" in harness.hatmpi("verify", "b", *QUICK, status=3).stdout


@pytest.mark.mpi
def test_a_threshold_under_another_pml_is_caught():
    made_up.bundle("b", made_up.this_stack(), crossovers={"intra": 65536}, flags=["--ranks-per-node", 2])
    assert "ob1 pml" in harness.hatmpi("verify", "b", *QUICK, status=3).stdout


def test_a_loss_exits_3():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])])
    verdict = harness.hatmpi_json("verify", "b", "--max-bytes", "2K", env=SLOW_PAIRWISE, status=3)
    assert any(check["significant_loss"] and "pairwise" in check["subject"] for check in verdict["checks"])


def test_tune_withdraws_a_rule_that_loses():
    made_up.dataset("d", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])] * 2)
    Path("plan").write_text("format: 1\nthreshold: false\nmax_bytes: 2K\ncollectives: []\n")
    done = harness.hatmpi(
        "tune",
        "--out",
        "b",
        "--dataset",
        "d",
        "--plan",
        "plan",
        "--trust",
        "measured",
        "--ranks-per-node",
        2,
        env=SLOW_PAIRWISE,
    )
    assert "went back to the default" in done.stdout and made_up.changes("b") == []
    assert "failed_verification" in Path("b/tuning.yaml").read_text()
    assert sorted(os.listdir()) == ["b", "d", "plan"]


@pytest.mark.parametrize("planted", ["parameter", "rules file"])
@pytest.mark.mpi
def test_tune_replaces_a_slow_site_default(planted):
    Path("site.rules").write_text("1 3 1 1 1 0 2 0 0\n")
    setting = (
        {"OMPI_MCA_coll_tuned_alltoall_algorithm": 2}
        if planted == "parameter"
        else {"OMPI_MCA_coll_tuned_dynamic_rules_filename": Path("site.rules").resolve()}
    )
    result = harness.hatmpi_json(
        "tune",
        "--out",
        "b",
        "--no-threshold",
        "--collectives",
        "alltoall",
        "--ranks-per-node",
        2,
        *QUICK,
        env={**SLOW_PAIRWISE, **setting, "OMPI_MCA_coll_tuned_use_dynamic_rules": 1}
    )
    rules = made_up.classic_rules("b")
    assert all(made_up.algorithm_at(rules, "alltoall", 2, 2 * 2**power) not in (0, 2) for power in range(13))
    assert result["verification"]["passed"] and result["verified"][0]["subject"] == "all changes"


@pytest.mark.parametrize("old_sizes, new_sizes, kept", [([32, 64], [64], True), ([64], [32, 64], False)])
def test_earlier_settings_stay_only_if_they_are_as_good(old_sizes, new_sizes, kept):
    planted = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1", "OMPI_MCA_coll_tuned_alltoall_algorithm": "2"}
    machine = made_up.this_stack(planted)
    made_up.bundle("old", machine, [("alltoall", "linear", 2, 1, old_sizes)])
    made_up.dataset("d", machine, [("alltoall", "linear", 2, 1, new_sizes)])
    Path("plan").write_text("format: 1\nthreshold: false\nmax_bytes: 64\ncollectives: []\n")
    flags = "--out b --dataset d --plan plan --trust measured --ranks-per-node 2 --keep-if-as-good old --pairs 2"
    harness.hatmpi("tune", *flags.split(), env={**SLOW_PAIRWISE, **planted})
    assert (made_up.changes("b") == made_up.changes("old")) == kept


def test_no_bundle_appears_when_it_cannot_be_shown_in_force():
    made_up.dataset("d", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])])
    Path("plan").write_text("format: 1\nthreshold: false\ncollectives: []\n")
    harness.hatmpi(
        "tune",
        "--out",
        "b",
        "--dataset",
        "d",
        "--plan",
        "plan",
        "--ranks-per-node",
        2,
        env={"HATMPI_DISABLE": 1},
        status=3,
    )
    assert not Path("b").exists()
