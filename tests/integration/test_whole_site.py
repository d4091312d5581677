"""A site's week through real Slurm, its accounting, and the recipes with their own tools."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import harness
import made_up
import slurm
from test_control import control, gets
from test_side_by_side import PREFIX, install, mpi_modules  # noqa: F401

pytestmark = pytest.mark.long
CONTRIB = harness.SOURCE / "contrib"
SITE = """format: 1
mpis: [mpi/own, mpi/other]
partitions:
  compute: {machine: node.yaml, nodes: 2, ranks_per_node: [1, 2]}
  other: {machine: node.yaml, nodes: 2, ranks_per_node: [%s]}
"""


@pytest.fixture(scope="module")
def accounted():
    if os.geteuid() != 0 or not shutil.which("slurmdbd", path="/usr/sbin"):
        pytest.skip("needs root and slurmdbd; scripts/test --long installs it on Debian")
    with harness.namespace_cluster() as nodes, slurm.cluster(nodes, has_accounting=True) as (login, _):
        yield login


class Centre:
    """Both stacks are modules. Each makes Alltoall's default slow, on a made-up clock."""

    def __init__(self, login, other_mpi):
        self.login = login
        Path("modules/mpi").mkdir(parents=True)
        for name, folder in (("own", Path(shutil.which("mpirun")).parent), ("other", other_mpi)):
            for source in ("sabotage", "yield_when_idle"):
                harness.run(
                    folder / "mpicxx",
                    "-std=c++20",
                    "-shared",
                    "-fPIC",
                    "-DOMPI_SKIP_MPICXX",
                    "-o",
                    f"{name}-{source}.so",
                    harness.SOURCE / f"tests/helpers/{source}.cpp",
                    env={"OMPI_CXX": "g++"},
                )
            Path("modules/mpi", f"{name}.lua").write_text(f"""family("mpi")
                prepend_path("PATH", "{folder}")
                setenv("OMPI_CXX", "g++")
                setenv("SABOTAGE", "slow")
                setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1")
                setenv("OMPI_MCA_coll_tuned_alltoall_algorithm", "2")
                setenv("LD_PRELOAD", "{Path.cwd()}/{name}-sabotage.so:{Path.cwd()}/{name}-yield_when_idle.so")""")
        self.setup = f"{harness.lmod_init()}; module use $PWD/modules $PWD/prefix/modulefiles"
        self.setup += "; export HATMPI_WORKERS=$PWD/workers"

    def hatmpi(self, *words, **options):
        script = f'{self.setup}; exec "$@" --json'
        return json.loads(
            self.login.run("bash", "-c", script, "-", harness.HATMPI, *words, timeout=1200, **options).stdout
        )

    def job(self, partition, mpi, per_node):
        """What `status` says in it. Every rank must have got those rules."""
        script = f"{self.setup}; module load mpi/{mpi} hatmpi; {harness.HATMPI} status --json >status; "
        script += "mpirun --bind-to none printenv OMPI_MCA_coll_tuned_dynamic_rules_filename >seen || true"
        Path("job").write_text(f"#!/bin/bash\n{script}\n")
        self.login.run("sbatch", "--wait", "-p", partition, "-N", 2, f"--ntasks-per-node={per_node}", "job")
        status = json.loads(Path("status").read_text())
        rules = status["variables"].get(made_up.RULES)
        assert Path("seen").read_text().splitlines() == [rules] * 2 * per_node * bool(rules)
        return status


def test_a_site_goes_from_its_file_through_an_upgrade_a_staged_rollout_and_a_rollback(accounted, other_mpi):
    centre = Centre(accounted, other_mpi)
    accounted.hatmpi("probe", "--partition", "compute", "--out", "node.yaml")
    Path("site.yaml").write_text(SITE % "1, 2")
    Path("plan").write_text("format: 1\nthreshold: false\nsettings: false\nmin_bytes: 1K\nmax_bytes: 1K\n")
    tune = "tune --site site.yaml --out bundles --plan plan --collectives alltoall --level fast --pairs 2".split()

    def states():
        return [row["state"] for row in centre.hatmpi(*tune, "--no-health")["bundles"]]

    assert states() == ["tuned now"] * 4 and states() == ["current"] * 4
    old = centre.hatmpi("install", "bundles", "--prefix", "prefix")["installed"]
    for generation, (partition, mpi) in zip(old, [(p, m) for p in ("compute", "other") for m in ("own", "other")]):
        for per_node in (1, 2):
            status = centre.job(partition, mpi, per_node)
            assert status["generation"] == generation and f"/{per_node}-per-node." in status["variables"][made_up.RULES]

    Path("site.yaml").write_text(SITE % "2")
    assert [row["current"] for row in centre.hatmpi("check", "prefix", status=3)["bundles"]] == [
        True,
        True,
        False,
        False,
    ]
    assert states() == ["current"] * 2 + ["tuned now"] * 2
    new = centre.hatmpi("install", "bundles", "--prefix", "prefix", "--share", "50%")["installed"]
    tried = [centre.job("other", "own", 2)["generation"] for _ in range(12)]
    assert new[:2] == old[:2] and set(tried) == {old[2], new[2]}

    def compared():
        return centre.hatmpi("impact", "--prefix", "prefix")["jobs"]

    harness.wait_until(
        lambda: compared() == {"with": tried.count(new[2]), "without": tried.count(old[2])}, explain=compared
    )
    centre.hatmpi("install", "bundles", "--prefix", "prefix")
    assert centre.job("other", "own", 2)["generation"] == new[2]
    centre.hatmpi("install", "--prefix", "prefix", "--activate", old[2])
    now = [centre.job(*job, 2)["generation"] for job in (("other", "own"), ("other", "other"), ("compute", "own"))]
    assert now == [old[2], new[3], old[0]]


