"""The programs of applications.py, each with an input that takes about a second."""

import dataclasses
import itertools
import os
import shutil
from pathlib import Path

import harness
from profile_overhead import hpcc_input

SILICON = """&control
  pseudo_dir = '.', disk_io = 'none'
/
&system
  ibrav = 1, celldm(1) = 10.2, nat = 8, ntyp = 1, ecutwfc = 16
/
&electrons
  diagonalization = 'cg'
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
{atoms}
K_POINTS automatic
1 1 1 1 1 1
"""
# The others were not looked at while hatmpi was designed.
DEVELOPED_ON = ("is", "ft", "espresso")


@dataclasses.dataclass
class Program:
    name: str
    words: list[str]
    # Finds its own timer, or with `is_rate` its rate. Without one, wall time counts.
    metric: str = ""
    is_rate: bool = False

    def is_held_out(self) -> bool:
        return self.name.split(".")[0] not in DEVELOPED_ON


def espresso(packages: Path, inputs: Path) -> Program:
    shutil.copy(next(inputs.rglob("Si.pz-vbc.UPF")), ".")
    corners = [corner for corner in itertools.product((0, 0.5), repeat=3) if sum(corner) % 1 == 0]
    atoms = [" ".join(["Si", *(str(x + shift) for x in corner)]) for corner in corners for shift in (0, 0.25)]
    Path("silicon.in").write_text(SILICON.format(atoms="\n".join(atoms)))
    words = [str(packages / "bin/pw.x"), "-nk", "1", "-nd", "1", "-in", "silicon.in"]
    return Program("espresso", words, r"PWSCF .* ([\d.]+)s WALL")


def lammps(packages: Path, inputs: Path) -> Program:
    example = next(inputs.rglob("in.peptide"))
    shutil.copy(example.with_name("data.peptide"), ".")
    Path("in.peptide").write_text(example.read_text().replace("300", "60"))
    words = [str(packages / "bin/lmp"), "-in", "in.peptide", "-log", "none"]
    return Program("lammps", words, r"Loop time of ([\d.]+)")


def fft(packages: Path) -> Program:
    libraries = (f"-I{packages}/include", f"-L{packages}/lib", f"-Wl,-rpath,{packages}/lib", "-lfftw3_mpi", "-lfftw3")
    harness.run("mpicxx", "-O2", Path(__file__).with_name("fft.cpp"), "-o", "fft", *libraries)
    return Program("fft", [str(Path("fft").resolve())], r"time (\S+)")


def prepare(ranks: int, npb: Path | None) -> list[Program]:
    """Writes the inputs into the current folder. scripts/benchmark has installed the packages."""
    packages, inputs = (Path(os.environ[name]) for name in ("HATMPI_APPLICATIONS", "HATMPI_APPLICATION_INPUTS"))
    programs = [espresso(packages, inputs), lammps(packages, inputs), fft(packages)]
    # conda-forge has no HPCC.
    if (packages / "bin/hpcc").exists():
        Path("hpccinf.txt").write_text(hpcc_input(500, ranks))
        programs.append(Program("hpcc", [str(packages / "bin/hpcc")]))
    for path in sorted(npb.rglob("*.?.x")) if npb else []:
        programs.append(Program(path.stem, [str(path)], r"Mop/s total *= *([\d.]+)", True))
    return programs
