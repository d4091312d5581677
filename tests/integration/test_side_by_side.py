"""One prefix with active bundles for two MPIs. Stand-ins for ompi_info say which of them is loaded."""

import datetime
import itertools
import os
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi_json

PREFIX = "the site's prefix"


@pytest.fixture(autouse=True)
def mpi_modules():
    Path("modules/openmpi").mkdir(parents=True)
    for version in ("4.1.6", "5.0.7", "6.0.0"):
        Path(version).mkdir()
        Path(version, "ompi_info").write_text(f"#!/bin/sh\necho Open MPI v{version}\n")
        Path(version, "ompi_info").chmod(0o755)
        Path("modules/openmpi", version).write_text(f"#%Module1.0\nprepend-path PATH {Path(version).resolve()}\n")


def install(version, algorithm="linear", name="site", flags=(), prefix=PREFIX):
    machine = {"cpu": {"cores": 2}, "stack": {"openmpi": version}}
    winners = [("alltoall", algorithm, 2, 1, [4096])]
    bundle = made_up.bundle(f"{algorithm}-{version}", machine, winners, flags=("--name", name))
    return hatmpi_json("install", bundle, "--prefix", prefix, *flags)["installed"]


def with_mpi(version):
    return {"PATH": f"{Path(version).resolve()}:{os.environ['PATH']}", "PREFIX": Path(PREFIX).resolve()}


def loaded(environment):
    return Path(environment.get("HATMPI_BUNDLE", "")).name


def module_setup(tool):
    init, suffix = (harness.lmod_init(), "") if tool == "lmod" else (harness.modules_init(), "-tcl")
    return f'{init}; module use $PWD/modules; module use "$PREFIX/modulefiles{suffix}"'


@pytest.mark.parametrize("shell, script", [("sh", '. "$PREFIX/{}.sh"'), ("tcsh", 'source "$PREFIX/{}.csh"')])
def test_the_prefix_loads_the_bundle_for_the_mpi_on_the_path(shell, script):
    generations = {"4.1.6": install("4.1.6"), "5.0.7": install("5.0.7", name="other"), "6.0.0": ""}
    for version, generation in generations.items():
        assert loaded(made_up.environment_after(script.format("env"), shell, with_mpi(version))) == generation
    both = script.format("env") + "\n" + script.format("unload")
    before, after = (made_up.environment_after(steps, shell, with_mpi("4.1.6")) for steps in ("true", both))
    assert after == before


@pytest.mark.parametrize("tool", ["lmod", "modules"])
@pytest.mark.parametrize("module", ["hatmpi", "hatmpi/site"])
def test_the_module_loads_the_bundle_for_the_mpi_module(tool, module):
    old, new = install("4.1.6"), install("5.0.7")
    env = {**with_mpi("6.0.0"), "OMPI_MCA_coll_tuned_use_dynamic_rules": "mine"}

    def after(script):
        return made_up.environment_after(f"{module_setup(tool)}; module load openmpi/4.1.6; {script}", env=env)

    def settings(environment):
        return {name: value for name, value in environment.items() if name.startswith(("OMPI_", "PRTE_", "HATMPI_BU"))}

    untouched = settings(after(":"))
    assert settings(after(f"module load {module}")) == settings(after(f"module load hatmpi/{old}")) != untouched
    assert loaded(after(f"module switch openmpi openmpi/5.0.7; module load {module}")) == new
    assert settings(after(f"module load {module}; module unload hatmpi")) == untouched


@pytest.mark.parametrize("tool", ["lmod", "modules"])
def test_a_chosen_bundle_still_needs_its_required_module(tool):
    old = install("4.1.6", flags=("--requires", "openmpi"))
    install("5.0.7")
    env, setup = {**with_mpi("4.1.6"), "MODULES_AUTO_HANDLING": 0}, module_setup(tool)
    assert loaded(made_up.environment_after(f"{setup}; module load hatmpi", env=env)) == ""
    assert loaded(made_up.environment_after(f"{setup}; module load openmpi/4.1.6 hatmpi", env=env)) == old


