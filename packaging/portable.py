"""Packs a build that was made with conda-forge's stack, with the libraries that it loads and their licences."""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Package = dict[str, Any]

LIBRARIES = Path("lib/hatmpi")
LICENCES = Path("share/doc/hatmpi/licences")
# Their code is compiled into the program.
HEADER_ONLY = ["cli11", "nlohmann_json", "libboost-headers", "eigen"]
SUMMARY = "Tunes UCX and Open MPI for a cluster"
SPEC = """Name: hatmpi
Version: {version}
Release: 1
Summary: {summary}
License: BSD-3-Clause and others
AutoReqProv: no
Requires: glibc >= 2.28
%global _binary_payload w1.gzdio
%global _build_id_links none
%global __os_install_post %{{nil}}
%description
{summary}. The licences of the libraries that it carries are in /usr/{licences}.
%install
mkdir -p %{{buildroot}}
cp -a '{tree}' %{{buildroot}}/usr
%files
/usr/bin/hatmpi
/usr/lib/hatmpi
/usr/libexec/hatmpi
/usr/share/hatmpi
/usr/share/doc/hatmpi
/usr/share/man/man1/hatmpi.1
/usr/share/bash-completion/completions/hatmpi
"""
CONTROL = """Package: hatmpi
Version: {version}
Architecture: {architecture}
Maintainer: The hatmpi authors
Section: admin
Depends: libc6 (>= 2.28)
Recommends: openmpi-bin, libopenmpi-dev, libucx-dev, ucx-utils, g++
Description: {summary}
"""


def run(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def carried_libraries(program: Path, conda: Path) -> dict[str, Path]:
    """By the name that they are loaded as. What is not in the environment belongs to glibc."""
    loaded = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (\S+) \(", run("ldd", program))}
    return {name: path for name, path in loaded.items() if path.is_relative_to(conda)}


def packages_of(files: list[Path], conda: Path) -> list[Package]:
    wanted = {str(path.relative_to(conda)) for path in files}
    packages = [json.loads(path.read_text()) for path in sorted(conda.glob("conda-meta/*.json"))]
    return [one for one in packages if one["name"] in HEADER_ONLY or wanted.intersection(one["files"])]


def copy_licences(packages: list[Package], conda: Path, folder: Path) -> None:
    lines = []
    for package in packages:
        name = package["name"]
        texts = [Path(package["extracted_package_dir"], "info/licenses")]
        texts += {(conda / file).parent for file in package["files"] if file.startswith("share/licenses/")}
        for text in filter(Path.is_dir, texts):
            shutil.copytree(text, folder / name, dirs_exist_ok=True)
        if not (folder / name).is_dir():
            sys.exit(f"There is no licence text for {name}. Remove {conda}, and run this again.")
        lines.append(f"{name} {package['version']}: {package['license']}\n")
    # GCC's libraries come with their exception to the GPL only, and not with the GPL itself.
    patchelf = json.loads(next(conda.glob("conda-meta/patchelf-*.json")).read_text())
    shutil.copyfile(Path(patchelf["extracted_package_dir"], "info/licenses/COPYING"), folder / "libgcc/GPL-3.0")
    heading = "hatmpi carries these conda-forge packages. Their recipes there name their source code.\n\n"
    (folder / "README").write_text(heading + "".join(lines))


def assemble(build: Path, conda: Path, tree: Path) -> None:
    run("cmake", "--install", build, "--component", "portable", "--strip", "--prefix", tree)
    program = tree / "bin/hatmpi"
    libraries = carried_libraries(program, conda)
    (tree / LIBRARIES).mkdir(parents=True)
    for name, path in libraries.items():
        shutil.copyfile(path, tree / LIBRARIES / name)
        run("strip", "--strip-unneeded", tree / LIBRARIES / name)
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", tree / LIBRARIES / name)
    # An RPATH outranks the LD_LIBRARY_PATH of a site's modules, and no child inherits it.
    run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/../{LIBRARIES}", program)
    copy_licences(packages_of(list(libraries.values()), conda), conda, tree / LICENCES)
    run("chmod", "-R", "u+w,a+rX,go-w", tree)


def write_rpm(tree: Path, version: str, out: Path) -> None:
    spec = tree.parent / "hatmpi.spec"
    spec.write_text(SPEC.format(version=version, summary=SUMMARY, licences=LICENCES, tree=tree))
    run("rpmbuild", "--quiet", "-bb", "--define", f"_topdir {tree.parent}/rpm", spec)
    shutil.copy(next(tree.parent.glob("rpm/RPMS/*/*.rpm")), out)


def write_deb(tree: Path, version: str, out: Path) -> None:
    root = tree.parent / "deb"
    shutil.copytree(tree, root / "usr")
    (root / "DEBIAN").mkdir()
    architecture = run("dpkg", "--print-architecture").strip()
    (root / "DEBIAN/control").write_text(CONTROL.format(version=version, summary=SUMMARY, architecture=architecture))
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z1", "--build", root, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "conda", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    version = run(arguments.build / "bin/hatmpi", "--version").split()[-1]
    name = f"hatmpi-{version}-portable-{platform.machine()}"
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, name)
        assemble(arguments.build, arguments.conda, tree)
        run("tar", "--owner=0", "--group=0", "-czf", arguments.out / f"{name}.tar.gz", "-C", scratch, name)
        for tool, write in (("rpmbuild", write_rpm), ("dpkg-deb", write_deb)):
            if shutil.which(tool):
                write(tree, version, arguments.out)
            else:
                print(f"{tool} is not on the PATH, so its package is left out.", file=sys.stderr)
    print(*sorted(arguments.out.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
