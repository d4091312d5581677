"""What emit writes for nodes that nobody has measured: cliffs, GPU nodes and Open MPI 6."""

import json
from pathlib import Path

import pytest
import yaml

import harness
import made_up
from harness import hatmpi, hatmpi_json

DENSE = {
    "cpu": {"cores": 192, "sockets": 2},
    "fabric": {"kind": "infiniband", "rate_gbps": 200, "ports": 1},
    "stack": {"openmpi": "4.1.6", "ucx": "1.15.0"},
}


def emit(*flags, stack=(), **facts):
    machine = {"format": 1, "name": "m", **DENSE, "stack": {**DENSE["stack"], **dict(stack)}, **facts}
    Path("m.yaml").write_text(yaml.safe_dump(machine))
    return hatmpi("emit", "--machine", "m.yaml", "--nodes", 100, "--out", "b", *flags).stdout


def counted():
    return {(name, block["min_ranks"], rule["from_bytes"]) for name, block, rule in made_up.changes("b")
            if rule["origin"] == "counted"}


@pytest.mark.parametrize("kind", ["infiniband", "roce", "omnipath"])
def test_the_safe_level_removes_the_cliffs_on_any_fabric_and_for_any_layout(kind):
    summary = emit(fabric={"kind": kind, "rate_gbps": 100})
    assert {("allreduce", 32, 128), ("allreduce", 16385, 32768), ("bcast", 128, 16384)} <= counted()
    assert summary.index("38400 steps") < summary.index("expected gain")
    layouts = made_up.manifest("b").get("layouts", [])
    assert all("counted" in str(layout["collectives"]["allreduce"][-1]) for layout in layouts)
    call = hatmpi_json("explain", "b", "--collective", "allreduce", "--ranks", 19200, "--bytes", "32K")
    assert call["changed"] and call["bundle"]["time_us"] < call["default"]["time_us"] / 50


def test_a_cliff_that_never_runs_gets_no_rule_and_the_summary_says_what_to_measure():
    summary = " ".join(emit("--openmpi", "5.0.7").split())
    assert max(ranks for _, ranks, _ in counted()) < 256 and not Path("b/coll_han.rules").exists()
    assert "because han serves these calls" in summary and "--measure-nodes 4" in summary
    summary = " ".join(emit(stack={"coll": ["hcoll", "tuned"]}).split())
    assert not counted() and "because hcoll outranks" in summary
    emit("--trust", "measured")
    assert not made_up.changes("b")


def test_an_isend_that_never_switches_gets_a_threshold_at_the_fast_level():
    assert "never switches MPI_Isend" in " ".join(emit("--ucx", "1.18.0").split())
    assert made_up.variables("b", "fast")["UCX_RNDV_THRESH"] == "intra:auto,inter:262144"
    assert "UCX_RNDV_THRESH" not in made_up.variables("b", "safe")
    for facts in ({"stack": {"ucx": "1.19.0"}}, {"stack": {"ucx": "1.18.0", "ucx_rndv_thresh": "inf"}},
                  {"stack": {"ucx": "1.18.0"}, "gpu": {"count": 4}}):
        emit(**facts)
        assert "UCX_RNDV_THRESH" not in made_up.variables("b", "fast")


@pytest.mark.parametrize("ucx, variables", [("1.16.0", {"UCX_RNDV_SEND_NBR_THRESH": "65536"}), ("1.15.0", {})])
def test_gpu_nodes_get_only_what_leaves_their_buffers_alone(ucx, variables):
    machine = {**DENSE, "stack": {"openmpi": "5.0.7", "ucx": ucx}}
    winners = [("alltoall", "modified_bruck", 8, 1, [64, 128, 256])]
    assert made_up.changes(made_up.bundle("cpu", machine, winners))
    gpu = made_up.bundle("gpu", {**machine, "gpu": {"count": 4}}, winners, {"inter": 65536})
    assert not made_up.changes(gpu) and made_up.variables(gpu) == variables


@pytest.mark.parametrize("transports, is_hans", [(["posix", "rc_mlx5"], False), (["xpmem", "rc_mlx5"], True)])
def test_han_takes_alltoall_of_open_mpi_6_only_with_xpmem(transports, is_hans):
    emit("--openmpi", "6.0.0", stack={"transports": transports, "coll": ["hcoll", "tuned"]})
    call = hatmpi_json("explain", "b", "--collective", "alltoall", "--ranks", 384, "--bytes", 8)
    assert (call["default"]["runs"] == "han") == is_hans and "hcoll" not in str(call)


def test_a_sites_rule_for_one_node_is_not_widened_to_all_jobs():
    blocks = [{"comm_rank_distribution": "single-node", "rules": [{"alg": 1}]}, {"rules": [{"alg": 3}]}]
    rules = {"rule_file_version": 3, "module": "tuned", "collectives": {"allreduce": blocks}}
    Path("site.json").write_text(json.dumps(rules))
    Path("dump").write_text("Open MPI: 6.0.0\nexport OMPI_MCA_coll_tuned_use_dynamic_rules=1\n"
                            "export OMPI_MCA_coll_tuned_dynamic_rules_filename=/etc/site.json\n")
    done = hatmpi("probe", "--from", "dump", "site.json")
    assert yaml.safe_load(done.stdout)["site_rules"].endswith("; 1; 0 3 0 0 0")
    assert "blocks for a single node" in done.stderr


def sends_of_rank_0(setup, ranks, collective, doubles, repeats=20):
    watched = "--mca pml ob1,monitoring --mca pml_monitoring_enable 2"
    watched += " --mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename sent"
    launch = f"mpirun -n {ranks} --oversubscribe --bind-to none {watched} {harness.HELPERS}/repeated_call"
    harness.run("bash", "-c", f"{setup}\n{launch} {collective} {doubles} {repeats}")
    rows = [line.split("\t") for line in Path("sent.0.prof").read_text().splitlines() if line.startswith("I")]
    return sum(int(row[4].split()[0]) for row in rows) // repeats


@pytest.mark.mpi
@pytest.mark.parametrize("ranks, collective, doubles", [
    (32, "allreduce", 16), pytest.param(128, "bcast", 2048, marks=pytest.mark.long),
])
def test_real_open_mpi_has_the_cliff_and_the_bundle_removes_it(ranks, collective, doubles):
    Path("m.yaml").write_text(yaml.safe_dump(made_up.this_stack({})))
    hatmpi("emit", "--machine", "m.yaml", "--nodes", 1, "--ranks-per-node", ranks, "--out", "b")
    assert sends_of_rank_0("", ranks, collective, doubles) >= ranks - 1
    assert 0 < sends_of_rank_0(". b/env.sh", ranks, collective, doubles) <= ranks / 4


@pytest.mark.mpi
def test_a_scattered_bcast_turns_linear_with_fewer_elements_than_ranks():
    forced = "export OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_bcast_algorithm=8"
    assert [sends_of_rank_0(forced, 16, "bcast", doubles) for doubles in (15, 16)] == [15, 8]
