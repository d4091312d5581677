"""health on real nodes. Who is slow is decided on the rehearsal cluster; here a fault is beyond any noise."""

import datetime
import json
import os
from pathlib import Path

import pytest
import yaml

import harness

pytestmark = pytest.mark.mpi


@pytest.fixture(scope="module")
def one_throttled():
    if os.geteuid() != 0:
        pytest.skip("needs root for network namespaces")
    with harness.namespace_cluster(nodes=3) as cluster:
        harness.throttle(cluster.hosts[1], "40mbit")
        yield cluster


def test_tune_names_a_throttled_node_and_writes_nothing(one_throttled):
    flags = ("--out", "b", "--hostfile", one_throttled.hostfile, "--ranks-per-node", 1)
    health = one_throttled.json("tune", *flags, status=3)["health"]
    slow = one_throttled.hosts[1]
    assert slow in health["slow_nodes"] and health["hosts"] == one_throttled.hosts
    assert any(finding.startswith(f"Node {slow} is slow: its bandwidth") for finding in health["findings"])
    assert list(Path().iterdir()) == []


def test_health_times_each_test_on_each_node(two_nodes):
    flags = ("--out", "d", "--hostfile", two_nodes.hostfile, "--ranks-per-node", 2)
    done = two_nodes.hatmpi("health", "--json", *flags, status=None)
    health = json.loads(done.stdout)
    assert done.returncode == (0 if health["healthy"] else 3) and health["hosts"] == two_nodes.hosts
    assert [(test["test"], len(test["by_host_us"])) for test in health["tests"]] == [
        (name, 2) for name in ("copy", "collective", "latency", "bandwidth")
    ]
    assert len(harness.rows_of("d/health.csv")) == 8 and harness.hatmpi_json("check", "d", "--against", "d")["timings"]
    harness.hatmpi("report", "d", "--out", "page.html")
    assert "Node by node" in Path("page.html").read_text()


def test_the_worker_takes_a_request_for_thousands_of_nodes():
    teams = ",".join(map(str, range(3000, -1, -1)))
    Path("request").write_text(f"nodes bytes=4096 collective=1 timeout=60 teams={teams}\n")
    worker = harness.BUILD / "libexec/hatmpi/hatmpi-worker"
    assert "result team=3000 " in harness.run("sh", "-c", 'mpirun -n 2 --oversubscribe "$0" <request', worker).stdout


def test_a_dataset_and_its_report_carry_the_date_and_the_hosts(two_nodes):
    first_day = str(datetime.date.today())
    flags = ("--no-threshold", "--max-bytes", 4, "--hostfile", two_nodes.hostfile, "--ranks-per-node", 1)
    two_nodes.hatmpi("bench", "--out", "d", *flags)
    run = yaml.safe_load(Path("d/run.yaml").read_text())
    assert run["hosts"] == two_nodes.hosts and str(run["date"]) in (first_day, str(datetime.date.today()))
    harness.hatmpi("emit", "--data", "d", "--out", "b")
    harness.hatmpi("report", "b", "--out", "page.html")
    assert f"Measured on {run['date']} with {', '.join(two_nodes.hosts)}." in Path("page.html").read_text()
