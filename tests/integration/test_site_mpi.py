"""The MPIs that sites have: older releases, builds that cannot be traced, and settings of their own."""

import os
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, rows_of
from test_in_force import LARGE, load_command, observe

pytestmark = pytest.mark.mpi

TINY = "format: 1\nthreshold: false\nmin_bytes: 64\nmax_bytes: 64\nrepeats: 2\npoint_ms: 0.1\nranks: [4]\n"


def bench_allreduce(two_nodes, *flags, **options):
    Path("plan").write_text(TINY)
    layout = ("--hostfile", two_nodes.hostfile, "--ranks-per-node", 2)
    what = ("--plan", "plan", "--collectives", "allreduce", "--exhaustive")
    done = two_nodes.hatmpi("bench", "--out", "d", *layout, *what, *flags, **options)
    return done, {row["algorithm"]: row["component"] for row in rows_of("d/measurements.csv")}


@pytest.mark.long
@pytest.mark.parametrize("index, release", [(0, "5.0.3"), (1, "4.1.")])
def test_older_releases_are_measured_and_verified_between_nodes(two_nodes, index, release):
    folders = os.environ.get("HATMPI_OLDER_RELEASES") or pytest.skip("needs older releases; use scripts/test --long")
    path = f"{folders.split(':')[index]}:{os.environ['PATH']}"
    env = {**two_nodes.env, "PATH": path, "OMPI_CXX": "g++", "HATMPI_WORKERS": Path("workers").resolve()}
    site = harness.Site(two_nodes.prefix, env, two_nodes.hosts, two_nodes.hostfile)
    site.hatmpi("build-worker")
    _, served = bench_allreduce(site)
    assert served["recursive_doubling"] == served["ring"] == "tuned"
    assert served["default"] == ("han" if release == "5.0.3" else "tuned")
    machine = site.json("probe")
    assert machine["stack"]["openmpi"].startswith(release)
    made_up.bundle("b", machine, [("allreduce", "basic_linear", 4, 2, LARGE)], {"intra": 65536, "inter": 65536})
    verdict = site.json("verify", "b", "--hostfile", site.hostfile, "--ranks-per-node", 2, "--pairs", 2, status=None)
    assert verdict["faults"] == [] and len(verdict["checks"]) > 2


def test_a_libmpi_that_cannot_be_traced_is_still_measured(two_nodes):
    # Under other names, the worker's tracing functions no longer displace libmpi's.
    worker = Path("worker").resolve()
    program = (harness.BUILD / "libexec/hatmpi/hatmpi-worker").read_bytes()
    worker.write_bytes(program.replace(b"ompi_coll_base_", b"xmpi_coll_base_"))
    worker.chmod(0o755)
    done, served = bench_allreduce(two_nodes, "--worker", worker)
    assert served["recursive_doubling"] == served["ring"] == "tuned"
    assert "does not show which algorithm runs" in done.stderr


def test_an_unsupported_release_is_refused_before_anything_is_measured():
    env = harness.stand_in("ompi_info", "echo 'ompi:version:full:4.0.7'; echo 'Open MPI v4.0.7'")
    errors = hatmpi("tune", "--out", "b", "--ranks-per-node", 2, env=env, status=2).stderr
    assert "4.0.7 is older than the oldest" in errors and not Path("b.dataset").exists()


