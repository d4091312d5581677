"""Launch-time settings on the real stack: the table's values, and how a bundle delivers them."""

import itertools
import json
import shlex
from pathlib import Path

import pytest
import yaml

import conformance
import harness
import made_up
from harness import hatmpi, rows_of
from test_in_force import LARGE, SMALL, load_command
from test_verify import SLOW_PAIRWISE

BRIEF = "format: 1\nthreshold: false\nthreshold_rounds: 1\nrepeats: 1\npoint_ms: 0.01\n"
WITH_UCC = {"OMPI_MCA_coll_ucc_enable": "1", "OMPI_MCA_coll_ucc_priority": "100"}


def candidates(machine, nodes, ranks_per_node):
    Path("machine").write_text(yaml.safe_dump({"format": 1, **machine}))
    lines = harness.run(harness.HELPERS / "table_candidates", "machine", nodes, ranks_per_node).stdout.splitlines()
    return {setting["label"]: setting for setting in map(json.loads, lines)}


def race_rows(label, machine, nodes, ranks_per_node):
    """A made-up traffic.csv, in which that setting halves every time."""
    setting = candidates(machine, nodes, ranks_per_node)[label]
    lines = ["nodes,ranks_per_node,settings,launch,traffic,bytes,first_nodes,time_us,control_us"]
    for launch in range(1, 7):
        name, time = (f"{setting['stage']}/{label}", 50) if launch % 2 else (setting["stage"], 100)
        rest = [f"{traffic},{size},{first},{time + launch / 100},1" for traffic, size, first in setting["points"]]
        lines += [f"{nodes},{ranks_per_node},{name},{launch},{fields}" for fields in rest]
    return "\n".join(lines) + "\n"


def bundle_with(label, machine, nodes=2, ranks_per_node=1, winners=()):
    data = made_up.dataset("d", machine, winners)
    (data / "traffic.csv").write_text(race_rows(label, machine, nodes, ranks_per_node))
    hatmpi("emit", "--data", data, "--trust", "measured", "--level", "fast", "--out", "b")
    return Path("b").resolve()


def values_on_ranks(site, setup, variable, ranks_per_node=1):
    hosts = ",".join(f"{host}:{ranks_per_node}" for host in site.hosts)
    return site.run("bash", "-c", f"{setup}\nmpirun --host {hosts} --bind-to none printenv {variable}").stdout.split()


@pytest.mark.mpi
def test_probe_finds_the_sites_variables_and_what_undoes_them():
    Path("home").mkdir()
    Path("home/ucx.conf").write_text("UCX_TCP_TX_SEG_SIZE=1024\n")
    env = {"UCX_BCOPY_THRESH": "7", "UCX_LOG_LEVEL": "error", "HOME": Path("home").resolve()}
    machine = harness.hatmpi_json("probe", env={**env, "OMPI_MCA_coll_libnbc_ibcast_algorithm": "3"})
    found = {entry["variable"]: entry for entry in machine["site_settings"]}
    assert found["UCX_TCP_TX_SEG_SIZE"]["undone_by"] == [{"variable": "UCX_TCP_TX_SEG_SIZE", "value": "8K"}]
    assert found["UCX_BCOPY_THRESH"]["undone_by"][0]["value"] in ("0", "auto") and "UCX_LOG_LEVEL" not in found
    touched = {*found, *(one["variable"] for entry in found.values() for one in entry.get("undone_by", []))}
    assert [name for name in touched if "UCX_" in name and not name.endswith(("BCOPY_THRESH", "TX_SEG_SIZE"))] == []
    assert found["OMPI_MCA_coll_libnbc_ibcast_algorithm"]["value"] == "3"


@pytest.mark.mpi
def test_the_libraries_know_every_variable_and_value_in_the_table():
    machine = made_up.this_stack()
    machine = {**machine, "fabric": {"kind": "roce"}, "stack": {**machine["stack"], "net_devices": "a,b,c"}}
    pairs = {pair for setting in candidates(machine, 2, 2).values() for pair in setting["variables"].items()}
    parameters = harness.run("ompi_info", "--parsable", "--all").stdout
    assert len(pairs) > 20
    for name, value in pairs:
        if name.startswith("UCX_"):
            said = harness.run("ucx_info", "-c", env={name: value})
            assert f"\n{name}=" in said.stdout and "Invalid" not in said.stdout + said.stderr, name
        elif name.startswith("UCC_"):
            algorithms = harness.run("ucc_info", "-A").stdout.split()
            assert f"\n{name}=" in harness.run("ucc_info", "-ca").stdout and value.split("@")[1] in algorithms, value
        else:
            lines = [line for line in parameters.splitlines() if f":param:{name.removeprefix('OMPI_MCA_')}:" in line]
            named = [line.split(":")[-1] for line in lines if ":enumerator:" in line]
            assert lines and (value.isdigit() or value in named or name.endswith("_cts")), name


