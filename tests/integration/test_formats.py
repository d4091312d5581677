"""What earlier releases stored still opens whole."""

import csv
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json

FIXTURES = harness.SOURCE / "tests/fixtures/format-1"
MACHINE = FIXTURES / "dataset/machine.yaml"
FAST = ("--trust", "measured", "--level", "fast", "--out", "b")


def fast_level(folder):
    """The manifest as it would be with the fast level as the default."""
    manifest = made_up.manifest(folder)
    return {**manifest, **manifest.pop("other_level")}


def filled_cells(path):
    rows = csv.DictReader(path.read_text().splitlines())
    return [{column: text for column, text in row.items() if text} for row in rows]


def test_files_of_format_1_open_whole():
    assert hatmpi_json("check", FIXTURES / "bundle", "--machine", MACHINE, status=3)["differences"] == []
    hatmpi("emit", "--data", FIXTURES / "dataset", "--model", FIXTURES / "model", *FAST)
    for name in ("evidence/measurements.csv", "evidence/thresholds.csv"):
        now, was = filled_cells(Path("b", name)), filled_cells(FIXTURES / "bundle" / name)
        assert len(now) == len(was) and all(old.items() <= new.items() for old, new in zip(was, now))
    # The fixture's one other rule rests on a single timing, which no longer counts as a gain.
    assert made_up.classic_rules("b") == {3: made_up.classic_rules(FIXTURES / "bundle")[3]}
    published = Path("p/generations", hatmpi_json("install", FIXTURES / "bundle", "--prefix", "p")["installed"])
    assert made_up.classic_rules(published, "fast.") == made_up.classic_rules(FIXTURES / "bundle")
    assert made_up.classic_rules(published) == {2: made_up.classic_rules(FIXTURES / "bundle")[2]}
    for key in ("thresholds", "collectives"):
        assert fast_level(published)[key] == made_up.manifest(FIXTURES / "bundle")[key]
    assert made_up.manifest(published)["status"] == "unverified"


def test_files_of_format_2_open_whole():
    fixtures = FIXTURES.with_name("format-2")
    assert hatmpi_json("check", fixtures / "bundle", "--machine", MACHINE, status=3)["differences"] == []
    published = Path("p/generations", hatmpi_json("install", fixtures / "bundle", "--prefix", "p")["installed"])
    was, now = made_up.manifest(fixtures / "bundle"), fast_level(published)
    assert {key for key in was if was[key] != now[key]} == {"format", "path", "files"}
    assert (now["status"], made_up.manifest(published)["status"]) == ("inconclusive", "unverified")
    shutil.copy(fixtures / "verdicts.csv", shutil.copytree(FIXTURES / "dataset", "d"))
    hatmpi("emit", "--data", "d", *FAST)
    assert [decision["algorithm"] for _, _, decision in made_up.changes("b")] == ["linear_sync"]
    assert not made_up.manifest("b")["thresholds"]["set"]


def test_a_dataset_with_a_race_opens_whole():
    hatmpi("emit", "--data", FIXTURES.with_name("format-2") / "raced-dataset", "--level", "fast", "--out", "b")
    manifest = made_up.manifest("b")
    assert manifest["layout"] == {"nodes": 1, "ranks_per_node": [2]}
    assert "blocking:131072, Allreduce ran at 0.74x" in manifest["thresholds"]["reason"]


@pytest.mark.parametrize("unknown_then", ["nothing", "halo", "send_far", "allreduce"])
def test_a_dataset_with_a_race_of_settings_opens_whole(unknown_then):
    rows = Path(shutil.copytree(FIXTURES.with_name("format-2") / "raced-settings", "d"), "traffic.csv")
    rows.write_text("".join(line for line in rows.read_text().splitlines(True) if f",{unknown_then}," not in line))
    manifest = hatmpi_json("emit", "--data", "d", "--out", "b")
    assert [one["label"] for one in manifest["settings"]] == ["ucx_tls=all"]
    assert manifest["settings"][0]["speedup"] == 7.21 or unknown_then in ("halo", "send_far")
    assert manifest["settings_left"] == ["coll_libnbc_iallreduce_algorithm", "other_pml", "ucx_rndv_scheme"]


def test_a_dataset_with_stored_arms_opens_whole():
    arms = Path(shutil.copytree(FIXTURES.with_name("format-3") / "raced-dataset", "d"), "arms.yaml")
    arms.write_text(arms.read_text().replace("value: recursive_doubling", "value: ring"))
    settings = hatmpi_json("emit", "--data", "d", "--level", "fast", "--out", "b")["settings"]
    assert [(one["value"], one["speedup"]) for one in settings] == [("all", 14.4), ("ring", 1.26)]
    arms.write_text(arms.read_text().replace("value: ring", "value: $(id)"))
    assert "must be one word" in hatmpi("emit", "--data", "d", "--out", "b", status=2).stderr


@pytest.mark.parametrize(
    "collective, algorithm, words",
    [
        ("alltoall", "modified_bruck", "transpose"),
        ("allgather", "ring", "ignored counts"),
        ("reduce_scatter", "non-overlapping", "in-place"),
    ],
)
def test_rules_of_the_first_release_that_break_programs_are_flagged(collective, algorithm, words):
    manifest = Path(shutil.copytree(FIXTURES / "bundle", "b"), "tuning.yaml")
    text = manifest.read_text().replace("  alltoall:", f"  {collective}:")
    manifest.write_text(text.replace("pairwise", algorithm).replace("linear_sync", algorithm))
    Path("b/tuning.sha256").write_text(harness.run("sha256sum", manifest).stdout)
    found = hatmpi_json("check", "b", "--machine", MACHINE, status=3)
    assert found["differences"] == [] and words in str(found["unsafe_rules"])
    assert hatmpi_json("install", "b", "--prefix", "p")["generations"][0]["unsafe_rules"] == []
    assert not any(algorithm in path.read_text() for path in Path("p/generations").glob("*/*.rules"))


