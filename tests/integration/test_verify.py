"""verify and tune on the real Open MPI: what is in force, and what becomes of a verdict.

No test here depends on a timing. Where one needs a gain or a loss, MPI's clock is made up. How verdicts come about is
tested on the rehearsal cluster.
"""

import os
import shutil
from pathlib import Path

import pytest

import harness
import made_up

SIZES = [1024, 2048, 4096]
QUICK = ("--max-bytes", "4K", "--pairs", 2)
SLOW_PAIRWISE = {"LD_PRELOAD": harness.HELPERS / "libsabotage.so", "SABOTAGE": "slow"}
SLOW_DEFAULT = {
    **SLOW_PAIRWISE,
    "OMPI_MCA_coll_tuned_use_dynamic_rules": "1",
    "OMPI_MCA_coll_tuned_alltoall_algorithm": "2",
}
ADAPTER = {"LD_PRELOAD": harness.HELPERS / "libfake_verbs.so", "FAKE_VERBS": "mlx5_0 713 4123 20.41.1000 4 1 2 64"}
BUILT_IN_AT_4_BYTES = {
    "allgather": "two_proc",
    "allreduce": "recursive_doubling",
    "barrier": "recursive_doubling",
    "bcast": "pipeline",
    "reduce": "linear",
    "reduce_scatter": "ring",
}
NO_MEASURING = "format: 1\nthreshold: false\nmax_bytes: 4K\ncollectives: []\n"


def pairwise_bundle():
    return made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])])


def gaining_bundle(sizes=SIZES):
    machine = made_up.this_stack({name: value for name, value in SLOW_DEFAULT.items() if name.startswith("OMPI")})
    return made_up.bundle("b", machine, [("alltoall", "linear", 2, 1, sizes)])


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
    data = bundle / "loader/settings.txt"
    data.write_text(data.read_text().replace("\nforward ", "\nunknown "))
    verdict = two_nodes.json("verify", "b", "--hostfile", two_nodes.hostfile, *QUICK, status=3)
    assert two_nodes.hosts[1] in verdict["faults"][0]


@pytest.mark.mpi
def test_a_rules_file_that_open_mpi_drops_is_caught():
    bundle = made_up.bundle("b", made_up.this_stack({}), [("alltoall", "linear", 2, 1, SIZES)])
    (bundle / "coll_tuned.rules").write_text("1 3 1 2 1 1024 1 0 0\n")
    assert "not linear" in harness.hatmpi("verify", "b", *QUICK, status=3).stdout


@pytest.mark.mpi
def test_a_threshold_under_another_pml_is_caught():
    made_up.bundle("b", made_up.this_stack(), crossovers={"intra": 65536}, flags=["--ranks-per-node", 2])
    assert "ob1 pml" in harness.hatmpi("verify", "b", *QUICK, status=3).stdout


def test_a_gain_is_verified_and_shown_wherever_the_status_is():
    gaining_bundle()
    assert made_up.manifest("b")["status"] == "unverified"
    assert "unverified" in harness.hatmpi("install", "b", "--prefix", "warned").stderr
    harness.hatmpi("install", "b", "--prefix", "p", "--require-verified", status=3)
    assert not Path("p").exists()
    assert "Status: verified" in harness.hatmpi("verify", "b", "--strict", *QUICK, env=SLOW_DEFAULT).stdout
    assert harness.hatmpi("install", "b", "--prefix", "p", "--require-verified").stderr == ""
    assert harness.hatmpi("install", "--prefix", "p", "--list").stdout.split()[-1] == "verified"
    harness.hatmpi("report", "b", "--out", "r.html")
    assert "Verified: 100.00" in Path("r.html").read_text()


def test_a_rule_beyond_the_largest_size_is_inconclusive():
    gaining_bundle([*SIZES, 8192])
    verdict = harness.hatmpi_json("verify", "b", *QUICK, env=SLOW_DEFAULT)
    assert verdict["status"] == made_up.manifest("b")["status"] == "inconclusive"
    assert "--max-bytes 8192" in verdict["unsettled"][0]
    harness.hatmpi("verify", "b", "--strict", *QUICK, env=SLOW_DEFAULT, status=3)


