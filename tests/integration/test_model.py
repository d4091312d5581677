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
    assert confident["speedup"] >= 1.14 and confident["slower_than_default"] <= 0.01
    assert confident["claimed"] == pytest.approx(confident["realised"], rel=0.1)
    assert confident["within_interval"] >= 0.8 * confident["claims"]
    alltoall = [row for row in evaluation["results"] if (row["collective"], row["method"]) == ("alltoall", "confident")]
    assert max(row["speedup"] for row in alltoall) > 1.1 and min(row["speedup"] for row in alltoall) >= 1
    for site in ("leonardo", "marenostrum5", "olcf"):
        at_site = pooled(evaluation, "confident", site)
        assert at_site["speedup"] >= 1 and at_site["claimed"] == pytest.approx(at_site["realised"], rel=0.1)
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
        "--level",
        "fast",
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


def test_training_on_a_sites_small_jobs_makes_confident_rules_for_its_large_ones_better(shared, without_olcf):
    summit = shared / "datasets/summit"
    filtered(summit, "small", lambda row: row if int(row["ranks"]) <= 256 else None)
    filtered(summit, "large", lambda row: row if int(row["ranks"]) > 256 else None)
    trained_on = hatmpi_json("train", "small", "--base", without_olcf, "--out", "mine")["trained_on"]
    before, after = (
        pooled(hatmpi_json("evaluate", "large", "--model", model, *BOTH), "confident")
        for model in (without_olcf, "mine")
    )
    assert after["slowdown"] < before["slowdown"] and len(trained_on) == 4


def test_a_predicted_threshold_is_only_suggested_until_such_nodes_were_measured():
    emit = ("emit", "--machine", EXAMPLE, "--nodes", 4, "--out", "b")
    assert "The model suggests UCX_RNDV_SEND_NBR_THRESH=" in hatmpi(*emit).stdout
    emit += ("--level", "fast")
    assert "The model suggests UCX_RNDV_SEND_NBR_THRESH=" in hatmpi(*emit).stdout
    assert "UCX_RNDV" in Path("b/ucx.conf").read_text() and "UCX" not in str(made_up.variables("b"))
    suggested = made_up.manifest("b")["thresholds"]
    assert suggested["range"]["low"] <= suggested["blocking"] <= suggested["range"]["high"]
    made_up.dataset("d", yaml.safe_load(EXAMPLE.read_text()), crossovers={"intra": 65536, "inter": 65536})
    hatmpi("train", "d", "--base", "bundled", "--out", "m")
    hatmpi(*emit, "--model", "m")
    assert "\nUCX_RNDV_THRESH=65536" in Path("b/ucx.conf").read_text()
    Path("other.yaml").write_text(EXAMPLE.read_text().replace("7763", "9654"))
    assert not hatmpi_json(*emit[:2], "other.yaml", *emit[3:], "--model", "m")["thresholds"]["set"]


def test_thresholds_from_one_machine_are_not_set_at_other_sites():
    configurations = list((harness.SOURCE / "data/thresholds").iterdir())
    scores = hatmpi_json("evaluate", *configurations)["thresholds"]
    assert len(scores["results"]) == 18 and not any(scores["carries_over"].values())
    assert scores["mean"]["loss"] < scores["mean"]["default_loss"]
    assert "two threshold sweeps" in hatmpi("evaluate", configurations[0], status=2).stderr
    Path("m.yaml").write_text("format: 1\nname: mine\nfabric: {kind: tcp, rate_gbps: 10}\nstack: {ucx: 1.13.1}\n")
    found = hatmpi_json("emit", "--machine", "m.yaml", "--nodes", 2, "--ranks-per-node", 1, "--out", "b")["thresholds"]
    assert not found["set"] and "had not seen" in found["reason"]


def test_a_threshold_that_gains_on_held_out_sites_is_set():
    machine = {"fabric": {"kind": "roce", "rate_gbps": 100}}
    sites = [made_up.dataset(name, {**machine, "name": name}, crossovers={"inter": 65536}) for name in "abc"]
    assert hatmpi_json("evaluate", *sites)["thresholds"]["carries_over"] == {"infiniband": True}
    hatmpi("train", *sites, "--out", "m")
    emitted = hatmpi_json("emit", "--machine", EXAMPLE, "--nodes", 4, "--model", "m", "--out", "b2")
    assert emitted["other_level"]["thresholds"]["set"] and not emitted["thresholds"]["set"]


def test_one_latency_log_gives_a_site_its_own_threshold():
    rows = [f"{size} {1 + size / 8000 if size < 2**18 else 5 + size / 24000:.2f}" for size in (2**i for i in range(23))]
    Path("log").write_text("\n".join(["# OSU MPI Latency Test v7.3", "# Size Latency (us)", *rows, ""]))
    flags = ("log", "--out", "d", "--machine", EXAMPLE, "--path", "inter", "--threshold", "default")
    assert [hatmpi_json("import", *flags)[key] for key in ("inferred", "already_present")] == [20, 23]
    assert {row["protocol"] for row in rows_of("d/thresholds.csv") if row["origin"] == "measured"} == {"default"}
    found = hatmpi_json("emit", "--data", "d", "--nodes", 8, "--out", "b")["other_level"]["thresholds"]
    assert (found["set"], found["origin"], found["blocking"]) == (True, "inferred", 65536) and "inter" not in found
    measured = hatmpi_json("emit", "--data", "d", "--trust", "measured", "--out", "b")
    assert not measured["other_level"]["thresholds"]["set"]


