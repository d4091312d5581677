"""Turning off, revoking, trying on a share of the jobs, and what `status` and the history say of that."""

import json
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json
from test_loading import user
from test_side_by_side import PREFIX, install, loaded, module_setup, mpi_modules  # noqa: F401

SOURCE = '. "$PREFIX/env.sh"'


def control(*flags, **options):
    return hatmpi_json("install", "--prefix", PREFIX, *flags, **options)


def gets(script=SOURCE, **variables):
    return loaded(made_up.environment_after(script, env=user(**variables)))


def status_after(script, *flags, **variables):
    return harness.run(
        "bash", "-c", f'{script}; "$0" status "$@"', harness.HATMPI, *flags, env=user(**variables)
    ).stdout


def generations_of_jobs(ids, **variables):
    script = f'for SLURM_JOB_ID; do (export SLURM_JOB_ID; {SOURCE}; echo "${{HATMPI_BUNDLE##*/}}"); done'
    return harness.run("sh", "-c", script, "-", *ids, env=user(**variables)).stdout.splitlines()


@pytest.mark.parametrize("tool", ["lmod", "modules"])
def test_off_and_revoke_reach_those_who_name_a_generation(tool):
    old, new = install("4.1.6", "pairwise"), install("4.1.6")
    pinned = f"{module_setup(tool)}; module load openmpi/4.1.6 hatmpi/{new}"
    assert gets(f"{pinned}; module save mine") == new
    restored = f"{module_setup(tool)}; module restore mine"
    assert control("--off")["off"] and [gets(), gets(restored)] == ["", ""]
    assert "turned hatmpi off at 20" in status_after(SOURCE)
    assert "turned off" in hatmpi("install", "linear-4.1.6", "--prefix", PREFIX).stderr and gets() == ""
    control("--on")
    assert gets(restored) == new
    control("--revoke", new)
    assert [gets(), gets(restored)] == [old, old]
    assert "was revoked" in hatmpi("install", "linear-4.1.6", "--prefix", PREFIX, status=3).stderr
    control("--revoke", old)
    assert [gets(), gets(restored)] == ["", ""]
    control("--activate", new)
    assert gets(restored) == new
    changes = [(one["change"], one.get("generation")) for one in control("--history")["history"]]
    assert changes == [("activated", old), ("activated", new), ("off", None), ("on", None), ("revoked", new),
                       ("revoked", old), ("activated", new)]


@pytest.mark.parametrize("change", ["--off", "--revoke", "--share"])
def test_a_collection_with_a_required_module_can_still_be_restored(change):
    generation = install("4.1.6", flags=("--requires", "openmpi"))
    assert gets(f"{module_setup('lmod')}; module load openmpi/4.1.6 hatmpi; module save mine") == generation
    if change == "--share":
        install("4.1.4", flags=("--requires", "openmpi", "--share", "10%"))
    else:
        control(change, *[generation] * (change == "--revoke"))
    after = made_up.environment_after(f"{module_setup('lmod')}; module restore mine", env=user())
    assert "openmpi/4.1.6" in after["LOADEDMODULES"] and loaded(after) == generation * (change == "--share")


def test_a_rollback_reaches_users_behind_a_spider_cache():
    old, new = install("4.1.6", "pairwise"), install("4.1.6")
    Path("cache").mkdir()
    Path("lmodrc.lua").write_text(f'scDescriptT = {{{{dir = "{Path.cwd()}/cache", timestamp = "{Path.cwd()}/stamp"}}}}')
    Path("stamp").touch()
    setup = f"export LMOD_RC=$PWD/lmodrc.lua LMOD_CACHED_LOADS=yes; {module_setup('lmod')}"
    harness.run("bash", "-c", f'{setup}; "$LMOD_DIR/spider" -o spiderT "$MODULEPATH" >cache/spiderT.lua', env=user())
    assert new in Path("cache/spiderT.lua").read_text() and gets(f"{setup}; module load hatmpi") == new
    control("--activate", old)
    assert gets(f"{setup}; module load hatmpi") == old


def test_the_rollback_of_one_name_leaves_the_default_to_another():
    old, _, default = install("4.1.6", "pairwise", "gpu"), install("4.1.6", name="gpu"), install("4.1.4", name="cpu")
    Path(PREFIX, "partitions").write_text("accel gpu\n")
    control("--activate", old)
    assert [gets(), gets(SLURM_JOB_PARTITION="accel")] == [default, old]
    control("--activate", old)
    assert gets() == old


