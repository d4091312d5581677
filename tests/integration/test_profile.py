"""hatmpi profile on real MPI programs."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import HELPERS, HERE, SOURCE, WITH_UCX, openmpi_major, run, stand_in

TRAFFIC = HELPERS / "traffic"


def mpirun(ranks):
    return ["mpirun", "-n", ranks, "--oversubscribe", "--bind-to", "none"]


def profile(*command, site=HERE, env=None):
    done = site.hatmpi("profile", "--out", "profile.yaml", "--json", "--", *command, env=env)
    return {**json.loads(done.stdout), "printed": done.stderr}


def sums(rows, *keys):
    return {tuple(row[key] for key in keys): (row["calls"], row["bytes"]) for row in rows if row["calls"]}


def by_function(findings):
    named = {re.match(r"(?:.*?::)?(\w+)", finding["call_sites"][0]).group(1): finding for finding in findings}
    assert len(named) == len(findings)
    return named


def verdicts(findings):
    return {name: (found["pattern"], found["route"], found["certainty"])
            for name, found in by_function(findings).items()}


PATTERNS = {
    "alltoall": ("alltoall", "direct", "confirmed"),
    "alltoall_ordered": ("alltoall", "direct", "confirmed"),
    "alltoall_ring": ("alltoall", "ring", "confirmed"),
    "allgather": ("allgather", "direct", "confirmed"),
    "allgather_ring": ("allgather", "ring", "confirmed"),
    "allgather_ring_copying": ("allgather", "ring", "confirmed"),
    "allgather_ring_replacing": ("allgather", "ring", "confirmed"),
    # A rank's own block is sent again only as a part of larger messages, which no hash covers.
    "allgather_tree": ("allgather", "tree", "candidate"),
    "bcast": ("bcast", "direct", "confirmed"),
    "bcast_ring": ("bcast", "ring", "confirmed"),
    "bcast_tree": ("bcast", "tree", "confirmed"),
    "scatter": ("scatter", "direct", "confirmed"),
    "scatter_ring": ("scatter", "ring", "confirmed"),
    "scatter_tree": ("scatter", "tree", "confirmed"),
    "gather": ("gather", "direct", "confirmed"),
    "gather_ring": ("gather", "ring", "confirmed"),
    "gather_tree": ("gather", "tree", "confirmed"),
}
INNOCENT = ["halo", "halo_of_constants", "halo_with_corners", "running_sum", "random_pairs"]


@pytest.mark.mpi
@pytest.mark.parametrize("calls,teams,shape", [(100, 1, "world"), (1, 1, "world"), (5, 2, "column")])
def test_finds_each_pattern_among_other_traffic(calls, teams, shape):
    words = [f"{name}:{calls}:50:{teams}" for name in PATTERNS] + [f"{name}:40:50" for name in INNOCENT]
    findings = profile(*mpirun(8), TRAFFIC, *words)["findings"]
    assert verdicts(findings) == PATTERNS
    for name, found in by_function(findings).items():
        assert (found["ranks"], found["shape"], found["bytes"]) == (8 // teams, shape, 200), name
        assert found["calls"] == calls * teams, name
        assert found["replacement"] == "MPI_" + found["pattern"].capitalize()
        assert 0 <= found["estimated_saving_seconds"] < found["seconds"]
    assert by_function(findings)["bcast"]["estimated_saving_seconds"] > 0
    assert by_function(findings)["bcast_tree"]["estimated_saving_seconds"] == 0
    path, line = by_function(findings)["gather"]["call_sites"][0].split(" at ")[1].split(":")
    assert "SEND(t.own(0), 1, 0)" in Path(path).read_text().splitlines()[int(line) - 1]
    assert "pattern: alltoall\n" in Path("profile.yaml").read_text()


@pytest.mark.mpi
@pytest.mark.parametrize("ranks", [3, 4, 6])
def test_halos_and_random_traffic_raise_nothing(ranks):
    names = [name for name in INNOCENT if ranks % 2 == 0 or name != "halo_with_corners"]
    result = profile(*mpirun(ranks), TRAFFIC, *[f"{name}:150:50" for name in names])
    assert sum(row["calls"] for row in result["point_to_point"]) > 600 * ranks
    assert result["findings"] == []


@pytest.mark.mpi
def test_data_that_cannot_be_compared_gives_a_candidate():
    findings = profile(*mpirun(4), TRAFFIC, "bcast_zeros:3:50", "bcast_ring:2:300000")["findings"]
    assert verdicts(findings) == {"bcast": ("bcast", "direct", "candidate"),
                                  "bcast_ring": ("bcast", "ring", "candidate")}


@pytest.mark.mpi
def test_counts_calls_and_bytes_by_size_and_shape():
    result = profile(*mpirun(6), TRAFFIC, "collectives:7:25", "collectives:2:1", "subsets:3:10", "persistent_ring:5:8")
    assert (result["ranks"], result["nodes"], result["non_commutative"]) == (6, 1, False)
    assert sums(result["collectives"], "collective", "shape", "ranks", "min_bytes", "max_bytes") == {
        **{(name, "world", 6, 64, 127): (7, 700) for name in ("allreduce", "alltoall", "gather")},
        **{(name, "world", 6, 4, 7): (2, 8) for name in ("allreduce", "alltoall", "gather")},
        ("reduce_scatter", "world", 6, 512, 1023): (7, 4200),
        ("reduce_scatter", "world", 6, 16, 31): (2, 48),
        ("bcast", "row", 2, 32, 63): (9, 360),
        ("bcast", "column", 3, 32, 63): (6, 240),
        ("bcast", "irregular", 5, 32, 63): (3, 120),
    }
    assert sums(result["nonblocking_collectives"], "collective", "min_bytes") == {
        ("bcast", 64): (7, 700), ("bcast", 4): (2, 8)}
    assert sums(result["point_to_point"], "path", "send", "min_bytes") == {("intra", "nonblocking", 32): (30, 960)}


@pytest.mark.mpi
def test_waiting_is_booked_to_what_was_waited_for():
    result = profile(*mpirun(2), TRAFFIC, "late_rank:1:25", "non_commutative")
    seconds = {row["collective"]: row["seconds"] for row in result["collectives"]}
    polled = max((row for row in result["point_to_point"]), key=lambda row: row["seconds"])
    # The receive is nonblocking, and the send that it waits for is not.
    assert [(row["send"], row["min_bytes"], row["calls"]) for row in result["point_to_point"]] == [("blocking", 64, 1)]
    assert 0 < seconds["barrier"] + polled["seconds"] <= result["mpi_seconds"] < result["wall_seconds"]
    assert result["non_commutative"]


@pytest.mark.mpi
@pytest.mark.parametrize("site, pml", [(HERE, "ob1"), (WITH_UCX, "ucx")])
def test_rows_say_whether_tuning_reaches_them(site, pml):
    result = profile(*mpirun(2), TRAFFIC, "halo:1:4096", "halo:1:4", "collectives", site=site)
    reachable = {row["min_bytes"] for row in result["point_to_point"] if row["reachable"]}
    assert (result["pml"], reachable) == (pml, {16384} if pml == "ucx" else set())
    rows = [row for key in ("collectives", "nonblocking_collectives", "point_to_point") for row in result[key]]
    assert result["reachable_seconds"] == pytest.approx(sum(row["seconds"] for row in rows if row["reachable"]), 1e-4)


@pytest.mark.mpi
def test_neighbour_collectives_and_one_sided_calls_get_rows():
    result = profile(*mpirun(3), TRAFFIC, "neighbours_and_window:2:5")
    each_round = {"neighbor_allgather": 3, "ineighbor_alltoall": 3, "put": 3, "win_fence": 6}
    calls = {row["call"]: row["calls"] for row in result["other_calls"]}
    assert {call: calls[call] / 2 for call in each_round} == each_round and result["reachable_seconds"] == 0


def not_met(result):
    return {name: met for name, met in result["assumptions"].items() if met != "yes"}


@pytest.mark.mpi
def test_an_ordinary_program_meets_every_assumption():
    words = ["collectives", "send_first:1:2047", "halo:1:65536", "buffered_send_first:1:4096", "alltoall:1:4096"]
    result = profile(*mpirun(2), TRAFFIC, *words, site=WITH_UCX)
    assert result["assumptions"] == dict.fromkeys(["commutative", "valid_types", "no_buffering", "own_stack"], "yes")
    assert f"v{result['openmpi']}\n" in run("ompi_info", "--version").stdout
    assert result["ucx"] in run("ucx_info", "-v").stdout.splitlines()[0]


@pytest.mark.mpi
@pytest.mark.parametrize("kind,assumption,sentence", [
    ("non_commutative", "commutative", "non-commutative operation"),
    ("shifted_reduction", "commutative", "lower bound is not 0"),
    *[(f"null_type_{call}", "valid_types", "passed a null pointer")
      for call in ("scatter", "gather", "alltoall", "allgatherv")],
    ("send_first:1:2048", "no_buffering", "before receiving"),
])
def test_says_which_assumption_a_program_breaks(kind, assumption, sentence):
    done = WITH_UCX.hatmpi("profile", "--", *mpirun(2), TRAFFIC, kind)
    assert re.findall(r"^  (\w+) +(?:no|unknown) ", done.stdout, re.MULTILINE) == [assumption]
    assert re.search(f"{assumption} +no .*{sentence}", done.stdout)


# A ping-pong, Sendrecv, and receives that are posted in time in three other ways.
SAFE_SENDS = [f"{name}:3:4096" for name in
              ("alltoall_ordered", "halo", "allgather_ring_replacing", "receive_first", "persistent_receive_first",
               "matched_relay")]


@pytest.mark.mpi
@pytest.mark.parametrize("words,env,met", [
    (SAFE_SENDS, {}, "unknown"),
    (SAFE_SENDS, {"UCX_RNDV_THRESH": "8192"}, "yes"),
    (SAFE_SENDS, {"UCX_RNDV_SEND_NBR_THRESH": "16k"}, "yes"),
    (SAFE_SENDS, {"UCX_RNDV_THRESH": "16385"}, "unknown"),
    (SAFE_SENDS, {"UCX_RNDV_THRESH": "8192", "MPI_UCX_RNDV_THRESH": "inf"}, "unknown"),
    (SAFE_SENDS, {"UCX_RNDV_THRESH": "8192", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}, "unknown"),
    (["alltoall_ordered:3:4096", "halo:3:4096", "send_first:1:4096"], {}, "no"),
])
def test_only_a_cycle_or_a_rendezvous_settles_whether_buffering_is_needed(words, env, met):
    assert profile(*mpirun(3), TRAFFIC, *words, site=WITH_UCX, env=env)["assumptions"]["no_buffering"] == met


@pytest.mark.mpi
@pytest.mark.parametrize("script,expected", [
    ("echo Open MPI v3.1.6", {"own_stack": "no"}),
    ("exit 1", {"own_stack": "unknown"}),
])
def test_compares_the_loaded_open_mpi_with_the_path(script, expected):
    assert not_met(profile(*mpirun(1), TRAFFIC, "collectives", env=stand_in("ompi_info", script))) == expected


@pytest.mark.mpi
def test_compares_the_loaded_ucx_with_the_path():
    # Without an Open MPI to follow to its UCX, the ucx_info on the PATH counts.
    stand_in("ompi_info", f"echo {run('ompi_info', '--version').stdout.splitlines()[0]}")
    env = stand_in("ucx_info", "echo '# Version 1.9.0'")
    assert not_met(profile(*mpirun(1), TRAFFIC, "collectives", site=WITH_UCX, env=env)) == {"own_stack": "no"}


@pytest.mark.mpi
def test_threads_lose_no_calls():
    result = profile(*mpirun(2), TRAFFIC, "threads:10:4")
    assert sums(result["point_to_point"], "send") == {("blocking",): (160_000, 2_560_000)}
    assert result["mpi_seconds"] <= result["wall_seconds"]


@pytest.mark.mpi
def test_memory_does_not_grow_with_the_run():
    words = ["bcast:2000:1", "print_memory", "bcast:300000:1", "print_memory"]
    before, after = map(int, re.findall(r"peak_kib=(\d+)", profile(*mpirun(2), TRAFFIC, *words)["printed"]))
    assert after - before < 1024


@pytest.mark.mpi
@pytest.mark.parametrize("arguments,env", [
    (["-x", "OWN_VARIABLE", "-x", "LD_PRELOAD=libm.so.6"], {}),
    ([], {"OMPI_MCA_mca_base_env_list": "OWN_VARIABLE"}),
])
def test_reaches_remote_ranks_beside_the_users_own_forwarding(two_nodes, arguments, env):
    hosts = ",".join(f"{host}:2" for host in two_nodes.hosts)
    # mpirun finds a bare name in the working directory.
    os.symlink(TRAFFIC, "application")
    result = profile(*mpirun(4), "--host", hosts, *arguments, "application", "subsets:1:10", "alltoall:2:10",
                     "print_variable", site=two_nodes, env={**env, "OWN_VARIABLE": "kept"})
    assert result["printed"].count("own=kept") == 4
    assert sums(result["collectives"], "shape", "ranks", "nodes") == {
        ("node", 2, 1): (2, 80), ("one_per_node", 2, 2): (2, 80), ("irregular", 3, 2): (1, 40)}
    assert sums(result["point_to_point"], "path") == {("intra",): (16, 640), ("inter",): (16, 640)}
    assert [found["pattern"] for found in result["findings"]] == ["alltoall"]


def test_reaches_remote_ranks_under_srun(login):
    result = profile("srun", "--nodes=2", "--ntasks=4", "--mpi=pmix", TRAFFIC, "subsets:1:10", site=login)
    assert sums(result["collectives"], "shape") == {("node",): (2, 80), ("one_per_node",): (2, 80),
                                                    ("irregular",): (1, 40)}


def test_prefers_a_library_built_for_the_loaded_open_mpi():
    env = {"HATMPI_WORKERS": "built"}
    library = HERE.json("build-worker", env=env)["preload_library"]
    result = profile(*mpirun(1), "sh", "-c", 'echo "$LD_PRELOAD"; exec "$@"', "-", TRAFFIC, "collectives", env=env)
    assert library in result["printed"] and len(result["collectives"]) == 4


@pytest.mark.parametrize("binding", ["USE_MPIF_H", "USE_MPI", "USE_F08"])
def test_fortran(binding):
    if not shutil.which("gfortran") or openmpi_major() != 4:
        pytest.skip("needs gfortran and an Open MPI that was built with it")
    source = SOURCE / "tests" / "helpers" / "traffic.F90"
    run("mpifort", "-g", "-w", "-fallow-argument-mismatch", f"-D{binding}", source, "-o", "traffic")
    result = profile(*mpirun(4), "./traffic")
    assert "sum=60004" in result["printed"]
    assert sums(result["collectives"], "collective") == {("allreduce",): (1, 200)}
    assert sums(result["point_to_point"], "send") == {("nonblocking",): (12, 2400)}
    (found,) = result["findings"]
    (site,) = found["call_sites"]
    assert found["pattern"] == "alltoall"
    assert "MPI_Isend" in source.read_text().splitlines()[int(site.split(":")[-1]) - 1]


@pytest.mark.mpi
def test_a_job_that_aborts_leaves_the_earlier_profile():
    Path("profile.yaml").write_text("earlier")
    done = HERE.hatmpi("profile", "--", *mpirun(2), TRAFFIC, "abort_job", status=1)
    assert "status 7 before MPI_Finalize" in done.stderr
    assert os.listdir() == ["profile.yaml"] and Path("profile.yaml").read_text() == "earlier"


def test_arguments_reach_the_command_unchanged():
    words = ["[a,b]", "", "--out", "--", "-v", "a b", "--help", "++", "probe"]
    done = HERE.hatmpi("profile", "--", "printf", "<%s>", *words, status=1)
    assert done.stdout == "".join(f"<{word}>" for word in words)
    assert "nothing was recorded" in done.stderr


@pytest.mark.parametrize("words,message", [
    (["touch", "ran"], "expected: hatmpi profile"),
    (["--", "no-such-launcher"], "no such program"),
    (["--out", "missing/profile.yaml", "--", "touch", "ran"], "a folder that you can write to"),
    (["--out", ".", "--", "touch", "ran"], "must name a file"),
])
def test_bad_usage_runs_nothing(words, message):
    done = HERE.hatmpi("profile", *words, status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert os.listdir() == []
