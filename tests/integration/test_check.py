"""check."""

import copy
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

import harness
import made_up
from harness import hatmpi, hatmpi_json

MACHINE = {
    "format": 1,
    "name": "a",
    "kernel": "6.1",
    "cpu": {"model": "AMD EPYC 7763", "cores": 8, "clock_mhz": 2450},
    "fabric": {
        "kind": "infiniband",
        "adapter": "ConnectX-6",
        "rate_gbps": 200,
        "firmware": "20.41.1000",
        "driver": "5.8",
    },
    "stack": {"openmpi": "4.1.6", "ucx": "1.15.0", "ucx_protocols": "v1", "ucx_rndv_send_nbr_thresh": "256K"},
}
WINNERS = [("alltoall", "pairwise", 16, 2, [1024, 2048])]


def check_with(key, value, *flags, status):
    made_up.bundle("b", MACHINE, WINNERS)
    machine = copy.deepcopy(MACHINE)
    section, _, name = key.rpartition(".")
    (machine[section] if section else machine)[name] = value
    Path("now.yaml").write_text(yaml.safe_dump(machine))
    return hatmpi("check", "b", "--machine", "now.yaml", *flags, status=status).stdout


@pytest.mark.parametrize(
    "key, value",
    [
        ("fabric.firmware", "20.43.1014"),
        ("fabric.adapter", "ConnectX-7"),
        ("fabric.rate_gbps", 100),
        ("fabric.driver", "24.10"),
        ("cpu.model", "AMD EPYC 9654"),
        ("stack.ucx", "1.15.1"),
        ("stack.openmpi", "4.1.7"),
        ("stack.ucx_protocols", "v2"),
        ("stack.ucx_rndv_send_nbr_thresh", "128K"),
    ],
)
def test_a_change_that_matters_is_stale(key, value):
    output = check_with(key, value, status=3)
    assert key in output and str(value) in output and "hatmpi tune --dataset FRESH_DATASET --out b" in output


@pytest.mark.parametrize(
    "key, value", [("name", "b"), ("cpu.clock_mhz", 3500), ("cpu.model", "AMD  EPYC 7763 "), ("kernel", "6.2")]
)
def test_names_clocks_and_kernels_are_not(key, value):
    assert ("warning" in check_with(key, value, "--strict", status=0)) == (key == "kernel")


def test_an_unknown_fact_is_not_checked_and_fails_strict():
    assert "not checked" in check_with("fabric.firmware", None, status=0)
    hatmpi("check", "b", "--machine", "now.yaml", "--strict", status=3)


def test_another_layout_is_stale():
    assert "layout.ranks_per_node" in check_with("name", "a", "--ranks-per-node", 4, status=3)


@pytest.mark.parametrize("name", ["coll_tuned.rules", "tuning.yaml"])
def test_a_hand_edit_is_stale(name):
    with open(made_up.bundle("b", MACHINE, WINNERS) / name, "a") as file:
        file.write("# mine\n")
    differences = hatmpi_json("check", "b", "--machine", "b.data/machine.yaml", status=3)["differences"]
    assert [(entry["key"], entry["after"]) for entry in differences] == [(name, "edited by hand")]


def test_this_node_is_current_for_its_own_bundle():
    made_up.bundle("b", made_up.this_stack({}), WINNERS)
    assert "is current" in hatmpi("check", "b", "--strict").stdout


def test_two_bundles_are_compared_in_words():
    made_up.bundle("old", MACHINE, WINNERS)
    made_up.bundle("new", MACHINE, [("alltoall", "pairwise", 16, 2, [1024])], {"inter": 65536})
    assert hatmpi("check", "old", "--against", "new", status=3).stdout.splitlines() == [
        "the threshold was UCX's default and is UCX_RNDV_THRESH=65536",
        "alltoall on 16 ranks, from 2 KiB to 4 KiB: pairwise becomes default",
    ]
    hatmpi("check", "old", "--against", "old")


def test_a_sites_rules_file_is_linted(shared):
    broken = hatmpi("check", "--rules", shared / "samples/rules/ompi-collectives-tuning-decision.conf", status=3)
    assert "decision.conf:" in broken.stdout and ": error: " in broken.stdout
    hatmpi(
        "check", "--rules", made_up.bundle("b", MACHINE, WINNERS) / "coll_tuned.rules", "--openmpi", "4.1.6", "--strict"
    )
    hatmpi("check", "--rules", "b/coll_tuned.rules", "--openmpi", "6.0", status=3)


def regeneration_of(bundle, *flags):
    found = hatmpi_json("check", bundle, "--machine", "d/machine.yaml", *flags, status=None)
    assert found["regenerate"].endswith(shlex.join(found["flags"]))
    return " ".join(found["flags"])


def test_regeneration_measures_on_as_few_nodes_as_before_and_names_no_collectives():
    winners = [("allreduce", "basic_linear", 4, 2, [4096]), ("alltoall", "linear", 4, 2, [4096])]
    made_up.dataset("d", {"stack": {"openmpi": "4.1.6"}}, winners)
    hatmpi("emit", "--data", "d", "--nodes", 200, "--out", "b")
    assert regeneration_of("b") == "--name=made-up --trust confident --nodes 200 --ranks-per-node 2 --measure-nodes 2"
    Path("d/run.yaml").write_text("format: 1\ndate: 2026-01-31\nhosts: [n1, n2, n3]\n")
    hatmpi("emit", "--data", "d", "--nodes", 200, "--out", "b")
    assert regeneration_of("b").endswith("--measure-nodes 3")
    assert "--nodes 300 --ranks-per-node 8 " in regeneration_of("b", "--nodes", 300, "--ranks-per-node", 8)
    with open("d/measurements.csv", "a") as rows:
        rows.write("bcast,default,0,4,2,8,1,slowest_rank,9\n")
    hatmpi("emit", "--data", "d", "--out", "b")
    assert regeneration_of("b").endswith("--nodes 2 --ranks-per-node 2 --collectives allreduce,alltoall,bcast")


def test_regeneration_repeats_what_tune_was_asked_for(login):
    made_up.dataset("d", login.json("probe", "--partition", "compute"))
    Path("plan").write_text("format: 1\nthreshold_rounds: 0\n")
    shutil.copy(harness.SOURCE / "tests/fixtures/format-1/profile.yaml", ".")
    flags = "--workload profile.yaml --no-threshold --plan plan --measure-nodes 2 --max-bytes 1K --stack"
    job = "--submit --wait --time 5 --no-health --pairs 2 --nodes 200 --ranks-per-node 1"
    login.hatmpi("tune", "--out", "b", "--dataset", "d", *job.split(), *flags.split())
    stored = flags.replace(" p", f" {Path.cwd()}/p").replace("1K", "1024")
    assert regeneration_of("b").endswith(f"--nodes 200 --ranks-per-node 1 {stored}")


@pytest.mark.parametrize("numbers, component, status, words", [
    ("1 7 1 2 1 1 2 0 3 4096 5", "han", 3, "write tuned for 3"),
    ("1 7 1 2 1 1 0", "tuned", 3, ""),
    ("1 7 1 1 2 0 1 0 0 9 1 0 0", "tuned", 0, "grammars of both"),
])
def test_a_file_of_numbers_is_linted_by_the_grammar_that_it_fits(numbers, component, status, words):
    Path("rules").write_text(numbers.replace(" ", "\n"))
    flags = ("--rules", "rules", "--openmpi", "5.0.8")
    assert hatmpi_json("check", *flags, status=status)["component"] == component
    assert words in hatmpi("check", *flags, status=status).stdout
