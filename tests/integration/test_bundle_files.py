"""Writing a bundle loses nothing: neither the user's files, nor anything when it is killed."""

import itertools
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi

MACHINE = {"cpu": {"cores": 8}, "stack": {"openmpi": "4.1.6", "ucx": "1.15.0"}}
WINNERS = [("alltoall", "pairwise", 16, 2, [4096])]
EMIT = ("emit", "--data", "d", "--trust", "measured", "--out", "out/b")


@pytest.mark.parametrize("before", ["nothing", "a folder", "a bundle"])
def test_after_a_kill_at_any_step_the_same_command_finishes_and_leaves_no_litter(before):
    made_up.dataset("d", MACHINE, WINNERS)
    Path("out").mkdir()
    if before == "a folder":
        Path("out/b/.git").mkdir(parents=True)
    if before == "a bundle":
        hatmpi(*EMIT[:2], made_up.dataset("old", MACHINE, crossovers={"intra": 65536}), *EMIT[3:], "--name", "old")
    shutil.copytree("out", "start", symlinks=True)
    hatmpi(*EMIT)
    whole, names = made_up.snapshot("out"), sorted(Path("out").rglob("*"))
    for step in itertools.count(1):
        shutil.rmtree("out")
        shutil.copytree("start", "out", symlinks=True)
        if (
            hatmpi(*EMIT, env={"LD_PRELOAD": harness.HELPERS / "libkiller.so", "KILL_AT": step}, status=None).returncode
            == 0
        ):
            break
        assert before != "nothing" or not Path("out/b").exists()
        hatmpi(*EMIT)
        assert made_up.snapshot("out") == whole and sorted(Path("out").rglob("*")) == names
    assert step > 10


@pytest.mark.parametrize(
    "name",
    [
        "unload.sh",
        "unload.csh",
        "loader/choose.sh",
        "tuning.sha256",
        "tuning.yaml",
        "evidence/measurements.csv",
        "modulefiles/hatmpi/made-up.lua",
    ],
)
def test_no_file_of_a_foreign_folder_is_overwritten(name):
    made_up.dataset("d", MACHINE, WINNERS)
    Path("out/b", name).parent.mkdir(parents=True)
    Path("out/b", name).write_text("mine")
    assert name in hatmpi(*EMIT, status=2).stderr
    assert made_up.snapshot("out") == {f"out/b/{name}": b"mine"}


def test_nor_is_a_file_that_the_user_added_to_a_bundle():
    made_up.dataset("d", MACHINE, WINNERS)
    hatmpi(*EMIT)
    Path("out/b/modulefiles/hatmpi/mine.lua").write_text("mine")
    before = made_up.snapshot("out")
    assert "mine.lua" in hatmpi(*EMIT, "--name", "mine", status=2).stderr and made_up.snapshot("out") == before
