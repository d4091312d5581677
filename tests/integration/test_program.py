"""Tuning on a program. The program is real, and the timer that it prints is made up."""

from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi

PROFILE = harness.SOURCE / "tests/fixtures/format-1/profile.yaml"
TIMER = ("--metric", r"took (\d+) s")
BRIEF = "format: 1\nrepeats: 1\npoint_ms: 0.01\n"


def program(traffic, timer):
    """`timer` is shell code that sets `seconds`."""
    Path("plan").write_text(BRIEF)
    Path("app").write_text(
        f"#!/bin/bash\nseconds=100\n{timer}\n{harness.HELPERS / 'traffic'} {traffic} || exit\necho took $seconds s\n"
    )
    Path("app").chmod(0o755)
    return ("--out", "b", "--plan", "plan", "--no-health", *TIMER, "--", Path("app").resolve())


@pytest.mark.mpi
def test_the_program_decides_and_a_failure_bars_its_candidate(two_nodes):
    # Which form of the threshold is shortlisted depends on live timings, so every form gains.
    timer = "[[ $OMPI_MCA_pml != ob1 ]] || exit 9; [[ -z $UCX_RNDV_THRESH$UCX_RNDV_SEND_NBR_THRESH ]] || seconds=80"
    flags = ("--hostfile", two_nodes.hostfile, "--ranks-per-node", 1, "--runs", 22, "--pairs", 2)
    flags += ("--collectives", "alltoall", "--min-threshold", "512K")
    result = two_nodes.json("tune", *flags, *program("collectives:2:100000", timer))
    raced = {entry["label"]: entry for entry in result["program"]["candidates"]}
    assert "exited with 9" in raced["other_pml=ob1"]["barred"] and raced["other_pml=ob1"]["runs"] == 1
    assert result["program"]["runs"] <= 22 and result["program"]["speedup"] == 1.25
    assert (result["level"], result["status"], result["thresholds"]["set"]) == ("fast", "verified", True)
    assert result["settings"] == [] and result["collectives"] == {}
    assert "the program runs 1.25x faster" in result["verdict"] and Path("b.dataset/profile.yaml").exists()
    assert "only that can verify it" in hatmpi("verify", "b", status=2).stderr
    assert "one program" in hatmpi("install", "b", "--prefix", "p", status=2).stderr
    found = harness.hatmpi_json("check", "b", "--machine", "b.dataset/machine.yaml")
    assert "--runs 22" in found["regenerate"] and found["regenerate"].endswith(f" -- {Path('app').resolve()}")
    assert found["flags"][-2:] == ["--", str(Path("app").resolve())]


def test_a_program_that_does_not_qualify_keeps_to_the_safe_level_and_ties_keep_the_default():
    flags = ("--ranks-per-node", 2, "--runs", 10, "--no-settings")
    summary = hatmpi("tune", *flags, *program("non_commutative:2:1000", "")).stdout
    manifest = made_up.manifest("b")
    assert "The defaults stay" in summary and "must keep to the safe level" in summary
    assert manifest["level"] == "safe" and manifest["collectives"] == manifest["other_level"]["collectives"] == {}


def test_a_run_that_hangs_under_the_bundle_is_stopped():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])])
    Path("clock").touch()
    env = {"LD_PRELOAD": harness.HELPERS / "libmade_up_clock.so", "MADE_UP_CLOCK": Path("clock").resolve()}
    hang = '[ -z "$OMPI_MCA_coll_tuned_use_dynamic_rules" ] || { touch clock.stuck; exec sleep 600; }'
    assert "hung with the bundle" in hatmpi("verify", "b", "--", "sh", "-c", hang, env=env, status=1).stderr


def test_a_rate_is_better_when_it_is_higher():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])])
    rate = 'echo "Gflop/s = $((2 + ${OMPI_MCA_coll_tuned_use_dynamic_rules:-0}))"'
    words = ("--pairs", 2, "--metric", r"= (\S+)", "--", "sh", "-c", rate)
    assert harness.hatmpi_json("verify", "b", *words)["speedup"] == 1.5


@pytest.mark.parametrize(
    "words, status, message",
    [
        (("--metric", "x"), 2, "--metric needs a program"),
        (("--runs", 20), 2, "--runs needs a program"),
        (("--metric", "(", "--", "true"), 2, "not a regular expression"),
        (("--workload", PROFILE, "--", "true"), 2, "--workload cannot go with a program"),
        (("--runs", 20, "--pairs", 10, "--", "true"), 2, "needs --runs 26"),
        (("--", "true"), 1, "nothing was recorded"),
        (("--", "sh", "-c", "echo no input >&2; exit 4"), 1, "exited with 4 without the bundle"),
        (("--metric", "time (.*)", "--", "true"), 1, "printed no positive number"),
    ],
)
def test_what_keeps_a_program_from_being_tuned_is_named(words, status, message):
    assert message in hatmpi("tune", "--out", "b", *words, status=status).stderr
    assert not Path("b").exists()
