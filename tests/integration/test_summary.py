"""What emit tells an administrator, and explain."""

import json
import re
import shlex
from pathlib import Path
import shutil

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json

EXAMPLE = harness.SOURCE / "configs/machines/example-hdr.yaml"
MACHINE = {"cpu": {"cores": 2}, "stack": {"openmpi": "4.1.6"}}
WINNERS = [("alltoall", "linear", 4, 2, [1024, 2048, 4096]), ("alltoall", "linear", 8, 4, [1024, 2048, 4096])]


def explain(bundle, ranks, size, collective="alltoall"):
    return hatmpi_json("explain", bundle, "--collective", collective, "--ranks", ranks, "--bytes", size)


def test_a_summary_without_a_useful_prediction_opens_with_what_to_measure():
    flags = ("--nodes", 64, "--openmpi", "5.0.7", "--collectives", "allreduce", "--name", "mine")
    output = hatmpi("emit", "--machine", EXAMPLE, *flags, "--out", "a b").stdout
    verdict, step = output.splitlines()[:2]
    assert "can be predicted for jobs across nodes, because han serves these calls" in verdict
    command = shlex.split(re.fullmatch(r"Measure 4 nodes, about \d+ minutes: (.*)", step).group(1))
    assert command[3].endswith("/a b") and command[4:6] == ["--nodes", "64"] and "--name=mine" in command
    assert max(sweep["nodes"] for sweep in hatmpi_json(*command[1:], "--dry-run")["sweeps"]) == 4
    assert "not set" not in output
    assert explain("a b", 256, 65536, "allreduce")["default"] == {"runs": "han"}


def test_an_allocation_smaller_than_the_layout_is_measured_in_its_place():
    Path("hosts").write_text("a\nb\n")
    done = hatmpi("tune", "--dry-run", "--json", "--hostfile", "hosts", "--nodes", 1000, "--out", "b")
    assert "has 2 of the 1000 nodes" in done.stderr
    assert max(sweep["nodes"] for sweep in json.loads(done.stdout)["sweeps"]) == 2


def test_a_summary_says_which_calls_keep_their_default():
    made_up.dataset("d", MACHINE, WINNERS[:1])
    output = hatmpi("emit", "--data", "d", "--trust", "measured", "--out", "b").stdout
    assert output.startswith("Not verified") and "hatmpi verify /" in output.splitlines()[1]
    assert "4 ranks, 0 B to 1 KiB; 4 ranks, from 8 KiB" in output


def test_a_bundle_whose_rules_are_all_inactive_gets_a_warning():
    made_up.dataset("d", {**MACHINE, "stack": {"openmpi": "4.1.6", "coll": ["hcoll", "tuned"]}}, WINNERS)
    done = hatmpi("emit", "--data", "d", "--trust", "measured", "--out", "b")
    assert done.stdout.startswith("This bundle does nothing, because hcoll outranks")
    for errors in (done.stderr, hatmpi("install", "b", "--prefix", "p").stderr):
        assert "all of the bundle's rules are inactive" in errors
    call = hatmpi_json("explain", "b", "--collective", "alltoall", "--ranks", 4, "--bytes", 2048, "--level", "fast")
    assert not call["changed"] and call["bundle"]["runs"] == "hcoll" and "inactive" in call["why"][0]
    assert "inactive" not in hatmpi("install", made_up.bundle("c", MACHINE, WINNERS), "--prefix", "p").stderr


def test_explain_shows_the_default_the_rule_and_the_runner_up():
    made_up.dataset("d", MACHINE, WINNERS)
    with open("d/measurements.csv", "a") as rows:
        rows.writelines(f"alltoall,modified_bruck,0,4,2,{size},2,slowest_rank,9\n" for size in (1024, 2048, 4096))
    hatmpi("emit", "--data", "d", "--trust", "measured", "--out", "b")
    assert "only the fast level" in str(explain("b", 4, 2100)["why"])
    hatmpi("emit", "--data", "d", "--trust", "measured", "--level", "fast", "--out", "b")
    call = explain("b", 4, 2100)
    assert call["changed"] and call["default"]["time_us"] == 10 and call["default"]["runs"].startswith("tuned's")
    assert call["bundle"] == {"runs": "tuned's linear", "time_us": 5, "origin": "measured", "bytes": 2048}
    assert call["runner_up"]["runs"] == "tuned's modified_bruck" and "safely" in call["why"][1]
    # Without its dataset, a bundle has the times of its largest communicator only.
    shutil.rmtree("d")
    assert [explain("b", ranks, 2048)["bundle"]["origin"] for ranks in (4, 8)] == ["predicted", "measured"]


@pytest.mark.parametrize(
    "collective, ranks, size, why",
    [("alltoall", 4, 8, "were not measured"), ("alltoall", 64, 2048, "no rules for 64"), ("Gather", 4, 8, "not made")],
)
def test_explain_says_why_a_default_stays(collective, ranks, size, why):
    call = explain(made_up.bundle("b", MACHINE, WINNERS), ranks, size, collective)
    assert not call["changed"] and call["bundle"] == call["default"] and why in call["why"][0]


def test_explain_names_what_is_wrong_with_a_question():
    words = ("explain", made_up.bundle("b", MACHINE, WINNERS), "--ranks", 4, "--collective")
    assert "needs --bytes" in hatmpi(*words, "alltoall", status=2).stderr
    assert "did you mean" in hatmpi(*words, "altoall", "--bytes", 8, status=2).stderr
    assert "barrier with 4 ranks" in hatmpi(*words, "barrier").stdout


def test_only_a_bundle_that_changes_something_says_how_to_load_it():
    def last_line(name, winners):
        data = made_up.dataset(name, MACHINE, winners)
        return hatmpi("emit", "--data", data, "--trust", "measured", "--out", f"{name}.b").stdout.splitlines()[-1]

    assert "To use it: source" in last_line("gains", [("allreduce", "basic_linear", 4, 2, [1024, 2048])])
    assert "To use the fast level: export HATMPI_LEVEL=fast; source" in last_line("fast", WINNERS)
    assert "no need to load it" in last_line("tied", [("alltoall", "default", 4, 2, [1024])])


def test_the_summary_shows_each_levels_gain_on_the_same_calls():
    made_up.dataset("d", MACHINE, [("allreduce", "basic_linear", 4, 2, [1024, 2048, 4096]), WINNERS[0]])
    output = hatmpi("emit", "--data", "d", "--trust", "measured", "--out", "b").stdout
    gains = dict(re.findall(r"^(safe|fast) \D*\d+ +([\d.]+)x", output, re.M))
    assert float(gains["fast"]) == pytest.approx(2, 0.03) and float(gains["safe"]) == pytest.approx(2**0.5, 0.03)
    assert "The fast level is for a program that passes a datatype" in output and "commute" not in output