@pytest.mark.parametrize("has_earlier", [True, False])
def test_a_share_of_the_jobs_gets_the_new_generation_and_nothing_is_written(has_earlier):
    old = install("4.1.6", "pairwise") if has_earlier else ""
    new = install("4.1.6", flags=("--share", "20%"))
    before, ids = made_up.snapshot(PREFIX), range(4_000_000_000, 4_000_000_600, 10)
    tried = generations_of_jobs(ids)
    assert set(tried) == {old, new} and 6 <= tried.count(new) <= 18
    assert gets() == old and made_up.snapshot(PREFIX) == before
    assert "this is one of them" in status_after(SOURCE, SLURM_JOB_ID=ids[tried.index(new)])
    # `impact` must take the same jobs for those that got it.
    rows = [f"{job}|ann|1|60|{'FAILED' if got == new else 'COMPLETED'}|solver" for job, got in zip(ids, tried)]
    Path("jobs").write_text("\n".join(["JobID|User|NNodes|ElapsedRaw|State|JobName", *rows]))
    failures = hatmpi_json("impact", "--prefix", PREFIX, "--from", "jobs", status=3)["failures"]
    assert (failures["with"], failures["without"]) == (tried.count(new), 0)
    control("--activate", new, "--share", "50%")
    assert set(generations_of_jobs([job for job, got in zip(ids, tried) if got == new])) == {new}
    control("--activate", new)
    assert gets() == new


@pytest.mark.parametrize("share", ["0.1", "0%", "101%", "ten"])
def test_an_unclear_share_is_refused(share):
    assert "a share from" in hatmpi("install", "b", "--prefix", PREFIX, "--share", share, status=2).stderr


def test_status_says_what_is_in_force_and_why():
    assert "No bundle was loaded" in status_after(":")
    generation = install("4.1.6")
    status = json.loads(status_after(SOURCE, "--json"))
    assert (status["generation"], status["level"], status["since"]) == (
        generation,
        "fast",
        control("--history")["history"][0]["time"],
    )
    assert made_up.RULES in status["variables"]
    text = status_after(SOURCE, OMPI_MCA_coll_tuned_use_dynamic_rules=0)
    assert "You have set OMPI_MCA_coll_tuned_use_dynamic_rules" in text and "changes nothing for this job" in text
    assert all(line.startswith("hatmpi: ") for line in text.splitlines())
    assert f"You have changed {made_up.RULES}" in status_after(f"{SOURCE}; export {made_up.RULES}=/dev/null")
    assert "has revoked" in status_after(f'{SOURCE}; "$0" install --prefix "$PREFIX" --revoke {generation} >/dev/null')


def test_a_stage_adds_to_what_the_prefix_holds():
    first, other = install("4.1.6", "pairwise"), install("5.0.7", name="other")
    new = install("4.1.6", flags=("--destdir", "stage"))
    assert gets() == first
    harness.run("cp", "-a", "--remove-destination", f"stage{Path(PREFIX).resolve()}/.", PREFIX)
    assert [one["generation"] for one in control("--history")["history"]] == [first, other, new]
    assert gets() == new and gets(f"PATH=$PWD/5.0.7:$PATH; {SOURCE}") == other


def test_a_prefix_of_format_2_keeps_its_history_and_its_modules_can_be_revoked():
    shutil.copytree(harness.SOURCE / "tests/fixtures/format-2/prefix", PREFIX, symlinks=True)
    old = Path(PREFIX, "default").resolve().name
    assert control("--history")["history"][-1]["generation"] == old
    pinned = f"{module_setup('lmod')}; module restore mine"
    gets(f"{module_setup('lmod')}; module load hatmpi/{old}; module save mine")
    control("--on")
    assert gets(pinned) == old
    control("--revoke", old)
    assert gets(pinned) != old


def test_a_prefix_that_cannot_be_written_is_named_with_the_remedy():
    install("4.1.6")
    Path("taken").write_text("")
    errors = hatmpi("install", "linear-4.1.6", "--prefix", "taken/site", status=1).stderr
    assert "cannot write to" in errors and "another folder with --prefix" in errors