def test_the_sites_han_rules_survive_beside_ours(two_nodes):
    level = "global_communicator" if harness.openmpi_major() >= 5 else "2"
    Path("han").write_text(f"1\nbcast\n1\n{level}\n1\n1\n1\n0 tuned\n")
    planted = {
        **two_nodes.env,
        "OMPI_MCA_coll_han_priority": "35",
        "OMPI_MCA_coll_han_use_dynamic_file_rules": "1",
        "OMPI_MCA_coll_han_dynamic_rules_filename": str(Path("han").resolve()),
    }
    site = harness.Site(two_nodes.prefix, planted, two_nodes.hosts)
    winners = [("allreduce", "basic_linear", 4, 2, LARGE), ("reduce", "linear", 4, 2, LARGE)]
    bundle = made_up.bundle("b", made_up.this_stack(planted), winners)
    calls = ["allreduce:4:4096", "allreduce:4:64", "reduce:4:4096", "bcast:4:64"]
    ran = observe(site, load_command("env.sh", bundle), 4, calls)
    assert ran["reduce:4:4096"] == "reduce_intra_basic_linear" and ran["bcast:4:64"].startswith("bcast_intra_")
    # Open MPI 4.1 crashes when han hands over an Allreduce.
    assert ran["allreduce:4:4096"] == ("allreduce_intra_basic_linear" if harness.openmpi_major() >= 5 else "")
    assert ran["allreduce:4:64"] == ""


def test_the_sites_request_limit_is_part_of_the_default_and_not_of_our_rules():
    planted = {"OMPI_MCA_coll_tuned_alltoall_algorithm_max_requests": "8"}
    machine = made_up.this_stack(planted)
    assert machine["stack"]["alltoall_max_requests"] == 8
    machine = {**machine, "stack": {**machine["stack"], "openmpi": "4.1.8"}}
    bundle = made_up.bundle("b", machine, [("alltoall", "linear_sync", 4, 1, LARGE)])
    assert made_up.classic_rules(bundle)[made_up.IDS["alltoall"]][4][4 * 4096] == (4, 0, 0, 0)


def test_a_threshold_that_the_site_outranks_is_not_set():
    machine = made_up.this_stack({**harness.UCX_PML, "MPI_UCX_RNDV_THRESH": "4096"})
    thresholds = made_up.manifest(made_up.bundle("b", machine, crossovers={"inter": 65536}))["thresholds"]
    assert not thresholds["set"] and "MPI_UCX_RNDV_THRESH" in str(thresholds)


def test_a_bundle_does_not_load_where_no_mpi_is():
    bundle = made_up.bundle("b", made_up.this_stack(), [("alltoall", "linear", 2, 1, LARGE)])
    env = harness.stand_in("ompi_info", "exit 127")
    done = harness.run("bash", "-c", f'. {bundle}/env.sh; echo "[$HATMPI_BUNDLE]"', env=env)
    assert done.stdout == "[]\n" and "load the MPI module first" in done.stderr


def test_on_gpu_nodes_the_rules_are_said_to_be_for_host_buffers():
    machine = {**made_up.this_stack(), "gpu": {"count": 4}}
    bundle = made_up.bundle("b", machine, [("alltoall", "linear", 2, 1, LARGE)])
    assert "host buffers only" in str(made_up.manifest(bundle)["notes"])


def test_rules_that_the_site_installed_from_a_bundle_are_not_its_default():
    rules = made_up.variables(made_up.bundle("b", made_up.this_stack(), [("allreduce", "basic_linear", 2, 1, LARGE)]))
    machine = harness.hatmpi_json("probe", env=rules)
    assert "site_rules" not in machine and "coll_tuned" not in str(machine.get("site_settings"))


def test_another_ucx_on_the_path_is_not_taken_for_open_mpis(other_mpi):
    Path("bin").mkdir()
    Path("bin/ucx_info").symlink_to(other_mpi / "ucx_info")
    env = {**harness.UCX_PML, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    assert harness.hatmpi_json("probe", env=env)["stack"] == made_up.this_stack()["stack"]
    other = harness.run("bin/ucx_info", "-v").stdout.split()
    version = next(word for word in other if word.startswith("1."))
    made_up.bundle("ours", made_up.this_stack(), crossovers={"intra": 65536})
    made_up.bundle("theirs", made_up.this_stack(), crossovers={"intra": 65536}, flags=["--ucx", version])
    loads = ["HATMPI_BUNDLE" in made_up.environment_after(f". {name}/env.sh", env=env) for name in ("ours", "theirs")]
    assert loads == [True, False]
