"""Bundles against the real Open MPI and UCX: what runs, and where."""
import os
import shlex
from pathlib import Path

import pytest

import harness
import made_up

pytestmark = pytest.mark.mpi

SMALL, LARGE = [256, 512, 1024, 2048], [4096, 8192]
SYMBOLS = {
    "basic_linear": "basic_linear", "linear": "basic_linear", "pairwise": "pairwise",
    "in-order_binary": "in_order_binary", "chain": "chain", "pipeline": "pipeline",
    "butterfly": "butterfly", "double_ring": "doublering", "rabenseifner": "redscat_gather",
    ("allreduce", "rabenseifner"): "redscat_allgather",
}
# Below and from 4 KiB; none is what Open MPI would pick itself.
PAIRS = {
    "allreduce": ("rabenseifner", "basic_linear"), "alltoall": ("linear", "pairwise"),
    "bcast": ("chain", "pipeline"), "reduce": ("in-order_binary", "rabenseifner"),
    "reduce_scatter": ("butterfly", "butterfly"),
}


@pytest.fixture(params=["one node", "two nodes"])
def site(request):
    return harness.WITH_UCX if request.param == "one node" else request.getfixturevalue("two_nodes")


def load_command(how, bundle):
    if how == "env.sh":
        return f". {shlex.quote(str(bundle / 'env.sh'))}"
    return f"{harness.lmod_init()}; module use {shlex.quote(str(bundle / 'modulefiles'))}; module load hatmpi"