def test_a_prefix_of_format_2_is_flagged_and_mended_by_installing_its_generation_again():
    prefix = Path(shutil.copytree(FIXTURES.with_name("format-2") / "prefix", "p", symlinks=True)).resolve()
    old = (prefix / "default").resolve()
    env = harness.stand_in("ompi_info", "echo Open MPI v4.1.4")

    def loaded(level=""):
        return made_up.environment_after(". p/env.sh", env={**env, "HATMPI_LEVEL": level})

    assert "unverified, unsafe" in hatmpi("install", "--prefix", "p", "--list").stdout
    faults = " ".join(hatmpi_json("install", "--prefix", "p", "--list")["generations"][0]["unsafe_rules"])
    assert all(words in faults for words in ("persistent requests", "being buffered", "ignores it", "own scripts"))
    hatmpi("install", old, "--prefix", "p")
    assert "alltoall" not in Path(loaded()[made_up.RULES]).read_text() and "UCX_RNDV_THRESH" not in loaded()
    fast = loaded("fast")
    assert Path(fast[made_up.RULES]).read_text() == (old / "coll_tuned.rules").read_text()
    assert fast["UCX_RNDV_THRESH"] == "65536" and "OMPI_MCA_coll_adapt_priority" not in fast
    # A rollback gives the old rules again, without the old guard.
    assert "is unsafe" in hatmpi("install", "--prefix", "p", "--activate", old.name).stderr
    assert loaded()[made_up.RULES] == str(old / "coll_tuned.rules") and "SLURM_TASK_PROLOG" not in loaded()
    assert "HATMPI_BUNDLE" not in loaded("safe")


def test_files_of_format_3_open_whole():
    bundle = FIXTURES.with_name("format-3") / "bundle"
    assert hatmpi_json("check", bundle, "--machine", bundle.with_name("machine.yaml"))["current"]
    published = Path("p/generations", hatmpi_json("install", bundle, "--prefix", "p")["installed"])
    was, now = made_up.manifest(bundle), made_up.manifest(published)
    assert {key for key in was if was[key] != now[key]} == {"format", "path", "files"}
    assert was["forced"] == ["scatter"] and was["other_level"]["thresholds"]["set"]


@pytest.mark.parametrize(
    "folder, seconds",
    [
        ("format-1", [21, 22.3, 17, 25.6]),
        ("format-2", [20.5, 21.9, 16.6, 25.1]),
        ("format-3", [34.4, 46.8, 27.7, 54.5]),
        ("format-4", [34.4, 48.4, 27.7, 55.4]),
    ],
)
def test_a_model_predicts_what_it_did_when_it_was_stored(folder, seconds):
    flags = "--out x --dry-run --exhaustive --nodes 1 --ranks-per-node 64 --max-bytes 16M --no-threshold"
    plan = hatmpi_json("bench", *flags.split(), "--machine", MACHINE, "--model", FIXTURES.with_name(folder) / "model")
    assert [sweep["seconds"] for sweep in plan["sweeps"] if sweep["ranks"] >= 48] == seconds


def test_a_model_with_a_feature_of_a_later_release_is_refused_by_name():
    index = Path(shutil.copytree(FIXTURES.with_name("format-2") / "model", "m"), "model.yaml")
    index.write_text(index.read_text().replace("barrier.tree", "scan.linear"))
    assert (
        "scan.linear" in hatmpi("emit", "--data", FIXTURES / "dataset", "--model", "m", "--out", "b", status=2).stderr
    )


def test_a_profile_of_format_1_steers_the_plan():
    flags = ("--out", "x", "--dry-run", "--no-threshold", "--machine", MACHINE, "--workload", FIXTURES / "profile.yaml")
    sweeps = hatmpi_json("bench", *flags)["sweeps"]
    assert [(sweep["sweep"], sweep["ranks"], sweep["max_bytes"]) for sweep in sweeps] == [
        ("gather", 4, 4 << 20),
        ("reduce_scatter", 4, 4096),
        ("allreduce", 4, 1024),
        ("alltoall", 4, 1024),
    ]


def test_a_prefix_of_format_1_takes_a_new_generation_and_rolls_back():
    prefix = Path(shutil.copytree(FIXTURES / "prefix", "stage/opt/hatmpi", symlinks=True))
    generations = made_up.snapshot(prefix / "generations")

    def defaults(*words):
        listing = hatmpi_json("install", *words, "--prefix", "/opt/hatmpi", "--destdir", "stage")["generations"]
        return {entry["id"]: entry["default"] for entry in listing}

    older, newer = "fixture-f6fbf351c657", "fixture-99a3f52ea298"
    assert defaults("--list") == {older: False, newer: True}
    assert hatmpi_json("check", prefix / "generations" / older, "--machine", MACHINE, status=3)["differences"] == []
    after_upgrade = defaults(FIXTURES.with_name("format-2") / "bundle")
    assert len(after_upgrade) == 3 and not after_upgrade[older] and not after_upgrade[newer]
    assert (prefix / "task-prolog.sh").read_text() == (harness.SOURCE / "loaders/task-prolog.sh").read_text()
    assert defaults("--activate", older)[older]
    assert (prefix / "default").resolve().name == older
    history = hatmpi_json("install", "--prefix", prefix, "--history")["history"]
    assert [one["change"] for one in history].count("activated") == 4 and history[-1]["generation"] == older
    assert f"data /opt/hatmpi/loader/{older}.txt\nnames default\n" in (prefix / "loader/settings.txt").read_text()
    assert generations.items() <= made_up.snapshot(prefix / "generations").items()
