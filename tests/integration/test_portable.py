"""The packages of scripts/package, made from conda-forge's build and used with the other MPI."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import harness

pytestmark = pytest.mark.two_builds
CONDA = Path(sys.prefix)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if "HATMPI_OTHER_MPI" not in os.environ or not (CONDA / "conda-meta").is_dir() or os.geteuid() != 0:
        pytest.skip("needs conda-forge's stack, a second MPI in HATMPI_OTHER_MPI, and root to hide the first")
    folder = tmp_path_factory.mktemp("packages")
    harness.run(harness.SOURCE / "scripts/package", folder, timeout=900)
    harness.run("tar", "-xf", next(folder.glob("*portable*.tar.*")), "-C", folder)
    return folder


@pytest.fixture
def tree(packages):
    return next(path for path in packages.glob("*portable*") if path.is_dir())


def test_it_builds_its_worker_and_tunes_with_the_sites_mpi_alone(tree):
    shutil.copytree(tree, "fresh folder")
    Path("bin").mkdir()
    Path("bin/mpirun").write_text(f'#!/bin/sh\nenv >>{Path("seen").resolve()}\nexec "$SITE/mpirun" "$@"\n')
    Path("bin/mpirun").chmod(0o755)
    script = """set -e; for hidden; do mount -t tmpfs none "$hidden"; done
        "$0" build-worker
        "$0" tune --out b --no-threshold --no-settings --max-bytes 8 --ranks-per-node 2 --pairs 2"""
    site = os.environ["HATMPI_OTHER_MPI"]
    clean = ("env", "-i", f"PATH={Path('bin').resolve()}:{site}:/usr/bin:/bin", f"SITE={site}", f"HOME={Path.cwd()}")
    program = Path("fresh folder/bin/hatmpi").resolve()
    harness.run("unshare", "--mount", *clean, "sh", "-c", script, program, CONDA, harness.BUILD, harness.SOURCE)
    assert Path("b/env.sh").exists() and "OMPI_ALLOW_RUN_AS_ROOT" in Path("seen").read_text()
    assert not re.search("^LD_|lib/hatmpi", Path("seen").read_text(), re.M)
    worker = next(Path("fresh folder").rglob("hatmpi-worker"))
    assert "lib/hatmpi" not in harness.run("ldd", worker).stdout


def commands_in(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.S))


def test_the_walk_through_runs_as_it_is_written(packages):
    shutil.copy(next(packages.glob("*portable*.tar.*")), ".")
    before, after = (harness.SOURCE / "docs/walkthrough.md").read_text().split("## After a firmware upgrade")
    # The same steps, on so few sizes that they take seconds, and with no timing to decide anything.
    briefly = """hatmpi() {
        case $1 in
            tune) command hatmpi "$@" --no-threshold --no-settings --no-health --max-bytes 8 --pairs 2 ;;
            health) command hatmpi "$@" || [[ $? == 3 ]] ;;
            *) command hatmpi "$@" ;;
        esac
    }"""
    with harness.namespace_cluster() as cluster:
        Path("hosts").write_text("".join(f"{host}\n" for host in cluster.hosts))
        upgrade = [f"ip -n {host} link set eth0 mtu 9000" for host in cluster.hosts]
        script = [harness.lmod_init(), briefly, "set -e", commands_in(before), *upgrade, commands_in(after)]
        path = f"{os.environ['HATMPI_OTHER_MPI']}:/usr/bin:/usr/sbin"
        output = cluster.run("bash", "-c", "\n".join(script), env={"PATH": path}).stdout
    assert re.search(r"^/\S+/site/generations/compute-\w+$", output, re.M)
    assert re.search(r"fabric.mtu +1500 +9000 +stale\n.*\nexit status 3", output)
    assert sorted(re.findall(r"^compute-\w+ +(\w+)", output, re.M)) == ["default", "default", "kept"]


def test_nothing_in_it_needs_more_than_glibc_2_28(tree):
    for file in (tree / "bin/hatmpi", *(tree / "lib/hatmpi").iterdir()):
        versions = re.findall(r"GLIBC_2\.(\d+)", harness.run("readelf", "--version-info", file).stdout)
        assert max(map(int, versions), default=0) <= 28, file
    old_glibc = next(CONDA.glob("*/sysroot/lib64"))
    loader = (old_glibc / "ld-2.28.so", "--inhibit-cache", "--library-path", old_glibc)
    loaded = re.findall(r"=> (\S+)", harness.run(*loader, "--list", tree / "bin/hatmpi").stdout)
    assert loaded and all(path.startswith((str(tree), str(old_glibc))) for path in loaded)
    assert harness.run(*loader, tree / "bin/hatmpi", "--version").stdout.startswith("hatmpi ")


def test_it_has_the_licence_of_what_it_carries(tree):
    folder = tree / "share/doc/hatmpi/licences"
    names = [line.split()[0] for line in (folder / "README").read_text().splitlines()[2:]]
    assert {"libxgboost", "libstdcxx", "openssl", "eigen"} <= set(names)
    assert all(any((folder / name).iterdir()) for name in names)


def test_the_rpm_and_the_deb_hold_the_same_files(packages, tree):
    files = {f"/usr/{path.relative_to(tree)}" for path in tree.rglob("*") if path.is_file()}
    rpm = next(packages.glob("*.rpm"))
    assert files <= set(harness.run("rpm", "-qlp", rpm).stdout.splitlines())
    needs = harness.run("rpm", "-qRp", rpm).stdout.splitlines()
    assert [need for need in needs if not need.startswith("rpmlib(")] == ["glibc >= 2.28"]
    assert files <= set(re.findall(r" \.(/usr/.*)", harness.run("dpkg", "-c", next(packages.glob("*.deb"))).stdout))
