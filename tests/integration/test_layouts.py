"""A bundle's rules for each layout, and which of them a job gets."""

import os
from pathlib import Path

import pytest

import made_up
from harness import hatmpi, hatmpi_json
from made_up import RULES
from test_loading import LOADERS, after_loading
from test_side_by_side import mpi_modules  # noqa: F401
from test_verify import SLOW_DEFAULT

MACHINE = {"cpu": {"cores": 8}, "stack": {"openmpi": "4.1.6"}}
LINEAR, PAIRWISE = 1, 2


def bundle(machine=MACHINE):
    """Eight ranks want another Alltoall on one node than on two."""
    sizes = [16, 1024, 65536]
    winners = [
        ("alltoall", "pairwise", 8, 1, sizes),
        ("alltoall", "linear", 8, 2, sizes),
        ("alltoall", "linear", 2, 1, sizes),
    ]
    return made_up.bundle("b", machine, winners, flags=("--nodes", 2, "--ranks-per-node", "4,8"))


def alltoall_on_eight_ranks(environment):
    rules = Path(environment[RULES])
    return made_up.algorithm_at(
        made_up.classic_rules(rules.parent, rules.name.split("coll_")[0]), "alltoall", 8, 8 * 1024
    )


def job(tasks_per_node, nodes=2, **more):
    return {
        "SLURM_TASKS_PER_NODE": tasks_per_node,
        "SLURM_JOB_NUM_NODES": nodes,
        "SLURM_JOB_CPUS_PER_NODE": "8(x2)",
        **more,
    }


@pytest.mark.parametrize(
    "variables, algorithm",
    [
        ({"HATMPI_RANKS_PER_NODE": 4}, LINEAR),
        ({"HATMPI_RANKS_PER_NODE": 8, **job("4(x2)")}, PAIRWISE),
        (job("4(x2)"), LINEAR),
        (job("4,3"), LINEAR),
        (job("8(x2)", SLURM_NTASKS=16), PAIRWISE),
        (job("5", nodes=1), PAIRWISE),
        ({"SLURM_NTASKS_PER_NODE": 8}, PAIRWISE),
        ({}, 0),
        (job("8(x2)"), 0),
        (job("5(x2)"), 0),
        (job("4,8"), 0),
        (job("8,4(x2)"), 0),
        (job("4(x2)", SLURM_HET_SIZE=2), 0),
        ({"HATMPI_RANKS_PER_NODE": "$(touch pwned)"}, 0),
    ],
)
def test_a_job_gets_the_rules_of_its_layout_and_otherwise_those_that_suit_any(variables, algorithm):
    bundle()
    environment = after_loading(HATMPI_RANKS=16, **variables)
    assert (alltoall_on_eight_ranks(environment) if RULES in environment else 0) == algorithm
    assert not Path("pwned").exists()


@pytest.mark.parametrize("loader", LOADERS[2:])
def test_each_layout_is_a_module_too(loader):
    bundle()
    assert alltoall_on_eight_ranks(after_loading(loader, "hatmpi/4-per-node", HATMPI_RANKS_PER_NODE=8)) == LINEAR
    assert after_loading(loader, "hatmpi/8-per-node-safe")["HATMPI_LOADED_LEVEL"] == "safe"


def test_explain_and_check_know_each_layout():
    bundle().rename("before")
    asked = ("explain", "before", "--collective", "alltoall", "--ranks", 8, "--bytes", 1024, "--ranks-per-node")
    assert "pairwise" not in str(hatmpi_json(*asked, 4)["bundle"]) and "pairwise" in str(
        hatmpi_json(*asked, 8)["bundle"]
    )
    rows = Path("b.data/measurements.csv")
    rows.write_text(rows.read_text().replace("linear,0,8,2", "pairwise,0,8,2"))
    hatmpi(
        "emit",
        "--data",
        "b.data",
        "--trust",
        "measured",
        "--level",
        "fast",
        "--out",
        "b",
        "--nodes",
        2,
        "--ranks-per-node",
        "4,8",
    )
    assert "with 4 ranks per node, alltoall on 8 ranks" in hatmpi("check", "before", "--against", "b", status=3).stdout


