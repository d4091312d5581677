"""install, and what users see of an upgrade or a rollback."""

import os
import time
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json

RULES = "OMPI_MCA_coll_tuned_dynamic_rules_filename"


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


def test_the_task_prolog_picks_or_clears_by_partition(slurm_cluster):
    login, folder = slurm_cluster
    old = install(version("pairwise"))
    Path("prefix/partitions").write_text("compute made-up\nother -\n")
    for link in Path("prefix/history/made-up").iterdir():
        os.utime(link, (0, 0), follow_symlinks=False)
    # As if the default had moved after the job started.
    install(version("linear"))
    os.utime("prefix/history/made-up/000002", (time.time() + 3600,) * 2, follow_symlinks=False)
    (folder / "prolog").write_text(f"#!/bin/sh\nexec {Path('prefix').resolve()}/task-prolog.sh\n")
    try:
        picked = login.run("srun", "-p", "compute", "-N", 2, "printenv", RULES).stdout.split()
        cleared = login.run("bash", "-c", ". prefix/env.sh; srun -p other env").stdout
    finally:
        (folder / "prolog").write_text("#!/bin/sh\n")
    assert picked == [str(Path("prefix/generations", old, "coll_tuned.rules").resolve())] * 2
    assert RULES not in cleared and "HATMPI_BUNDLE" not in cleared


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
