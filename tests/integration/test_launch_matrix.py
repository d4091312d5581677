"""A job that works without a bundle works with it, however it is launched.

Each job runs without and with a default bundle. It must compute the same, and all ranks must have the same rules.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json
from made_up import RULES
from test_settings import race_rows

pytestmark = pytest.mark.mpi

THRESHOLD = "UCX_RNDV_THRESH"
JOB = harness.HELPERS / "ordinary_job"
SHAPES = [(2, 1), (2, 2), (4, 2)]
# Ranks that disagree about the first hang. Each of the others breaks one of the job's habits.
WINNERS = [
    (collective, algorithm, ranks, nodes, sizes)
    for ranks, nodes in SHAPES
    for collective, algorithm, sizes in [
        ("allreduce", "basic_linear", [4096]),
        ("allreduce", "ring", [65536]),
        ("alltoall", "pairwise", [16]),
        ("alltoall", "modified_bruck", [256]),
    ]
] + [("scatter", "linear_nb", 4, 2, [16, 1024, 65536])]
# The folder with the prefix is out of sight in here, and the MPI's own folder is not.
CONTAINER = """#!/bin/sh
exec unshare --mount /bin/sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$(dirname "$0")/opt" "$@"
"""


def tempting_bundle(machine, crossover=2**30):
    flags = ("--nodes", 2, "--ranks-per-node", 2, "--max-threshold", "256K")
    return made_up.bundle("b", machine, WINNERS, {"intra": crossover, "inter": crossover}, flags, level=None)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A folder with a prefix, and a container that hides it. The bundle has rules and a threshold."""
    folder = tmp_path_factory.mktemp("published")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        bundle = tempting_bundle(made_up.this_stack())
        hatmpi("install", bundle, "--prefix", "opt/the site's")
    assert {RULES, THRESHOLD} <= set(made_up.variables(bundle))
    (folder / "container").write_text(CONTAINER)
    (folder / "container").chmod(0o755)
    return folder


def ranks_of(site, script, **env):
    """The reports of a script's ranks."""
    Path("script").write_text(f"#!/bin/bash\nset -e\n{script}\n")
    Path("script").chmod(0o755)
    env = {"JOB": JOB, "HOSTS": ",".join(f"{host}:2" for host in site.hosts), "HOME": Path.cwd(), **env}
    env.update(OMPI_MCA_hwloc_base_binding_policy="none")
    output = site.run("timeout", "-k", 5, 100, "bash", "-c", env.pop("SUBMIT", "./script"), env=env).stdout
    ranks = sorted((json.loads(line) for line in output.splitlines() if line[:1] == "{"), key=lambda one: one["rank"])
    assert ranks and [one["rank"] for one in ranks] == list(range(ranks[0]["ranks"])), output
    return ranks


def compare(site, script, load, **env):
    """Each rank's settings without and with the bundle, which LOAD loads, and whether they read the rules."""
    without = ranks_of(site, re.sub(r"\bLOAD\b", ":", script), **env)
    loaded = ranks_of(site, re.sub(r"\bLOAD\b", load, script), **env)
    assert [rank["digest"] for rank in loaded] == [rank["digest"] for rank in without]
    agreed = [
        (rank["reads_rules"], {name: value for name, value in rank["settings"].items() if name.startswith("OMPI")})
        for rank in loaded
    ]
    assert agreed == agreed[:1] * len(agreed)
    return [rank["settings"] for rank in without], [rank["settings"] for rank in loaded], agreed[0][0]


def compare_published(site, script, folder, **env):
    return compare(site, script, '. "$PREFIX/env.sh"', PREFIX=folder / "opt/the site's", IN=folder / "container", **env)


def assert_tuned(without, loaded, reads_rules, thresholds=("262144",)):
    assert reads_rules and {settings.get(THRESHOLD) for settings in loaded} == set(thresholds)
    assert [settings.get("MINE") for settings in loaded] == [settings.get("MINE") for settings in without]


