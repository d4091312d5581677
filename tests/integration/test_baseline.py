"""check and report with two runs of one machine."""

import csv
import shutil
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json

MACHINE = {"cpu": {"cores": 2}, "fabric": {"kind": "infiniband", "firmware": "20.31"}, "stack": {"openmpi": "4.1.6"}}
WINNERS = [("alltoall", "pairwise", 4, 2, [1024, 2048, 4096])]


def slowed(dataset, folder, factor, from_bytes=0):
    shutil.copytree(dataset, folder, copy_function=shutil.copyfile)
    rows = harness.rows_of(Path(folder, "measurements.csv"))
    for row in rows:
        row["time_us"] = float(row["time_us"]) * (factor if int(row["bytes"]) >= from_bytes else 1)
    with open(Path(folder, "measurements.csv"), "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return folder


@pytest.mark.parametrize("old, new", [("peak", "peak-rerun"), ("peak-rerun", "peak")])
def test_a_real_rerun_raises_nothing_and_slower_large_messages_do(shared, old, new):
    old, new = shared / "datasets" / old, shared / "datasets" / new
    assert hatmpi_json("check", old, "--against", new)["changes"] == []
    changes = hatmpi_json("check", old, "--against", slowed(new, "slow", 1.5, 65536), status=3)["changes"]
    assert {"allreduce between nodes", "alltoall between nodes"} <= {change["subject"] for change in changes}
    assert all(change["from_bytes"] >= 65536 and 1.35 < change["ratio"] < 1.7 for change in changes)


def test_a_slowdown_stands_beside_what_changed_in_the_machine():
    machine = Path(slowed(made_up.dataset("old", MACHINE, WINNERS), "new", 2), "machine.yaml")
    machine.write_text(machine.read_text().replace("20.31", "20.41"))
    output = hatmpi("check", "old", "--against", "new", status=3).stdout
    assert output.startswith("The new run is slower.") and "1 KiB to 4 KiB  2.00x slower" in output
    assert "fabric.firmware was 20.31 and is 20.41" in output
    assert "2.00x faster" in hatmpi("check", "new", "--against", "old").stdout


def test_bundles_with_the_same_rules_differ_when_every_time_has_doubled():
    made_up.bundle("old", MACHINE, WINNERS)
    hatmpi("emit", "--data", slowed("old.data", "slow", 2), "--trust", "measured", "--out", "new")
    shutil.rmtree("old.data")
    assert "2.00x slower" in hatmpi("check", "old", "--against", "new", status=3).stdout
    assert hatmpi_json("check", "old", "--against", "slow", status=3)["slower"]


def test_runs_with_nothing_in_common_are_not_called_equal():
    made_up.dataset("old", MACHINE, WINNERS)
    made_up.dataset("new", MACHINE, [("alltoall", "pairwise", 8, 4, [1024])])
    assert "no timing in common" in hatmpi("check", "old", "--against", "new", status=2).stderr


@pytest.mark.parametrize("baseline", ["b", "b.data"])
def test_tune_does_not_hold_a_dataset_against_itself(baseline):
    made_up.bundle("b", MACHINE, WINNERS)
    errors = hatmpi("tune", "--out", "b", "--dataset", "b.data", "--baseline", baseline, status=2).stderr
    assert "compare it with itself" in errors


def test_the_report_draws_both_runs_and_each_node():
    slowed(made_up.dataset("old", MACHINE, WINNERS), "new", 2)
    shutil.copytree(harness.SOURCE / "tests/fixtures/format-2/run", "new", dirs_exist_ok=True)
    Path("old/run.yaml").write_text("format: 1\ndate: <b>May</b>\nhosts: [<i>]\n")
    hatmpi("report", "new", "--baseline", "old", "--out", "page.html")
    page = Path("page.html").read_text()
    assert "Measured on 2026-01-31 with n1, n2, n3." in page and "<b>May" not in page and "&lt;b&gt;May" in page
    assert "2.00x slower" in page and "earlier run, 1 KiB: 5 µs" in page and "this run, 1 KiB: 10 µs" in page
    assert "These nodes are slow: n2." in page
    assert 'fill="#b2182b"><title>n2: 46.6 Gb/s' in page and 'fill="#9ecae1"><title>n1: 93.2 Gb/s' in page