def predicted_between_nodes(machine, per_node):
    hatmpi("emit", "--machine", machine, "--nodes", 16, "--ranks-per-node", per_node, "--level", "fast", "--out", "b")
    return [(name, rule) for name, block, rule in made_up.changes("b")
            if block["min_ranks"] > per_node and rule["origin"] == "predicted"]


def test_predictions_come_with_intervals_and_stop_at_dense_nodes():
    rules = predicted_between_nodes(EXAMPLE, 32)
    assert {"allreduce", "alltoall"} <= {name for name, _ in rules}
    assert all(1 <= rule["low"] <= rule["speedup"] <= rule["high"] for _, rule in rules)
    assert {name for name, _ in predicted_between_nodes(EXAMPLE, 128)} & {"allreduce", "alltoall"} == {"alltoall"}
    assert predicted_between_nodes(EXAMPLE, 192) == []


def test_a_known_sites_name_unlocks_nothing_for_other_hardware(shared):
    def reasons_for_bcast(dataset):
        predicted_between_nodes(shared / dataset / "machine.yaml", 24)
        blocks = made_up.manifest("b")["collectives"]["bcast"]
        return {size.get("reason") for block in blocks for size in block["sizes"]}

    assert "not_validated" not in reasons_for_bcast("datasets/orfeo-epyc")
    assert "not_validated" in reasons_for_bcast("more-data/orfeo-thin")


def test_four_nodes_stand_for_summits_larger_jobs(shared, without_olcf):
    summit = shared / "datasets/summit"
    hatmpi("bench", "--replay", summit, "--model", without_olcf, "--nodes", 49, "--measure-nodes", 4, "--out", "d")
    assert max(int(row["nodes"]) for row in rows_of("d/measurements.csv")) == 4
    filtered(summit, "large", lambda row: row if 128 < int(row["ranks"]) <= 1024 else None)
    alone, helped = (
        pooled(hatmpi_json("evaluate", "large", "--model", without_olcf, *data, *BOTH), "confident")
        for data in ((), ("--data", "d"))
    )
    assert helped["top5"] >= 0.85 and helped["speedup"] > alone["speedup"]


@pytest.mark.parametrize(
    "change, flags, reason",
    [
        ({"fabric": {"kind": "omnipath"}}, [], "unfamiliar_fabric"),
        ({}, ["--nodes", 1024], "unfamiliar_shape"),
        ({}, ["--openmpi", "5.0.7", "--ranks-per-node", 32], "unknown_default"),
    ],
)
def test_confident_leaves_alone_what_the_model_has_not_seen(change, flags, reason):
    Path("m.yaml").write_text(yaml.safe_dump({**yaml.safe_load(EXAMPLE.read_text()), **change}))
    flags = flags if "--nodes" in flags else [*flags, "--nodes", 16]
    result = hatmpi_json("emit", "--machine", "m.yaml", "--out", "b", "--collectives", "allreduce", *flags)
    largest = result["collectives"]["allreduce"][-1]["sizes"]
    assert {(size["algorithm"], size["reason"]) for size in largest if size["origin"] != "counted"} == {
        ("default", reason)
    }
    assert "hatmpi bench" in result["measure_with"]


def test_a_replay_asks_for_a_share_of_the_recorded_rows_and_does_well_on_another_run(shared, without_olcf):
    searched, scored = shared / "datasets/peak-rerun", shared / "datasets/peak"
    hatmpi("bench", "--replay", searched, "--model", without_olcf, "--assume-commutative", "--out", "d")

    def key(row):
        return (*(row[name] for name in ("collective", "algorithm", "ranks", "bytes")), float(row["time_us"]))

    recorded = {
        key(row) for row in rows_of(searched / "measurements.csv") if row["collective"] in ("allreduce", "alltoall")
    }
    asked = [key(row) for row in rows_of("d/measurements.csv")]
    assert set(asked) <= recorded and len(asked) == len(set(asked)) <= 0.3 * len(recorded)
    score = pooled(hatmpi_json("evaluate", scored, "--model", without_olcf, "--data", "d", *BOTH), "confident")
    assert score["top5_where_measured"] >= 0.88 and score["speedup"] >= 1.25


@pytest.mark.mpi
def test_the_model_needs_no_thread_where_none_can_be_started():
    no_threads = {"OMP_NUM_THREADS": 4, "OMP_STACKSIZE": "900000G"}
    example = harness.SOURCE / "configs/machines/example-hdr.yaml"
    assert harness.hatmpi_json("emit", "--machine", example, "--nodes", 2, "--out", "b", env=no_threads)["collectives"]