def test_a_rule_that_loses_on_a_sparser_layout_is_only_for_its_own():
    made_up.dataset("d", MACHINE, [("alltoall", "pairwise", ranks, 1, [1024]) for ranks in (2, 4)])
    with open("d/measurements.csv", "a") as rows:
        for ranks, time in ((2, 9), (4, 30)):
            rows.write(f"alltoall,pairwise,0,{ranks},{ranks},1024,{time},slowest_rank,9\n")
            rows.write(f"alltoall,default,0,{ranks},{ranks},1024,10,slowest_rank,9\n")
    flags = ("--trust", "measured", "--level", "fast", "--nodes", 5, "--ranks-per-node", 4)
    assert "any other" in hatmpi("emit", "--data", "d", "--out", "b", *flags).stdout
    own, others = made_up.classic_rules("b"), made_up.classic_rules("b", "any-layout.")
    assert [made_up.algorithm_at(own, "alltoall", ranks, ranks * 1024) for ranks in (2, 4)] == [PAIRWISE, PAIRWISE]
    assert [made_up.algorithm_at(others, "alltoall", ranks, ranks * 1024) for ranks in (2, 4)] == [PAIRWISE, 0]
    assert "any-layout" in after_loading()[RULES] and "any-layout" not in after_loading(HATMPI_RANKS_PER_NODE=4)[RULES]


@pytest.mark.parametrize(
    "machine, variables, words",
    [
        ({}, {"SLURM_JOB_GPUS": "0,1"}, "without GPUs"),
        ({"gpu": {"count": 4}}, {"SLURM_JOB_GPUS": "0,1"}, ""),
        ({"cpu": {"cores": 8, "model": "Imagined 0000"}}, {"SLURMD_NODENAME": "n1"}, "another processor"),
        ({"cpu": {"cores": 8, "model": "Imagined 0000"}}, {}, ""),
        ({}, {"SLURM_JOB_GPUS": "0", "HATMPI_ANY_HARDWARE": 1}, ""),
    ],
)
def test_other_hardware_gets_nothing(machine, variables, words):
    bundle({**MACHINE, **machine})
    environment = after_loading(**variables)
    assert ("HATMPI_BUNDLE" in environment) == (not words) and words in environment.get("HATMPI_WHY", "")


def test_a_bundle_for_nodes_without_gpus_is_stale_on_one_with_them():
    bundle()
    Path("m.yaml").write_text(Path("b.data/machine.yaml").read_text() + "gpu: {count: 8}\n")
    assert "gpu.count" in hatmpi("check", "b", "--machine", "m.yaml", status=3).stdout


@pytest.mark.long
def test_tune_and_verify_time_each_layout_under_its_own_rules(two_nodes):
    Path("plan").write_text("format: 1\nthreshold: false\nsettings: false\nmin_bytes: 1K\nmax_bytes: 1K\nranks: [2]\n")
    slow = {**SLOW_DEFAULT, "LD_PRELOAD": f"{SLOW_DEFAULT['LD_PRELOAD']}:{os.environ['RANK_PRELOAD']}"}
    env = {**slow, "REMOTE_ENVIRONMENT": " ".join(f"{name}={value}" for name, value in slow.items())}
    nodes = ("--hostfile", two_nodes.hostfile, "--pairs", 2)
    flags = ("--plan", "plan", "--collectives", "alltoall", "--level", "fast", "--trust", "measured", "--no-health")
    result = two_nodes.json("tune", "--out", "b", "--ranks-per-node", "1,2", *nodes, *flags, env=env)
    assert [(one["ranks_per_node"], one["status"]) for one in result["layouts"]] == [(1, "verified"), (2, "verified")]
    verdict = two_nodes.json("verify", "b", "--ranks-per-node", 1, "--max-bytes", "1K", *nodes, env=env)
    assert [(one["ranks_per_node"], one["passed"]) for one in verdict["layouts"]] == [(1, True)]
    assert made_up.manifest("b")["layouts"][1] == result["layouts"][1]
