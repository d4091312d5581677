"""All ranks of a job read the same rules, for the MPI that they run on, or the job fails at once and says why."""

import os
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi

RULES = "OMPI_MCA_coll_tuned_dynamic_rules_filename"
TRACED = f"env LD_PRELOAD={harness.HELPERS}/libalgorithm_trace.so {harness.HELPERS}/which_algorithm"


def bundle_with(algorithm, name="b", nodes=1, crossovers=None):
    shutil.rmtree(f"{name}.data", ignore_errors=True)
    return made_up.bundle(name, made_up.this_stack(), [("allreduce", algorithm, 2, nodes, [4096])], crossovers)


@pytest.mark.mpi
def test_a_node_that_cannot_see_the_bundle_stops_the_job(two_nodes):
    bundle = bundle_with("basic_linear", nodes=2)
    agent = Path("agent").resolve()
    agent.write_text(harness.AGENT.replace("exec sh -c", f"mount -t tmpfs none {bundle}; exec sh -c"))
    agent.chmod(0o755)
    script = f". b/env.sh; timeout 60 mpirun -n 2 --host {','.join(two_nodes.hosts)} {TRACED} allreduce:2:4096"
    done = two_nodes.run(
        "bash", "-c", script, status=None, env={"OMPI_MCA_plm_rsh_agent": agent, "PRTE_MCA_plm_ssh_agent": agent}
    )
    assert done.returncode not in (0, 124)
    assert "every-node-must-see-this-bundle" in done.stderr


@pytest.mark.parametrize("blind", [0, 1])
def test_under_srun_such_a_node_ends_the_step_and_is_named(slurm_cluster, two_nodes, blind):
    login, folder = slurm_cluster
    host = two_nodes.hosts[blind]
    bundle = bundle_with("basic_linear", nodes=2)
    in_node = ("nsenter", "--mount", "--target", (folder / f"slurmd-{host}.pid").read_text().strip())
    harness.run(*in_node, "mount", "-t", "tmpfs", "none", bundle)
    try:
        script = f". b/env.sh; timeout 60 srun -N 2 --mpi=pmix {TRACED} allreduce:2:4096"
        done = login.run("bash", "-c", script, status=None)
    finally:
        harness.run(*in_node, "umount", bundle)
    assert done.returncode not in (0, 124)
    assert f"hatmpi: error: {host} cannot read {bundle}/" in done.stderr


def test_under_srun_a_task_that_fails_for_its_own_reason_ends_no_other(login):
    bundle_with("basic_linear", nodes=2)
    # The second task goes on until the guard has looked at the first one's node.
    Path("task").write_text(
        """[ "$SLURM_PROCID" = 0 ] && exit 5
        until grep -q "^srun ended" calls; do sleep 0.1; done 2>/dev/null
        sleep 1; echo survived"""
    )
    Path("bin").mkdir()
    Path("bin/srun").write_text(f'#!/bin/sh\n/usr/bin/srun "$@"; echo srun ended >>{Path("calls").resolve()}\n')
    Path("bin/srun").chmod(0o755)
    script = ". b/env.sh; PATH=$PWD/bin:$PATH timeout 60 /usr/bin/srun -N 2 sh task"
    done = login.run("bash", "-c", script, status=5)
    assert done.stdout == "survived\n" and "hatmpi" not in done.stderr


@pytest.mark.mpi
def test_the_guard_starts_programs_as_mpirun_would():
    bundle_with("basic_linear")
    Path("elsewhere").mkdir()
    shutil.copy("/usr/bin/printenv", "here")
    shutil.copy("/usr/bin/printenv", "elsewhere/there")
    script = """set -e; . b/env.sh; mine() { :; }; export -f mine
        mpirun -n 1 here BASH_FUNC_mine%%
        env odd.name=' a  "b" $c ' mpirun -n 1 --path $PWD/elsewhere there odd.name"""
    assert harness.run("bash", "-c", script).stdout == '() {  :\n}\n a  "b" $c \n'


@pytest.mark.mpi
def test_a_job_keeps_its_rules_when_emit_writes_over_the_loaded_bundle():
    bundle_with("basic_linear")
    made_up.dataset("new", made_up.this_stack(), [("allreduce", "nonoverlapping", 2, 1, [4096])])
    ran = f"mpirun -n 2 --oversubscribe {TRACED} allreduce:2:4096"
    script = f"""set -e; . b/env.sh; {harness.HATMPI} emit --data new --trust measured --out b >/dev/null
        {ran}; . b/env.sh; {ran}"""
    lines = harness.run("bash", "-c", script).stdout.splitlines()
    assert [line.split("_intra_")[1].split(",")[0] for line in lines] == ["basic_linear", "nonoverlapping"]


def test_rules_that_the_site_installed_from_a_bundle_are_not_its_default():
    rules = made_up.environment_after(f". {bundle_with('basic_linear')}/env.sh")[RULES]
    assert "site_rules" not in harness.hatmpi_json(
        "probe", env={RULES: rules, "OMPI_MCA_coll_tuned_use_dynamic_rules": 1}
    )


def prolog_with(squeue):
    hatmpi("install", bundle_with("basic_linear"), "--prefix", "prefix")
    os.utime("prefix/history/made-up/000001", (0, 0), follow_symlinks=False)
    Path("prefix/partitions").write_text("compute made-up\n")
    Path("bin").mkdir()
    for name, body in (("squeue", squeue), ("scancel", 'echo "$@" >cancelled')):
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    env = {
        "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}",
        "SLURM_JOB_PARTITION": "compute",
        "SLURM_JOB_ID": 7,
        "SLURM_STEP_ID": 0,
    }
    return harness.run(Path("prefix/task-prolog.sh").resolve(), env=env, status=None)


