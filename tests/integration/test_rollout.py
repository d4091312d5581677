"""install, and what users see of an upgrade or a rollback."""

from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json
from made_up import RULES

FIXTURES = harness.SOURCE / "tests/fixtures"


def version(algorithm, *flags):
    return made_up.bundle(algorithm, made_up.this_stack(), [("alltoall", algorithm, 2, 1, [4096])], flags=flags)


def install(bundle, *flags, prefix="prefix"):
    return hatmpi_json("install", bundle, "--prefix", prefix, *flags)["installed"]


def tool_setup(tool):
    if tool == "lmod":
        return f"{harness.lmod_init()}; module use $PWD/prefix/modulefiles"
    return f"{harness.modules_init()}; module use $PWD/prefix/modulefiles-tcl"


def test_a_generation_is_named_by_content_and_never_changes():
    first = install(version("pairwise"))
    before = made_up.snapshot("prefix")
    Path("pairwise").rename("moved")
    assert install("moved") == first and made_up.snapshot("prefix") == before
    second = install(version("linear"), "--no-activate")
    listing = hatmpi_json("install", "--prefix", "prefix", "--list")["generations"]
    assert {entry["id"]: entry["default"] for entry in listing} == {first: True, second: False}
    generation = Path("prefix/generations", first)
    assert all(path.stat().st_mode & 0o222 == 0 for path in generation.rglob("*") if path.is_file())
    assert "never changes" in hatmpi("emit", "--data", "pairwise.data", "--out", generation, status=2).stderr
    assert "no generation" in hatmpi("install", "--prefix", "prefix", "--activate", "x", status=2).stderr


def test_a_damaged_manifest_does_not_stop_a_rollback():
    first = install(version("pairwise"))
    install(version("linear"))
    manifest = Path("prefix/generations", first, "tuning.yaml")
    manifest.unlink()
    manifest.write_text("format: [")
    assert "tuning.yaml" in hatmpi("install", "--prefix", "prefix", "--activate", first).stderr
    assert Path("prefix/default").resolve().name == first


@pytest.mark.mpi
@pytest.mark.parametrize("tool", ["lmod", "modules"])
def test_a_running_job_keeps_its_rules_through_an_upgrade_and_a_rollback(tool):
    old = install(version("pairwise"))
    new = install(version("linear"), "--no-activate")
    ran = (
        f"mpirun -n 2 --oversubscribe env LD_PRELOAD={harness.HELPERS}/libalgorithm_trace.so "
        f"{harness.HELPERS}/which_algorithm alltoall:2:4096"
    )
    activate = f"{harness.HATMPI} install --prefix prefix >/dev/null --activate"
    script = f"""set -e; {tool_setup(tool)}
        module load hatmpi
        {activate} {new}; {ran}
        module purge; test -z "${RULES}"; module load hatmpi/made-up
        {activate} {old}; {ran}
        module purge; test -z "${RULES}$HATMPI_VARIABLES"; module load hatmpi; {ran}"""
    output = harness.run("bash", "-c", script).stdout
    assert [line.split("_")[-1] for line in output.splitlines()] == ["pairwise", "linear", "pairwise"]


@pytest.mark.parametrize("tool", ["lmod", "modules"])
def test_a_module_can_be_tied_to_the_mpi_module(tool):
    install(version("pairwise"), "--requires", "sitempi")
    Path("mpi").mkdir()
    Path("mpi/sitempi").write_text("#%Module1.0\nsetenv SITE_MPI 1\n")
    setup = f"export MODULES_AUTO_HANDLING=0; {tool_setup(tool)}; module use $PWD/mpi"
    assert RULES not in made_up.environment_after(f"{setup}; module load hatmpi")
    assert RULES in made_up.environment_after(f"{setup}; module load sitempi; module load hatmpi")


def test_destdir_stages_files_that_name_the_real_prefix():
    prefix = Path("real").resolve()
    generation = install(version("pairwise"), "--destdir", "stage", prefix=prefix)
    assert not prefix.exists() and not any(b"/stage/" in content for content in made_up.snapshot("stage").values())
    Path(f"stage{prefix}").rename(prefix)
    assert made_up.environment_after(". real/env.sh")[RULES] == f"{prefix}/generations/{generation}/coll_tuned.rules"