@pytest.mark.mpi
@pytest.mark.parametrize("transports", ["sm,self", "posix,self"], ids=["usual", "as in a container"])
def test_no_value_for_ucx_makes_the_receiver_buffer_a_large_message(transports):
    machine = made_up.this_stack()
    machine = {**machine, "fabric": {"kind": "roce"}, "stack": {**machine["stack"], "pml": "ucx"}}
    settings = [one for one in candidates(machine, 2, 1).values() if one["stage"] == "protocol"]
    assert len(settings) > 3
    for setting in settings:
        job = ("mpirun", "-n", 2, harness.HELPERS / "which_algorithm", "isend:4000000", "strided:4000000")
        seen = harness.WITH_UCX.run(*job, env={**setting["variables"], "UCX_TLS": transports}).stdout
        assert seen.count(" rendezvous") == 2, setting["label"]


@pytest.mark.mpi
def test_every_value_for_a_collective_gets_the_legal_calls_right(two_nodes):
    with conformance.Job(harness.HERE, 2) as job:
        shifted = {}
        for call in ("allreduce", "reduce", "ireduce"):
            job.first_failure(call, 2, 0)
            shifted[call] = [index for index, name in job.announced if "type_shifted" in name]
    # Whatever is set, han and libnbc damage memory with a shifted datatype here.
    cases = [(3, 12, {**shifted, "allreduce": ()}), (4, 70000, shifted)]
    table = candidates(made_up.this_stack(), 2, 2).values()
    settings = [one for one in table if one["stage"] in ("collectives", "ucc")]
    wrong = []
    for setting in settings:
        setup = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in setting["variables"].items())
        setup += "export OMPI_MCA_mca_base_env_list=" + shlex.quote(";".join(setting["variables"]))
        calls = {point[0] for point in setting["points"]} - {"job_start", "new_communicator"}
        with conformance.Job(two_nodes, 4, setup) as job:
            for call, (ranks, size, skipped) in itertools.product(calls, cases):
                # han's Bcast in several segments hangs on mixed datatypes.
                size = size if "reduce" in call else min(size, 4000)
                failures = job.failures(call, ranks, size, skipped.get(call, ()))
                wrong += [(setting["label"], call, *failure) for failure in failures]
    assert len(settings) > 8 and wrong == []


@pytest.mark.mpi
@pytest.mark.parametrize("how", ["env.sh", "lmod"])
def test_a_setting_replaces_the_sites_value_on_every_node_but_not_the_users(two_nodes, how):
    bundle = bundle_with("ucx_zcopy_thresh=auto", made_up.this_stack({**harness.UCX_PML, "UCX_ZCOPY_THRESH": "1"}))
    entry = made_up.manifest(bundle)["settings"][0]
    assert {"variable": "UCX_ZCOPY_THRESH", "value": "auto", "origin": "measured", "speedup": 2}.items() < entry.items()
    load = load_command(how, bundle)
    for setup, value in [
        (f"export UCX_ZCOPY_THRESH=1\n{load}", "auto"),
        (f"export UCX_ZCOPY_THRESH=5000\n{load}", "5000"),
    ]:
        assert values_on_ranks(two_nodes, setup, "UCX_ZCOPY_THRESH") == [value] * 2
    # Over ssh, Open MPI 4.1 has no way to forward a later value that does not clash with the user's own flags.
    later = values_on_ranks(two_nodes, f"{load}\nexport UCX_ZCOPY_THRESH=6000", "UCX_ZCOPY_THRESH")
    assert sorted(later) == ["6000", "6000" if harness.openmpi_major() >= 5 else "auto"]
    unload = f". {bundle}/unload.sh" if how == "env.sh" else "module unload hatmpi"
    assert made_up.environment_after(f"export UCX_ZCOPY_THRESH=1\n{load}\n{unload}")["UCX_ZCOPY_THRESH"] == "1"


def test_rc_is_set_only_for_a_job_that_is_known_to_be_no_larger_than_those_measured(login):
    machine = made_up.this_stack()
    bundle = bundle_with("ucx_tls=rc_sm_self", {**machine, "stack": {**machine["stack"], "transports": ["rc_verbs"]}})
    script = f'. {bundle}/env.sh; echo "[$UCX_TLS]"'
    for words, value in [
        ("salloc -N 2 -n 2", "rc,sm,self"),
        ("salloc -N 2 -n 4", ""),
        ("env", ""),
        ("env HATMPI_RANKS=2", "rc,sm,self"),
        ("env HATMPI_RANKS=2 UCX_TLS=ud", "ud"),
    ]:
        assert login.run(*words.split(), "bash", "-c", script).stdout == f"[{value}]\n"
    assert "UCX_TLS" not in (bundle / "ucx.conf").read_text() + str(made_up.variables(bundle, "safe"))