def test_a_loss_exits_3_and_does_not_come_back_from_the_dataset():
    pairwise_bundle()
    verdict = harness.hatmpi_json("verify", "b", *QUICK, env=SLOW_PAIRWISE, status=3)
    assert any(check["significant_loss"] and "pairwise" in check["subject"] for check in verdict["checks"])
    harness.hatmpi("export", "b.data", "--out", "shared.tar.gz")
    for data in ("b.data", "shared.tar.gz"):
        harness.hatmpi("emit", "--data", data, "--trust", "measured", "--level", "fast", "--out", "again")
        assert made_up.changes("again") == []


def test_a_loss_at_either_level_sticks_to_the_bundle_and_to_its_generation():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])], level=None)
    shutil.copytree("b.data", "without verdicts")
    name = harness.hatmpi_json("install", "b", "--prefix", "p")["installed"]
    for folder in ("b", f"p/generations/{name}"):
        verdict = harness.hatmpi_json("verify", folder, *QUICK, env=SLOW_PAIRWISE, status=3)
        assert verdict["status"] == verdict["other_level"]["status"] == "failed"
        assert harness.hatmpi_json("check", folder, status=3)["status"] == "failed"
        assert "has failed verification" in harness.hatmpi("install", folder, "--prefix", "q", status=3).stderr
    harness.hatmpi("install", "--prefix", "p", "--activate", name, status=3)
    assert harness.hatmpi("install", "--prefix", "p", "--list").stdout.split()[-1] == "failed"
    # Neither a verification that leaves the loser out nor writing it again undoes that.
    assert "stays failed" in harness.hatmpi("verify", "b", "--max-bytes", 4, "--pairs", 2, status=3).stdout
    harness.hatmpi("emit", "--data", "without verdicts", "--trust", "measured", "--out", "b")
    assert made_up.manifest("b")["status"] == "failed" and not Path("q").exists()
    harness.hatmpi("emit", "--data", "b.data", "--trust", "measured", "--out", "b")
    assert made_up.manifest("b")["status"] == "unverified"


def test_a_loss_that_shows_only_overall_exits_3():
    pairwise_bundle()
    verdict = harness.hatmpi_json("verify", "b", *QUICK, env={**SLOW_PAIRWISE, "SABOTAGE": "slightly_slow"}, status=3)
    assert verdict["overall"]["high"] < 1 and not any(check["significant_loss"] for check in verdict["checks"])


@pytest.mark.mpi
def test_verify_withdraws_a_rule_that_breaks_a_legal_call():
    pairwise_bundle()
    env = {**SLOW_PAIRWISE, "SABOTAGE": "corrupt_derived"}
    generation = Path("p/generations", harness.hatmpi_json("install", "b", "--prefix", "p")["installed"])
    before = made_up.snapshot(generation)
    assert "was not changed" in harness.hatmpi("verify", generation, *QUICK, env=env, status=3).stdout
    assert "transposing on send" in harness.hatmpi("verify", "b", *QUICK, env=env, status=3).stdout
    assert made_up.changes("b") == [] and 3 not in made_up.classic_rules("b") and made_up.snapshot(generation) == before
    assert made_up.manifest("b")["status"] == "failed"


def test_verify_refuses_tcp_on_an_rdma_machine(lockable_memory):
    pairwise_bundle()
    assert "fallen back to TCP" in harness.hatmpi("verify", "b", *QUICK, env=ADAPTER, status=1).stderr


def test_tune_withdraws_a_rule_that_loses():
    made_up.dataset("d", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, SIZES[:2])])
    Path("plan").write_text(NO_MEASURING)
    done = harness.hatmpi(*"tune --out b --dataset d --plan plan --ranks-per-node 2".split(), env=SLOW_PAIRWISE)
    assert "went back to the default" in done.stderr and made_up.variables("b", "fast") == {}
    assert "failed_verification" in Path("b/tuning.yaml").read_text()
    assert sorted(os.listdir()) == ["b", "d", "plan"]