def launch(site, setup, ranks, program, *words, flags=""):
    per_node = -(-ranks // max(len(site.hosts), 1))
    hosts = "--host " + ",".join(f"{host}:{per_node}" for host in site.hosts) if site.hosts else "--oversubscribe"
    command = f"{setup}\nmpirun -n {ranks} {hosts} --bind-to none {flags} env LD_PRELOAD=$0 \"$@\""
    return site.run("bash", "-c", command, harness.HELPERS / "libalgorithm_trace.so", harness.HELPERS / program,
                    *words).stdout


def observe(site, setup, ranks, requests, **options):
    lines = [line.split() for line in launch(site, setup, ranks, "which_algorithm", *requests, **options).splitlines()]
    return {line[1]: "".join(line[2:]).split(",")[0] for line in lines if line[:1] == ["ran"]}


@pytest.mark.parametrize("how", ["env.sh", "lmod"])
def test_each_rule_runs_on_its_side_of_each_boundary(site, how):
    nodes = max(len(site.hosts), 1)
    winners = [(name, algorithm, 4, nodes, sizes) for name, pair in PAIRS.items()
               for algorithm, sizes in zip(pair, (SMALL, LARGE))] + [("barrier", "double_ring", 4, nodes, [0])]
    bundle = made_up.bundle("b", made_up.this_stack(), winners)
    expected = {"barrier:4:0": "barrier_intra_doublering"}
    for name, (small, large) in PAIRS.items():
        for size, algorithm in ((256, small), (4092, small), (4096, large), (16380, large)):
            expected[f"{name}:4:{size}"] = f"{name}_intra_{SYMBOLS.get((name, algorithm), SYMBOLS[algorithm])}"
    outside = [f"{name}:{place}" for name in PAIRS for place in ("4:252", "4:16384", "3:4096", "2:4096")]
    with_bundle = observe(site, load_command(how, bundle), 4, [*expected, *outside])
    without = observe(site, "", 4, [*expected, *outside])
    assert {request: with_bundle[request] for request in expected} == expected
    assert all(without[request] != expected[request] for request in expected)
    assert [with_bundle[request] for request in outside] == [without[request] for request in outside]


def test_one_rule_runs_at_every_size_on_its_rank_count_only(site):
    nodes = max(len(site.hosts), 1)
    sizes = [4**power for power in range(1, 10)]
    winners = {"alltoallv": "pairwise", "allgatherv": "ring", "gather": "linear_sync", "scatter": "linear_nb"}
    rows = [(name, algorithm, 4, nodes, sizes) for name, algorithm in winners.items()]
    bundle = made_up.bundle("b", made_up.this_stack(), [*rows, ("reduce_scatter_block", "butterfly", 4, nodes, SMALL)])
    expected = {f"{name}:4:{size}": f"{name}_intra_{winners[name]}" for name in winners for size in (2, 600000)}
    expected["reduce_scatter_block:4:512"] = "reduce_scatter_block_intra_butterfly"
    outside = [*(f"{name}:3:64" for name in winners), "reduce_scatter_block:4:4096"]
    with_bundle = observe(site, load_command("env.sh", bundle), 4, [*expected, *outside])
    assert with_bundle == {**expected, **observe(site, "", 4, outside)}
    assert harness.hatmpi_json("check", "--rules", bundle / "coll_tuned.rules")["passed"]


def test_han_keeps_what_was_not_tuned(two_nodes):
    bundle = made_up.bundle("b", made_up.this_stack(), [("allreduce", "basic_linear", 4, 2, LARGE)])
    ran = observe(two_nodes, load_command("env.sh", bundle), 4, ["allreduce:4:4096", "allreduce:4:64", "bcast:4:4096"])
    assert ran["allreduce:4:4096"] == "allreduce_intra_basic_linear"
    # Under han, no algorithm of tuned runs on the user's communicator.
    assert (ran["allreduce:4:64"] == "" and ran["bcast:4:4096"] == "") == (harness.openmpi_major() >= 5)


def test_ucc_gets_only_the_range_that_it_won():
    machine = made_up.this_stack()
    bundle = made_up.bundle("b", machine, [("allreduce", "ucc", 2, 1, LARGE), ("alltoall", "ucc", 2, 1, LARGE)])
    requests = ["allreduce:2:4092", "allreduce:2:4096", "allreduce:2:16380", "allreduce:2:16384", "allreduce:3:4096",
                "alltoall:2:4096"]
    ran = observe(harness.WITH_UCX, load_command("env.sh", bundle), 3, requests)
    served = [request for request in requests if ran[request] == "ucc"]
    assert served == (requests[1:3] if "ucc_collectives" in machine["stack"] else [])


@pytest.mark.parametrize("before, after, flags, threshold", [
    ("", "", "", 65536),
    ("", "", "-x HOME", 65536),
    ("export OMPI_MCA_mca_base_env_list=HOME", "", "", 65536),
    ("export UCX_RNDV_THRESH=40000", "", "", 40000),
    ("", "export UCX_RNDV_THRESH=40000", "-x UCX_RNDV_THRESH", 40000),
])
@pytest.mark.parametrize("how", ["env.sh", "lmod"])
def test_remote_ranks_switch_protocol_at_the_threshold(two_nodes, how, before, after, flags, threshold):
    bundle = made_up.bundle("b", made_up.this_stack(), crossovers={"intra": 65536, "inter": 65536})
    expected = {f"{send}:{size}": protocol for send in ("send", "isend")
                for size, protocol in ((threshold - 1, "eager"), (threshold, "rendezvous"))}
    setup = "\n".join([before, load_command(how, bundle), after])
    assert observe(two_nodes, setup, 2, expected, flags=flags) == expected


def test_an_awkward_path_works_across_nodes_and_runs_nothing(two_nodes):
    bundle = made_up.bundle("a b,'c' ;touch pwned& (touch pwned) * #", made_up.this_stack(),
                            [("alltoall", "linear", 2, 2, LARGE)], {"inter": 65536, "intra": 65536})
    ran = observe(two_nodes, load_command("env.sh", bundle), 2, ["alltoall:2:4096", "send:65535", "send:65536"])
    assert list(ran.values()) == ["alltoall_intra_basic_linear", "eager", "rendezvous"]
    assert not os.path.exists("pwned")


def test_the_sites_own_choice_survives_where_the_default_stays():
    planted = {**harness.UCX_PML, "OMPI_MCA_coll_tuned_use_dynamic_rules": "1",
               "OMPI_MCA_coll_tuned_allreduce_algorithm": "1"}
    bundle = made_up.bundle("b", made_up.this_stack(planted), [("allreduce", "nonoverlapping", 2, 1, LARGE)])
    ran = observe(harness.Site(env=planted), load_command("env.sh", bundle), 3,
                  ["allreduce:2:4096", "allreduce:2:64", "allreduce:3:4096"])
    assert list(ran.values()) == ["allreduce_intra_" + name for name in ("nonoverlapping", *["basic_linear"] * 2)]


@pytest.mark.parametrize("where", ["environment", "file", "command line", "command line, with rules"])
def test_the_users_own_algorithm_runs(where):
    bundle = made_up.bundle("b", made_up.this_stack(), [("allreduce", "basic_linear", 2, 1, LARGE)], level=None)
    Path("mine").write_text("1 2 1 1 1 0 2 0 0\n")
    own = {"coll_tuned_use_dynamic_rules": 1, "coll_tuned_allreduce_algorithm": 2}
    if where.endswith("rules"):
        own = {"coll_tuned_use_dynamic_rules": 1, "coll_tuned_dynamic_rules_filename": Path("mine").resolve()}
    elif where == "command line" and harness.openmpi_major() < 5:
        # There, any rule outranks a forced algorithm.
        own["coll_tuned_dynamic_rules_filename"] = "''"
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text("".join(f"{name} = {own[name]}\n" for name in own if where == "file"))
    setup = "".join(f"export OMPI_MCA_{name}={own[name]}\n" for name in own if where == "environment")
    flags = " ".join(f"--mca {name} {own[name]}" for name in own if where.startswith("command"))
    script = f"HOME=$PWD\n{setup}{load_command('env.sh', bundle)}"
    ran = observe(harness.HERE, script, 2, ["allreduce:2:4096"], flags=flags)
    assert list(ran.values()) == ["allreduce_intra_nonoverlapping"]


def test_a_job_keeps_its_rules_when_emit_writes_over_the_loaded_bundle():
    bundle = made_up.bundle("b", made_up.this_stack(), [("allreduce", "basic_linear", 2, 1, LARGE)])
    made_up.dataset("new", made_up.this_stack(), [("allreduce", "nonoverlapping", 2, 1, LARGE)])
    load = load_command("env.sh", bundle)
    overwrite = f"{load}; {harness.HATMPI} emit --data new --trust measured --out b >/dev/null"
    ran = [observe(harness.HERE, setup, 2, ["allreduce:2:4096"])["allreduce:2:4096"] for setup in (overwrite, load)]
    assert ran == ["allreduce_intra_basic_linear", "allreduce_intra_nonoverlapping"]


def test_the_model_knows_what_open_mpi_picks_by_itself():
    """A dataset without default rows is compared with the built-in choice, so only other algorithms win."""
    sizes = [16, 1024, 8192, 65536]
    cells = [(name, ranks, size) for name in made_up.IDS for ranks in (3, 4, 8) for size in sizes]
    ran = observe(harness.HERE, "", 8, [f"{name}:{ranks}:{size}" for name, ranks, size in cells])
    known = harness.run(harness.HELPERS / "builtin_symbol", *(f"{n}:{r}:{s}" for n, r, s in cells)).stdout.split()
    assert list(ran.values()) == known