def test_hand_edits_are_not_silently_dropped():
    (version("pairwise") / "env.sh").write_text("export MINE=1\n")
    assert "edited by hand (env.sh)" in hatmpi("install", "pairwise", "--prefix", "prefix", status=2).stderr


@pytest.mark.mpi
def test_install_and_health_name_a_node_that_cannot_see_the_prefix(two_nodes):
    nodes = ("--prefix", "prefix", "--hostfile", two_nodes.hostfile)
    installed = two_nodes.json("install", version("pairwise"), *nodes)
    assert "next_step" not in installed
    hiding = f"mount -t tmpfs none {Path.cwd()}/prefix"
    Path("agent").write_text(harness.AGENT.replace("exec sh -c", f"{hiding}; exec sh -c"))
    Path("agent").chmod(0o755)
    blind = dict.fromkeys(["OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"], Path("agent").resolve())
    finding = f"{two_nodes.hosts[1]} cannot read the rules"
    assert f"error: {finding}" in two_nodes.hatmpi("install", version("linear"), *nodes, env=blind, status=3).stderr
    assert Path(made_up.environment_after(". prefix/env.sh")["HATMPI_BUNDLE"]).name == installed["installed"]
    assert finding in two_nodes.json("health", *nodes, "--ranks-per-node", 1, env=blind, status=3)["findings"][-1]
    assert "hatmpi health --prefix" in hatmpi("install", "linear", "--prefix", "prefix").stdout


@pytest.mark.parametrize("release", ["format-1", "format-2/prefix", "adapted"])
def test_install_makes_an_old_task_prolog_harmless_and_keeps_a_copy_of_an_adapted_one(release):
    Path("prefix").mkdir()
    prolog = Path("prefix/task-prolog.sh").resolve()
    old = "echo export MINE=1\n"
    prolog.write_text(old if release == "adapted" else (FIXTURES / release / "task-prolog.sh").read_text())
    Path("prefix/partitions").write_text("compute made-up\n")
    assert "can hang jobs" in hatmpi("install", "--prefix", "prefix", "--list").stderr
    said = hatmpi("install", version("pairwise"), "--prefix", "prefix").stderr
    assert harness.run(prolog, env={"SLURM_JOB_PARTITION": "compute", "SLURM_JOB_START_TIME": 2**33}).stdout == ""
    copies = [path.read_text() for path in Path("prefix").glob("retired-*")]
    assert (copies, "changed by hand" in said) == (([old], True) if release == "adapted" else ([], False))


def test_the_regeneration_script_retunes_only_a_stale_bundle_and_not_around_a_slowdown(login):
    machine = login.json("probe", "--partition", "compute")
    flags = ["--no-threshold", "--no-settings", "--collectives", "alltoall", "--nodes", 2, "--ranks-per-node", 1]
    data = made_up.dataset("d", {**machine, "stack": {**machine["stack"], "ucx": "1.2.3"}})
    # No real run is this fast.
    rows = [f"alltoall,default,0,2,2,{size},0.01,slowest_rank,9" for size in (1, 2, 4)]
    (data / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))
    hatmpi("emit", "--data", data, "--trust", "measured", "--out", "bundle", *flags)
    quick = "--max-bytes 4 --pairs 2 --time 5 --no-health".split()
    script = (harness.SOURCE / "contrib/regenerate.sh", "bundle", "compute", *quick)
    stale = made_up.snapshot("bundle")
    assert "The new run is slower" in login.run(*script, env={"HATMPI": harness.HATMPI}, status=3).stdout
    assert made_up.snapshot("bundle") == stale
    assert "x slower" in next(Path().glob("bundle.retune-*/report.html")).read_text()
    output = login.run(*script, env={"HATMPI": harness.HATMPI, "ACCEPT_SLOWDOWN": 1}).stdout
    assert "is stale" in output and "stack.ucx was 1.2.3" in output and output.endswith("The bundle is current.\n")
    assert len(list(Path().glob("bundle.retune-*/dataset/measurements.csv"))) == 2
    before = made_up.snapshot(".")
    assert (
        "is stale" not in login.run(*script, env={"HATMPI": harness.HATMPI}).stdout and made_up.snapshot(".") == before
    )
