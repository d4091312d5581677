"""hatmpi export, and reading its archives."""

import gzip
import tarfile
from pathlib import Path

import pytest
import yaml

import made_up
from harness import hatmpi, hatmpi_json

MACHINE = {
    "name": "wombat-epyc",
    "site": "Acme Labs",
    "cpu": {"model": "AMD EPYC 7763", "arch": "x86_64", "cores": 128},
    "kernel": "5.14.0-acme",
    "fabric": {"kind": "infiniband", "rate_gbps": 200, "adapter": "Wombat's CX-6", "topology": "fat-tree in hall B"},
    "stack": {
        "openmpi": "4.1.6acme1",
        "env_list": "HOME=/home/alice",
        "han_rules_file": "/home/alice/han.rules",
        "net_devices": "burrow_ib0:1",
        "ucx_tls": "rc,alice",
    },
    "site_settings": [{"variable": "UCX_LOG_FILE", "value": "/home/alice/ucx.log"}],
    "ports": [{"device": "burrow_ib0", "port": 1}],
}
WINNERS = [("allreduce", "recursive_doubling", 256, 2, [4096, 8192, 16384])]


@pytest.fixture
def dataset():
    folder = made_up.dataset("d", MACHINE, WINNERS, {"inter": 65536})
    (folder / "run.yaml").write_text("format: 1\ndate: 2026-01-31\nhosts: [quokka01, quokka02]\n")
    (folder / "health.csv").write_text("host,test,time_us,verdict\nquokka01,copy,50,ok\n")
    (folder / "notes.txt").write_text("ask alice")
    header, *rows = (folder / "measurements.csv").read_text().splitlines()
    labelled = [header + ",threshold", *(row + ",ucx_net_devices=burrow_ib0_1" for row in rows)]
    (folder / "measurements.csv").write_text("\n".join(labelled))
    return folder


def test_nothing_in_the_archive_names_a_host_user_path_or_site(dataset):
    hatmpi("export", dataset, "--out", "d.tar.gz", env={"USER": "alice"})
    with tarfile.open("d.tar.gz") as archive:
        assert {(one.uid, one.uname, one.mtime) for one in archive} == {(0, "", 0)}
        files = {one.name: archive.extractfile(one).read().decode() for one in archive}
    assert set(files) == {"machine.yaml", "measurements.csv", "thresholds.csv"}
    for word in ("wombat", "acme", "alice", "quokka", "burrow", "hall", "/home"):
        assert word not in str(files).lower()
    machine = yaml.safe_load(files["machine.yaml"])
    assert machine["cpu"] == MACHINE["cpu"] and machine["stack"] == {"openmpi": "4.1.6"}
    assert machine["fabric"] == {"kind": "infiniband", "rate_gbps": 200, "topology": "fat-tree"}
    hatmpi("export", dataset, "--out", "again.tar.gz", env={"USER": "alice"})
    assert Path("again.tar.gz").read_bytes() == Path("d.tar.gz").read_bytes()


def test_train_and_evaluate_read_the_archive_as_the_dataset(dataset):
    hatmpi("export", dataset, "--out", "a:b.tar.gz")
    records = [hatmpi_json("train", one, "--out", "m")["trained_on"] for one in (dataset, "a:b.tar.gz")]
    assert records[0][0]["rows"] == records[1][0]["rows"] > 0
    scores = [hatmpi_json("evaluate", one, "--model", "m")["means"] for one in (dataset, "a:b.tar.gz")]
    assert [row["cells"] for row in scores[0]] == [row["cells"] for row in scores[1]] != []


def test_bad_archives_are_refused_by_cause(dataset):
    def error_for(name):
        return hatmpi("train", name, "--out", "m", status=2).stderr

    Path("text.tar.gz").write_text("no archive")
    assert "cannot be read as a .tar.gz" in error_for("text.tar.gz")
    with tarfile.open("two.tar.gz", "w:gz") as archive:
        archive.add(dataset, "a")
        archive.add(made_up.dataset("e", MACHINE), "b")
    assert "more than one" in error_for("two.tar.gz")
    (dataset / "measurements.csv").write_text("collective\n")
    with tarfile.open("bad.tar.gz", "w:gz") as archive:
        archive.add(dataset)
    assert "bad.tar.gz/measurements.csv" in error_for("bad.tar.gz")
    with tarfile.open("many.tar.gz", "w:gz") as archive:
        for number in range(10_001):
            archive.addfile(tarfile.TarInfo(str(number)))
    assert "limit of 10000 members" in error_for("many.tar.gz")
    huge = tarfile.TarInfo("other")
    huge.size = 2**31
    Path("huge.tar.gz").write_bytes(gzip.compress(huge.tobuf() + bytes(1024)))
    assert "1 GiB unpacked" in error_for("huge.tar.gz")
    Path("cut.tar.gz").write_bytes(Path("bad.tar.gz").read_bytes()[:-200])
    assert "cannot be read as a .tar.gz" in error_for("cut.tar.gz")
    assert ".tar.gz" in hatmpi("export", "e", "--out", "e.zip", status=2).stderr
    assert "no timings" in hatmpi("export", "e", "--out", "e.tar.gz", status=2).stderr