def test_the_task_prolog_asks_squeue_again():
    done = prolog_with("[ -e asked ] || { touch asked; exit 1; }; echo 1000")
    assert done.returncode == 0 and f"export {RULES}=" in done.stdout


@pytest.mark.parametrize("squeue", ["exit 1", "echo N/A"])
def test_the_task_prolog_ends_the_step_when_squeue_fails(squeue):
    done = prolog_with(squeue)
    assert done.returncode == 1 and "squeue" in done.stdout and "7.0" in Path("cancelled").read_text()


def test_install_replaces_a_released_task_prolog_and_keeps_an_adapted_one():
    Path("prefix").mkdir()
    prolog = Path(shutil.copy(harness.SOURCE / "tests/fixtures/format-1/task-prolog.sh", "prefix"))
    hatmpi("install", bundle_with("basic_linear"), "--prefix", "prefix")
    assert prolog.read_text() == (harness.SOURCE / "contrib/task-prolog.sh").read_text() and os.access(prolog, os.X_OK)
    prolog.write_text("# mine\n")
    assert "changed by hand" in hatmpi("install", "b", "--prefix", "prefix").stderr and prolog.read_text() == "# mine\n"


@pytest.fixture
def other_mpi():
    return Path(os.environ.get("HATMPI_OTHER_MPI") or pytest.skip("needs a second MPI; set HATMPI_OTHER_MPI"))


@pytest.mark.mpi
def test_another_ucx_on_the_path_is_not_taken_for_open_mpis(other_mpi):
    Path("bin").mkdir()
    Path("bin/ucx_info").symlink_to(other_mpi / "ucx_info")
    env = {**harness.UCX_PML, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    assert harness.hatmpi_json("probe", env=env)["stack"] == made_up.this_stack()["stack"]
    other = harness.run("bin/ucx_info", "-v").stdout.split()
    version = next(word for word in other if word.startswith("1."))
    made_up.bundle("ours", made_up.this_stack(), crossovers={"intra": 65536})
    made_up.bundle("theirs", made_up.this_stack(), crossovers={"intra": 65536}, flags=["--ucx", version])
    loads = [RULES in made_up.environment_after(f". {name}/env.sh", env=env) for name in ("ours", "theirs")]
    assert loads == [True, False]


def test_the_worker_is_built_for_open_mpis_own_ucx(other_mpi):
    Path("bin").mkdir()
    Path("bin/ucx_info").symlink_to(other_mpi / "ucx_info")
    env = {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "HATMPI_WORKERS": Path("workers").resolve()}
    worker = harness.hatmpi_json("build-worker", env=env)["worker"]

    def libucp(program):
        return Path(harness.run("ldd", program).stdout.split("libucp.so.0 => ")[1].split()[0]).resolve()

    assert libucp(worker) == libucp(shutil.which("ucx_info"))


@pytest.mark.mpi
@pytest.mark.parametrize("tool", ["lmod", "modules"])
@pytest.mark.parametrize("flags", [[], ["--requires", "openmpi/ours"]])
def test_swapping_the_mpi_module_takes_the_settings_away(other_mpi, tool, flags):
    made_up.bundle("b", made_up.this_stack(), crossovers={"intra": 65536}, flags=flags)
    Path("mpi/openmpi").mkdir(parents=True)
    Path("mpi/openmpi/ours").write_text("#%Module1.0\n")
    Path("other").mkdir()
    Path("other/ompi_info").symlink_to(other_mpi / "ompi_info")
    Path("mpi/openmpi/other").write_text(f"#%Module1.0\nprepend-path PATH {Path('other').resolve()}\n")
    start = (
        f"{harness.lmod_init()}; module use b/modulefiles"
        if tool == "lmod"
        else (f"{harness.modules_init()}; module use b/modulefiles-tcl")
    )
    steps = [
        f"{start}; module use mpi; module load openmpi/ours hatmpi",
        "module swap openmpi/ours openmpi/other",
        "module swap openmpi/other openmpi/ours",
        "module purge",
    ]
    script = "\n".join(f'{step}\necho "${{{RULES}:+rules}} $UCX_RNDV_THRESH"' for step in steps)
    seen = harness.run("bash", "-c", script, env={"UCX_RNDV_THRESH": "mine"}).stdout.splitlines()
    functions = "(declare -f module; declare -F)"
    left = harness.run(
        "bash",
        "-c",
        f"{start}; module use mpi; {functions} >before; module load openmpi/ours hatmpi; module purge; "
        f"{functions} >after; cmp before after",
        status=None,
    )
    assert left.returncode == 0
    assert seen[0].startswith("rules") and seen[1:] == [" mine", " mine" if flags else seen[0], " mine"]


@pytest.mark.mpi
def test_another_mpirun_runs_without_the_settings_that_were_sourced(other_mpi):
    bundle_with("basic_linear", crossovers={"intra": 65536})
    done = harness.run("bash", "-c", f". b/env.sh; PATH={other_mpi}:$PATH mpirun -n 1 env")
    assert "OMPI_COMM_WORLD_RANK" in done.stdout and "for another Open MPI" in done.stderr
    assert f"\n{RULES}=" not in done.stdout and "\nUCX_RNDV_THRESH=" not in done.stdout