def test_impact_finds_in_real_accounting_the_jobs_that_a_generation_broke(accounted):
    install("4.1.6", "pairwise")
    new = install("4.1.6", flags=("--share", "50%"))
    fails_under_it = f'[ "${{HATMPI_BUNDLE##*/}}" != {new} ]'
    Path("job").write_text(f'#!/bin/sh\nPATH=$PWD/4.1.6:$PATH; . "./{PREFIX}/env.sh"\n{fails_under_it}\n')
    accounted.run("sbatch", "--wait", "--array=1-30", "--job-name=a|b \"c", "--output=/dev/null", "job", status=None)

    def impact():
        return accounted.json("impact", "--prefix", PREFIX, status=None)

    harness.wait_until(lambda: sum(impact()["jobs"].values()) == 30, explain=impact)
    result = accounted.json("impact", "--prefix", PREFIX, status=3)
    assert result["failures"] == {"with": result["jobs"]["with"], "without": 0, "more_frequent": True}


@pytest.mark.parametrize("recipe", ["gitlab-ci.yml", "github-actions.yml"])
def test_the_ci_job_keeps_its_result_although_each_checkout_is_clean(accounted, recipe):
    job = yaml.safe_load((CONTRIB / recipe).read_text())
    script = "\n".join(job["tune"]["script"]) if "tune" in job else job["jobs"]["tune"]["steps"][1]["run"]
    quick = "--no-threshold --no-settings --no-health --max-bytes 4 --collectives barrier --pairs 2"
    env = harness.stand_in("hatmpi", f'[[ $1 == tune ]] && set -- "$@" {quick}\nexec {harness.HATMPI} "$@"')
    env.update(WORK=Path("work").resolve(), PREFIX=Path("prefix").resolve(), HATMPI_WORKERS=Path("workers").resolve())
    for state in ("tuned now", "current"):
        shutil.rmtree("checkout", ignore_errors=True)
        Path("checkout").mkdir()
        Path("checkout/site.yaml").write_text("format: 1\npartitions: {compute: {machine: m.yaml, nodes: 2}}\n")
        Path("checkout/m.yaml").write_text("format: 1\nname: m\ncpu: {cores: 1}\n")
        assert state in accounted.run("bash", "-ec", f"cd checkout\n{script}", env=env).stdout
    assert [
        one["percent"] for one in harness.hatmpi_json("install", "--prefix", "prefix", "--list")["generations"]
    ] == [10]


def test_the_ansible_recipe_adds_to_a_live_prefix_and_then_changes_nothing():
    if not shutil.which("ansible-playbook"):
        pytest.skip("needs Ansible; scripts/test --long installs it on Debian")
    other = install("5.0.7", name="other")
    new = install("4.1.6", prefix="elsewhere")
    variables = json.dumps({"bundles": str(Path("linear-4.1.6").resolve()), "prefix": str(Path(PREFIX).resolve()),
                            "hatmpi": str(harness.HATMPI), "ansible_python_interpreter": "/usr/bin/python3"})
    for changed in (1, 0):
        done = subprocess.run(
            ["ansible-playbook", "-i", "here,", "-c", "local", "-e", variables, CONTRIB / "ansible.yml"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env={**os.environ, "LC_ALL": "C.UTF-8", "HOME": str(Path.cwd())},
        )
        assert f"changed={changed} " in done.stdout and done.returncode == 0, done.stdout + done.stderr
    assert [one["generation"] for one in control("--history")["history"]] == [other, new] and gets() == new


def test_the_easybuild_recipe_makes_a_module_that_loads_the_bundle():
    easybuild = os.environ.get("HATMPI_EASYBUILD") or pytest.skip("needs EasyBuild; scripts/test --long installs it")
    generation = install("4.1.6", prefix="prefix")
    recipe = (CONTRIB / "OpenMPI-tuned.eb").read_text().replace("/opt/hatmpi", str(Path("prefix").resolve()))
    Path("OpenMPI-tuned.eb").write_text(recipe)
    for module, text in (("GCC/13.2.0", 'setenv("EBROOTGCC", "/usr")\nsetenv("EBVERSIONGCC", "13.2.0")'),
                         ("OpenMPI/4.1.6-GCC-13.2.0", f'prepend_path("PATH", "{Path.cwd()}/4.1.6")\n'
                          f'setenv("EBROOTOPENMPI", "{Path.cwd()}")\nsetenv("EBVERSIONOPENMPI", "4.1.6")')):
        Path("modules", module).parent.mkdir()
        Path("modules", f"{module}.lua").write_text(text)
    setup = f"{harness.lmod_init()}; module use $PWD/modules $PWD/eb/modules/all"
    flags = "--module-only --force --prefix $PWD/eb --allow-use-as-root-and-accept-consequences --robot-paths $PWD"
    env = {"HOME": Path.cwd(), "EB_PYTHON": Path(easybuild).with_name("python")}
    harness.run("bash", "-c", f"{setup}; {easybuild} OpenMPI-tuned.eb {flags}", env=env)
    assert gets(f"PATH=$PWD/6.0.0:$PATH; {setup}; module load OpenMPI-tuned") == generation