def test_out_of_time_tune_leaves_the_old_bundle_and_says_how_to_go_on():
    before = made_up.snapshot(pairwise_bundle())
    Path("plan").write_text(NO_MEASURING)
    command = "tune --out b --dataset b.data --plan plan --ranks-per-node 2 --budget 0.001s"
    output = harness.hatmpi(*command.split(), status=1).stdout
    assert command in output and "did not pass" not in output and made_up.snapshot(Path("b").resolve()) == before


def test_a_rule_that_takes_too_long_to_verify_costs_no_other():
    machine = made_up.manifest(gaining_bundle().rename("old"))["machine"]
    made_up.dataset("d", machine, [("alltoall", "linear", 2, 1, SIZES), ("allreduce", "basic_linear", 2, 1, [65536])])
    Path("plan").write_text(NO_MEASURING.replace("4K", "64K"))
    Path("clock").touch()
    preload = f"{SLOW_DEFAULT['LD_PRELOAD']} {harness.HELPERS}/libmade_up_clock.so"
    env = {**SLOW_DEFAULT, "LD_PRELOAD": preload, "MADE_UP_CLOCK": Path("clock").resolve()}
    flags = "--out b --dataset d --plan plan --trust measured --ranks-per-node 2 --pairs 2 --budget 80s --level fast"
    harness.hatmpi("tune", *flags.split(), env=env)
    assert [collective for collective, _, _ in made_up.changes("b")] == ["alltoall"]
    assert made_up.manifest("b")["status"] == "verified" and Path("clock").stat().st_size <= 80


def test_hcoll_comes_back_with_the_last_rule():
    Path("bin").mkdir()
    Path("bin/ompi_info").write_text(
        f'#!/bin/sh\n{shutil.which("ompi_info")} "$@"\n[ "$1" = --version ] || echo mca:coll:hcoll:version:mca:2.1.0\n'
    )
    Path("bin/ompi_info").chmod(0o755)
    env = {**SLOW_PAIRWISE, **ADAPTER, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    env["LD_PRELOAD"] = f"{SLOW_PAIRWISE['LD_PRELOAD']} {ADAPTER['LD_PRELOAD']}"
    made_up.dataset("d", made_up.this_stack(env), [("alltoall", "pairwise", 2, 1, SIZES[:2])])
    # Elsewhere, tuned's own choice is as fast as hcoll.
    with open("d/measurements.csv", "a") as rows:
        for collective, algorithm in BUILT_IN_AT_4_BYTES.items():
            rows.writelines(f"{collective},{name},0,2,1,4,10,slowest_rank,9\n" for name in ("default", algorithm))
    harness.hatmpi("emit", "--data", "d", "--trust", "measured", "--out", "untested")
    assert "OMPI_MCA_coll_hcoll_enable" in made_up.variables("untested", "fast")
    Path("plan").write_text(NO_MEASURING)
    flags = "--out b --dataset d --plan plan --trust measured --ranks-per-node 2 --pairs 2 --force"
    harness.hatmpi("tune", *flags.split(), env=env)
    assert made_up.variables("b", "fast") == made_up.variables("b", "safe") == {}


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
        "--no-settings",
        "--level",
        "fast",
        "--collectives",
        "alltoall",
        "--ranks-per-node",
        2,
        *QUICK,
        env={**SLOW_PAIRWISE, **setting, "OMPI_MCA_coll_tuned_use_dynamic_rules": 1}
    )
    rules = made_up.classic_rules("b")
    assert all(made_up.algorithm_at(rules, "alltoall", 2, 2 * 2**power) not in (0, 2) for power in range(13))
    assert result["verification"]["passed"] and result["status"] == "verified"
    assert result["verified"][0]["subject"] == "all changes"


def test_tune_keeps_earlier_settings_that_are_as_good():
    gaining_bundle().rename("old")
    made_up.dataset("d", made_up.manifest("old")["machine"], [("alltoall", "linear", 2, 1, SIZES[:1])])
    Path("plan").write_text(NO_MEASURING)
    flags = "--out b --dataset d --plan plan --trust measured --ranks-per-node 2 --keep-if-as-good old --pairs 2"
    harness.hatmpi("tune", *flags.split(), "--level", "fast", env=SLOW_DEFAULT)
    assert made_up.changes("b") == made_up.changes("old") and made_up.manifest("b")["status"] == "verified"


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