OVER_SSH = {
    "plain": "LOAD; mpirun -H $HOSTS $JOB",
    "with a PMPI tool": f"LOAD; mpirun -H $HOSTS -x LD_PRELOAD={harness.HELPERS}/libunlinked_tool.so $JOB",
    "with -x": "LOAD; mpirun -H $HOSTS -x MINE=1 $JOB",
    "with a list on the command line": "LOAD; mpirun -H $HOSTS --mca mca_base_env_list MINE=1 $JOB",
    "with a list from before": "export OMPI_MCA_mca_base_env_list=MINE=1; LOAD; mpirun -H $HOSTS $JOB",
    "with a list from afterwards": "LOAD; export OMPI_MCA_mca_base_env_list=MINE=1; mpirun -H $HOSTS $JOB",
    "with a --tune file": "echo '-x MINE=1' >mine; LOAD; mpirun -H $HOSTS --tune mine $JOB",
    "with a dormant algorithm": """mkdir -p .openmpi
        echo 'coll_tuned_alltoall_algorithm = 5' >.openmpi/mca-params.conf
        LOAD; mpirun -H $HOSTS $JOB""",
    "with the site's exec agent": """printf '#!/bin/sh\\nMINE=1 exec "$@"' >agent; chmod +x agent
        mkdir -p .openmpi .prte; echo "orte_fork_agent = $PWD/agent" >.openmpi/mca-params.conf
        export PRTE_MCA_odls_base_exec_agent=$PWD/agent
        LOAD; mpirun -H $HOSTS $JOB | tee out; grep -q MINE out""",
    "MPMD": "LOAD; mpirun -H $HOSTS -n 1 $JOB : -n 3 env MINE=1 $JOB",
    "MPMD in which one part unloads": """LOAD
        mpirun -H $HOSTS -n 1 bash -c '. "$0/unload.sh"; exec $1' "$PREFIX" $JOB : -n 3 $JOB""",
    "spawn": "LOAD; mpirun -H $HOSTS -n 2 $JOB spawn",
    "singleton": "LOAD; $JOB",
}


@pytest.mark.parametrize("case", OVER_SSH)
def test_over_ssh(two_nodes, published, case):
    assert_tuned(*compare_published(two_nodes, OVER_SSH[case], published))


def test_a_threshold_that_is_unset_after_loading(two_nodes, published):
    _, loaded, reads_rules = compare_published(two_nodes, f"LOAD; unset {THRESHOLD}; mpirun -H $HOSTS $JOB", published)
    assert reads_rules and THRESHOLD not in loaded[0]


@pytest.mark.parametrize(
    "script",
    [f"export {THRESHOLD}=40000; LOAD; mpirun -H $HOSTS $JOB", f"LOAD; mpirun -H $HOSTS -x {THRESHOLD}=40000 $JOB"],
)
def test_the_users_threshold_reaches_every_rank(two_nodes, published, script):
    assert_tuned(*compare_published(two_nodes, script, published), ["40000"])


UNTUNED = {
    "mpirun in a container": "LOAD; $IN mpirun -n 2 --oversubscribe $JOB",
    "each rank in a container": "LOAD; mpirun -H $HOSTS $IN $JOB",
    "a singleton in a container": "LOAD; $IN $JOB",
    "MPMD in which one part loads": """
        mpirun -H $HOSTS -n 1 env PREFIX="$PREFIX" bash -c 'LOAD; exec $JOB' : -n 3 $JOB""",
}


@pytest.mark.parametrize("case", UNTUNED)
def test_where_not_every_rank_could_have_the_rules_none_has(two_nodes, published, case):
    assert not compare_published(two_nodes, UNTUNED[case], published)[2]


def test_a_start_up_file_that_loads_it_on_the_other_nodes_only(two_nodes, published):
    Path("agent").write_text(harness.AGENT.replace('exec sh -c "$*"', 'exec sh -c ". $HOME/profile; $*"'))
    Path("agent").chmod(0o755)
    script = """printf 'PREFIX=%q; %s' "$PREFIX" 'LOAD' >profile
        OMPI_MCA_plm_rsh_agent=$PWD/agent PRTE_MCA_plm_ssh_agent=$PWD/agent mpirun -H $HOSTS $JOB"""
    assert not compare_published(two_nodes, script, published)[2]


def test_beside_the_mpi_the_rules_reach_the_ranks_in_a_container_too(two_nodes, published):
    libraries = Path("mpi/lib").resolve()
    env = harness.stand_in("ompi_info", f"echo path:libdir:{libraries}")
    assert hatmpi_json("install", published / "b", env=env)["prefix"] == f"{libraries}/hatmpi"
    script = "LOAD; mpirun -H $HOSTS -n 1 $JOB : -n 3 $IN $JOB"
    assert_tuned(*compare(two_nodes, script, f". {libraries}/hatmpi/env.sh", IN=published / "container"))