def test_a_rollback_changes_one_mpis_bundle_and_the_list_shows_both():
    first_day = str(datetime.date.today())
    first, other, second = install("4.1.6"), install("5.0.7"), install("4.1.4", "pairwise")
    assert loaded(made_up.environment_after('. "$PREFIX/env.sh"', env=with_mpi("4.1.6"))) == second
    listing = {one["id"]: one for one in hatmpi_json("install", "--prefix", PREFIX, "--activate", first)["generations"]}
    assert {name: one["active"] for name, one in listing.items()} == {first: True, other: True, second: False}
    assert listing[other]["date"] in (first_day, str(datetime.date.today()))
    table = harness.hatmpi("install", "--prefix", PREFIX, "--list").stdout
    row = next(line.split() for line in table.splitlines() if line.startswith(other))
    assert row[1] == "default" and row[-7:] == [listing[other]["date"], "5.0.7", "unknown", "1", "x", "2", "unverified"]


def test_a_prefix_of_format_1_keeps_its_default_beside_a_bundle_for_another_mpi():
    shutil.copytree(harness.SOURCE / "tests/fixtures/format-1/prefix", PREFIX, symlinks=True)
    new = install("5.0.7")
    listing = hatmpi_json("install", "--prefix", PREFIX, "--list")["generations"]
    assert {one["id"] for one in listing if one["default_for_its_mpi"]} == {"fixture-99a3f52ea298", new}


@pytest.mark.parametrize("first", ["today's", "0.2.0's"])
def test_an_install_that_is_killed_at_any_step_leaves_the_first_mpis_users_their_bundle(first):
    if first == "today's":
        install("4.1.6")
    else:
        shutil.copytree(harness.SOURCE / "tests/fixtures/format-2/prefix", PREFIX, symlinks=True)
        hatmpi_json("install", "--prefix", PREFIX, "--activate", Path(PREFIX, "default").resolve().name)
    had = Path(PREFIX, "default").resolve().name
    shutil.copytree(PREFIX, "start", symlinks=True)
    new = install("5.0.7")
    again = ("install", "linear-5.0.7", "--prefix", PREFIX)

    def bundles():
        return [loaded(made_up.environment_after('. "$PREFIX/env.sh"', env=with_mpi(v))) for v in ("4.1.6", "5.0.7")]

    for step in itertools.count(1, 5):
        shutil.rmtree(PREFIX)
        shutil.copytree("start", PREFIX, symlinks=True)
        killer = {"LD_PRELOAD": harness.HELPERS / "libkiller.so", "KILL_AT": step}
        if harness.hatmpi(*again, env=killer, status=None).returncode == 0:
            break
        assert bundles() in ([had, ""], [had, new])
        harness.hatmpi(*again)
        assert bundles() == [had, new]
    assert step > 50


def test_a_full_disk_during_an_install_leaves_every_user_with_what_they_had():
    if os.geteuid() != 0:
        pytest.skip("needs root to mount a small disk")
    Path(PREFIX).mkdir()
    harness.run("mount", "-t", "tmpfs", "-o", "size=2m", "none", PREFIX)
    try:
        had = install("4.1.6")
        install("5.0.7", prefix="elsewhere")
        for free in itertools.count(0, 16 << 10):
            Path(PREFIX, "ballast").write_bytes(b"")
            Path(PREFIX, "ballast").write_bytes(bytes(max(shutil.disk_usage(PREFIX).free - free, 0)))
            status = harness.hatmpi("install", "linear-5.0.7", "--prefix", PREFIX, status=None).returncode
            script = f"{module_setup('modules')}; module load hatmpi"
            now = [loaded(made_up.environment_after(script, env=with_mpi(version))) for version in ("4.1.6", "5.0.7")]
            assert now[0] == had and (now[1] != "") == (status == 0)
            if status == 0:
                break
        assert free > 64 << 10
    finally:
        harness.run("umount", PREFIX)