@pytest.mark.mpi
def test_verify_proves_a_setting_in_force_or_says_that_it_is_not():
    bundle_with("pml=ucx", made_up.this_stack({}), 1, 2)
    flags = ("b", "--max-bytes", 64, "--pairs", 2)
    faults = harness.hatmpi_json("verify", *flags, env={"OMPI_MCA_pml": "ob1"}, status=3)["faults"]
    assert "pml=ucx is not in force" in faults[0]
    verdict = harness.hatmpi_json("verify", *flags, env=SLOW_PAIRWISE, status=None)
    assert verdict["faults"] == [] and any("pml=ucx" in check["subject"] for check in verdict["checks"])


@pytest.mark.mpi
def test_stack_tries_ucx_where_the_site_does_not_use_it():
    Path("plan").write_text(BRIEF)
    flags = ("--stack", "--collectives", "iallreduce,iexscan", "--ranks-per-node", 2)
    hatmpi("bench", "--out", "d", "--plan", "plan", *flags)
    timed = {row["settings"] for row in rows_of("d/traffic.csv") if row["time_us"] != "failed"}
    assert {"transport/pml=ucx", "collectives/coll_libnbc_iexscan_algorithm=recursive_doubling"} <= timed
    assert not any("ibcast" in label for label in timed)


@pytest.mark.mpi
@pytest.mark.parametrize("env, stage", [(WITH_UCC, "collectives"), ({}, "ucc")])
def test_uccs_own_algorithms_are_raced_whether_the_site_has_it_on_or_off(env, stage):
    Path("plan").write_text(BRIEF + "ranks: [2]\nmax_bytes: 4\n")
    flags = ("--plan", "plan", "--settings", "--collectives", "allreduce", "--ranks-per-node", 2)
    harness.WITH_UCX.hatmpi("bench", "--out", "d", *flags, env=env)
    rows = [row for row in rows_of("d/traffic.csv") if row["settings"].startswith(f"{stage}/ucc_allreduce")]
    assert bool(rows) == ("ucc_collectives" in made_up.this_stack()["stack"])
    assert all(row["time_us"] != "failed" for row in rows)


@pytest.mark.mpi
@pytest.mark.parametrize("winner, sizes, is_set", [("ucc", LARGE, True), ("ucc", SMALL, False), ("ring", LARGE, False)])
def test_an_algorithm_for_ucc_is_written_only_with_a_rule_that_reaches_it(winner, sizes, is_set):
    machine = made_up.this_stack()
    machine = {**machine, "stack": {**machine["stack"], "ucc_collectives": ["allreduce"]}}
    winners = [("allreduce", winner, 2, 1, sizes)]
    bundle = bundle_with("ucc_allreduce=allreduce_host_4k_inf__dbt", machine, 1, 2, winners)
    loaded = made_up.environment_after(load_command("env.sh", bundle))
    assert loaded.get("UCC_TL_UCP_TUNE") == ("allreduce:host:4k-inf:@dbt" if is_set else None)
    assert ("OMPI_MCA_coll_ucc_enable" in loaded) == (winner == "ucc")
    if is_set and "ucc_collectives" in made_up.this_stack()["stack"]:
        verdict = harness.WITH_UCX.hatmpi("verify", "b", "--json", "--pairs", 2, "--max-bytes", "16K", status=None)
        assert json.loads(verdict.stdout)["faults"] == []


@pytest.mark.mpi
def test_the_other_collectives_are_measured_at_sizes_that_one_rule_needs():
    Path("plan").write_text(BRIEF + "ranks: [3]\nmax_bytes: 16\n")
    names = "alltoallv,allgatherv,gather,scatter,reduce_scatter_block"
    hatmpi("bench", "--out", "d", "--plan", "plan", "--collectives", names, "--exhaustive", "--ranks-per-node", 3)
    largest = {(row["collective"], row["algorithm"]): int(row["bytes"]) for row in rows_of("d/measurements.csv")}
    assert largest["alltoallv", "pairwise"] == largest["allgatherv", "ring"] == 65536
    assert largest["gather", "linear_sync"] == largest["scatter", "linear_nb"] == 65536
    assert largest["reduce_scatter_block", "basic_linear"] == 16 and not Path("d/failures.csv").exists()