SBATCH = "sbatch --quiet --wait -N 2 -n 4 -o out ./script; status=$?; cat out; exit $status"
SRUN = "srun -N 2 -n 4 --mpi=pmix"
UNDER_SLURM = {
    "mpirun in a batch job": (SBATCH, "LOAD; mpirun $JOB"),
    "srun in a batch job": (SBATCH, f"LOAD; {SRUN} $JOB"),
    "mpirun under salloc": ("salloc -N 2 -n 4 ./script", "LOAD; mpirun $JOB"),
    "loaded before sbatch": ("./script", "LOAD; sbatch --quiet --wait -N 2 -n 4 -o out --wrap 'mpirun $JOB'; cat out"),
    "srun": ("./script", f"LOAD; {SRUN} $JOB"),
    "srun with the user's own prolog": (
        "./script",
        f"printf '#!/bin/sh\\necho export MINE=1' >own; chmod +x own; LOAD; {SRUN} --task-prolog=$PWD/own $JOB",
    ),
    "MPMD under srun": ("./script", f'printf "0 $JOB\\n1-3 env MINE=1 $JOB" >parts; LOAD; {SRUN} --multi-prog parts'),
}


@pytest.mark.parametrize("case", UNDER_SLURM)
def test_under_slurm(login, published, case):
    submit, script = UNDER_SLURM[case]
    assert_tuned(*compare_published(login, script, published, SUBMIT=submit))


def test_under_slurm_a_threshold_that_is_exported_after_loading_wins_on_every_rank(login, published):
    script = f"LOAD; export {THRESHOLD}=40000; mpirun $JOB"
    assert_tuned(*compare_published(login, script, published, SUBMIT=SBATCH), ["40000"])


def test_srun_into_a_container_that_is_entered_before_the_task_prolog(slurm_cluster, two_nodes, published):
    login, folder = slurm_cluster
    pids = [(folder / f"slurmd-{host}.pid").read_text().strip() for host in two_nodes.hosts]
    try:
        for pid in pids:
            harness.run("nsenter", "--mount", "--target", pid, "mount", "-t", "tmpfs", "none", published / "opt")
        assert not compare_published(login, f"LOAD; srun -N 2 hostname; {SRUN} $JOB", published)[2]
    finally:
        for pid in pids:
            harness.run("nsenter", "--mount", "--target", pid, "umount", published / "opt", status=None)


@pytest.fixture
def old_prolog(slurm_cluster, published):
    """A prefix that had release 0.2.0's task prolog, which slurm.conf still names."""
    prefix = Path("prefix").resolve()
    prefix.mkdir()
    shutil.copy(harness.SOURCE / "tests/fixtures/format-2/prefix/task-prolog.sh", prefix)
    (prefix / "partitions").write_text("compute made-up\n")
    hatmpi("install", published / "b", "--prefix", prefix)
    prolog = slurm_cluster[1] / "prolog"
    prolog.write_text(f"#!/bin/sh\nexec {prefix}/task-prolog.sh\n")
    yield f". {prefix}/env.sh"
    prolog.write_text("#!/bin/sh\n")


@pytest.mark.parametrize(
    "script, is_tuned",
    [
        ("PATH=${PATH#*:}; mpirun $JOB", False),
        ("PATH=${PATH#*:}; LOAD; mpirun $JOB", True),
        ("PATH=${PATH#*:}; LOAD; . prefix/unload.sh; mpirun $JOB", False),
        (f"LOAD; export WORKS_ON=$HOSTNAME; {SRUN} $JOB", False),
        (f"export WORKS_ON=$HOSTNAME; LOAD; {SRUN} $JOB", True),
    ],
)
def test_under_an_old_task_prolog_with_an_mpi_that_comes_late_or_fails_on_one_node(login, old_prolog, script, is_tuned):
    env = harness.stand_in("ompi_info", f'[[ $HOSTNAME == "$WORKS_ON" ]] && exec {shutil.which("ompi_info")} "$@"')
    assert compare(login, script, old_prolog, SUBMIT=SBATCH, **env)[2] == is_tuned


def test_a_program_that_relies_on_buffering(two_nodes):
    bundle = tempting_bundle(made_up.this_stack(), crossover=16384)
    assert "16384" in str(made_up.variables(bundle, "fast"))
    assert compare(two_nodes, "LOAD; mpirun -H $HOSTS $JOB", f". {bundle}/env.sh")[2]


