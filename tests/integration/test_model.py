"""train, evaluate and the replayed search."""

import csv
import os
import shutil
from pathlib import Path

import pytest
import yaml

import harness
import made_up
from harness import hatmpi, hatmpi_json, rows_of

EXAMPLE = harness.SOURCE / "configs/machines/example-hdr.yaml"
BOTH = ("--collectives", "allreduce,alltoall")


def pooled(evaluation, method, site="mean"):
    return next(
        row
        for row in evaluation["results"] + evaluation["means"]
        if (row["site"], row["collective"], row["method"]) == (site, "allreduce+alltoall", method)
        and row["assume_commutative"]
    )


def filtered(source, target, change):
    """A copy of a dataset in which `change` maps each row to a row, or to None."""
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    Path(target).chmod(0o755)
    rows = [row for row in map(change, rows_of(Path(source, "measurements.csv"))) if row]
    with open(Path(target, "measurements.csv"), "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return target


@pytest.fixture
def without_olcf(shared):
    hatmpi(
        "train", *(shared / "datasets" / name for name in ("leonardo", "marenostrum5", "orfeo-epyc")), "--out", "model"
    )
    return "model"


def test_held_out_sites_gain_and_almost_never_lose(shared):
    evaluation = hatmpi_json("evaluate", *(shared / "datasets").iterdir(), *BOTH)
    confident = pooled(evaluation, "confident")
    assert confident["speedup"] >= 1.10 and confident["slower_than_default"] <= 0.02
    assert all(pooled(evaluation, "confident", site)["speedup"] >= 1 for site in ("leonardo", "marenostrum5", "olcf"))
    assert pooled(evaluation, "all")["slowdown"] <= 1.05
    assert pooled(evaluation, "all")["top5"] > pooled(evaluation, "best_single")["top5"]


def test_holding_out_a_site_equals_training_without_it(shared, without_olcf):
    summit, peak = shared / "datasets/summit", shared / "datasets/peak"
    others = [shared / "datasets" / name for name in ("leonardo", "marenostrum5", "orfeo-epyc")]
    held_out = hatmpi_json("evaluate", summit, peak, *others, *BOTH)
    assert [row for row in held_out["results"] if row["site"] == "olcf"] == hatmpi_json(
        "evaluate", summit, peak, "--model", without_olcf, *BOTH
    )["results"]


def test_evaluate_scores_what_emit_writes(shared):
    summit = shared / "datasets/summit"
    hatmpi(
        "emit",
        "--machine",
        summit / "machine.yaml",
        "--nodes",
        49,
        "--ranks-per-node",
        42,
        "--trust",
        "all",
        "--out",
        "b",
    )
    rules = made_up.classic_rules("b")
    names = {1: "linear", 2: "pairwise", 3: "modified_bruck", 4: "linear_sync"}

    def crown(row):
        ranks, size = int(row["ranks"]), int(row["bytes"])
        chosen = made_up.algorithm_at(rules, "alltoall", ranks, ranks * size)
        if row["collective"] == "alltoall" and chosen and ranks < 2048 and size < 2**17:
            return {**row, "time_us": 1 if row["algorithm"] == names[chosen] else 2}

    scores = hatmpi_json("evaluate", filtered(summit, "d", crown), "--model", "bundled")["results"]
    score = next(row for row in scores if row["method"] == "all" and not row["assume_commutative"])
    assert score["cells"] > 5 and score["exact"] == 1


def test_equal_input_gives_an_equal_model_in_any_order(shared):
    datasets = [shared / "datasets/leonardo", shared / "datasets/marenostrum5"]
    hatmpi("train", *datasets, "--out", "a")
    hatmpi("train", *reversed(datasets), "--out", "b")
    assert list(made_up.snapshot("a").values()) and harness.run("diff", "-r", "a", "b").stdout == ""


@pytest.mark.two_builds
def test_the_other_xgboost_predicts_the_same(shared):
    other = os.environ.get("HATMPI_OTHER_BUILD") or pytest.skip(
        "needs a build on the other stack; set HATMPI_OTHER_BUILD"
    )
    programs = [harness.HATMPI, Path(other, "bin/hatmpi")]
    for trainer in programs:
        harness.run(trainer, "train", shared / "datasets/leonardo", shared / "datasets/marenostrum5", "--out", "m")
        rules = []
        for program in programs:
            harness.run(
                program, "emit", "--machine", EXAMPLE, "--nodes", 8, "--model", "m", "--trust", "all", "--out", "b"
            )
            rules.append(Path("b/coll_tuned.rules").read_text())
        assert rules[0] == rules[1] and made_up.changes("b")


@pytest.mark.parametrize(
    "damage, message", [("trees", "is damaged"), ("predictions", "predicts differently"), ("format", "newer")]
)
def test_a_damaged_model_is_refused(damage, message):
    shutil.copytree(harness.SOURCE / "data/model", "m")
    text = Path("m/model.yaml").read_text()
    if damage == "trees":
        next(Path("m").glob("*.ubj")).write_bytes(b"{}")
    Path("m/model.yaml").write_text(
        {
            "predictions": text.replace("predictions: [", "predictions: [7, "),
            "format": "format: 99\n" + text.partition("\n")[2],
        }.get(damage, text)
    )
    assert message in hatmpi("emit", "--machine", EXAMPLE, "--nodes", 2, "--model", "m", "--out", "b", status=2).stderr


def test_a_sites_small_jobs_improve_predictions_for_its_large_ones(shared, without_olcf):
    summit = shared / "datasets/summit"
    filtered(summit, "small", lambda row: row if int(row["ranks"]) <= 256 else None)
    filtered(summit, "large", lambda row: row if int(row["ranks"]) > 256 else None)
    trained_on = hatmpi_json("train", "small", "--base", without_olcf, "--out", "mine")["trained_on"]
    before, after = (
        pooled(hatmpi_json("evaluate", "large", "--model", model, *BOTH), "all") for model in (without_olcf, "mine")
    )
    assert after["slowdown"] < before["slowdown"] and len(trained_on) == 4


def test_one_measured_dataset_makes_a_fabrics_threshold_live():
    emit = ("emit", "--machine", EXAMPLE, "--nodes", 4, "--out", "b")
    hatmpi(*emit)
    assert "UCX_RNDV" in Path("b/ucx.conf").read_text() and "hatmpi_set UCX" not in Path("b/env.sh").read_text()
    made_up.dataset("d", yaml.safe_load(EXAMPLE.read_text()), crossovers={"intra": 65536, "inter": 65536})
    hatmpi("train", "d", "--base", "bundled", "--out", "m")
    hatmpi(*emit, "--model", "m")
    assert "\nUCX_RNDV_THRESH=65536" in Path("b/ucx.conf").read_text()


def test_thresholds_are_evaluated_one_configuration_out():
    configurations = list((harness.SOURCE / "data/thresholds").iterdir())
    scores = hatmpi_json("evaluate", *configurations)["thresholds"]
    assert len(scores["results"]) == len(configurations) and scores["mean"]["loss"] < scores["mean"]["default_loss"]


@pytest.mark.parametrize(
    "change, flags, reason",
    [
        ({"fabric": {"kind": "omnipath"}}, [], "unfamiliar_fabric"),
        ({}, ["--nodes", 1024], "unfamiliar_shape"),
        ({}, ["--openmpi", "5.0.7"], "unknown_default"),
    ],
)
def test_confident_leaves_alone_what_the_model_has_not_seen(change, flags, reason):
    Path("m.yaml").write_text(yaml.safe_dump({**yaml.safe_load(EXAMPLE.read_text()), **change}))
    flags = flags if "--nodes" in flags else [*flags, "--nodes", 16]
    result = hatmpi_json("emit", "--machine", "m.yaml", "--out", "b", "--collectives", "allreduce", *flags)
    largest = result["collectives"]["allreduce"][-1]["sizes"]
    assert [(size["algorithm"], size["reason"]) for size in largest] == [("default", reason)]
    assert "hatmpi bench" in result["measure_with"]


def test_a_replay_asks_for_a_share_of_the_recorded_rows_and_does_well(shared, without_olcf):
    summit = shared / "datasets/summit"
    hatmpi("bench", "--replay", summit, "--model", without_olcf, "--assume-commutative", "--out", "d")

    def key(row):
        return (*(row[name] for name in ("collective", "algorithm", "ranks", "bytes")), float(row["time_us"]))

    recorded = {
        key(row) for row in rows_of(summit / "measurements.csv") if row["collective"] in ("allreduce", "alltoall")
    }
    asked = [key(row) for row in rows_of("d/measurements.csv")]
    assert set(asked) <= recorded and len(asked) == len(set(asked)) <= 0.3 * len(recorded)
    score = pooled(hatmpi_json("evaluate", summit, "--model", without_olcf, "--data", "d", *BOTH), "confident")
    assert score["top5_where_measured"] >= 0.97