def test_a_program_with_persistent_requests_where_adapt_has_won(two_nodes):
    machine = made_up.this_stack()
    data = made_up.dataset("d", machine, WINNERS)
    under_ob1 = {**machine, "stack": {**machine["stack"], "pml": "ob1"}}
    (data / "traffic.csv").write_text(race_rows("coll_adapt_priority=40", under_ob1, 2, 2))
    hatmpi("emit", "--data", data, "--trust", "measured", "--out", "b")
    assert "adapt" not in str(made_up.variables("b", "fast"))
    assert compare(two_nodes, "LOAD; mpirun -H $HOSTS $JOB", ". b/env.sh")[2]


def test_a_forced_algorithm_serves_a_program_that_passes_null_types(two_nodes):
    sizes = [16, 1024, 65536]
    winners = [
        (collective, algorithm, ranks, nodes, sizes)
        for ranks, nodes in SHAPES
        for collective, algorithm in [("scatter", "linear_nb"), ("alltoall", "pairwise")]
    ]
    data = made_up.dataset("d", made_up.this_stack(), winners)
    summary = hatmpi("emit", "--data", data, "--nodes", 2, "--ranks-per-node", 2, "--out", "b").stdout
    assert re.findall(r"^(\w+) .* every size and rank count", summary, re.M) == ["alltoall", "scatter"]
    loaded = compare(two_nodes, "LOAD; mpirun -H $HOSTS $JOB", ". b/env.sh", HATMPI_RANKS_PER_NODE="2")[1][0]
    assert [loaded[f"OMPI_MCA_coll_tuned_{name}_algorithm"] for name in ("scatter", "alltoall")] == ["3", "2"]


def test_an_algorithm_that_the_site_forces_does_not_become_a_rule(two_nodes):
    forced = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1", "OMPI_MCA_coll_tuned_alltoall_algorithm": "2"}
    bundle = tempting_bundle(made_up.this_stack({**harness.UCX_PML, **forced}))
    _, loaded, reads_rules = compare(two_nodes, "LOAD; mpirun -H $HOSTS $JOB", f". {bundle}/env.sh", **forced)
    assert reads_rules and forced.items() <= loaded[0].items()


@pytest.fixture(scope="module")
def other_job(other_mpi, tmp_path_factory):
    program = tmp_path_factory.mktemp("other") / "job"
    source = harness.SOURCE / "tests/helpers/ordinary_job.cpp"
    env = {"PATH": f"{other_mpi}:/usr/bin", "OMPI_CXX": "/usr/bin/g++"}
    harness.run(other_mpi / "mpicxx", "-DOMPI_SKIP_MPICXX", source, "-o", program, env=env)
    return program


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_bundle_of_one_stack_with_a_program_of_the_other(login, two_nodes, other_mpi, other_job, launcher):
    machine = {**made_up.this_stack(), "memory_bytes": 2**40}
    flags = ("--nodes", 2, "--ranks-per-node", 2)
    bundle = made_up.bundle("b", machine, WINNERS, {"intra": 2**30, "inter": 2**19}, flags, level=None)
    if launcher == "srun":
        site, script = login, f"LOAD; {SRUN} $JOB"
    else:
        site, script = two_nodes, f"LOAD; PATH={other_mpi}:$PATH mpirun -H $HOSTS $JOB"
    _, loaded, reads_rules = compare(site, script, f". {bundle}/env.sh", JOB=other_job)
    assert reads_rules and loaded[0][THRESHOLD].isdigit()


@pytest.mark.parametrize("module", ["intel-compilers", "openmpi"])
def test_without_automatic_handling_any_module_can_still_be_switched(two_nodes, published, module):
    for version in ("2023", "2024"):
        Path("modules", module).mkdir(parents=True, exist_ok=True)
        Path("modules", module, version).write_text("#%Module1.0\n")
    script = f"""export MODULES_AUTO_HANDLING=0; {harness.modules_init()}
        module use modules "$PREFIX/modulefiles-tcl"; module load {module}/2023; LOAD
        module switch {module}/2024; [[ $LOADEDMODULES == *2024* ]]; mpirun -H $HOSTS $JOB"""
    assert_tuned(*compare(two_nodes, script, "module load hatmpi", PREFIX=published / "opt/the site's"))
