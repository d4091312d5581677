"""Against real slurmctld and slurmd."""

import json
from pathlib import Path

import pytest
import yaml

import harness
from harness import rows_of

QUICK = ("--no-threshold", "--max-bytes", 16, "--ranks-per-node", 1)


def test_probe_reaches_a_partition_from_the_login_node(login):
    machine = yaml.safe_load(login.hatmpi("probe", "--partition", "compute", "--nodes", 2).stdout)
    assert machine["name"] == "testcluster" and machine["fabric"]["mtu"] == 1500
    assert "srun" in login.hatmpi("probe", "--partition", "absent", status=1).stderr


@pytest.mark.parametrize("launcher", ["mpirun", "srun"])
def test_an_allocation_gives_the_nodes_and_the_budget(login, launcher):
    done = login.run(
        "salloc",
        "--nodes=2",
        "--ntasks-per-node=1",
        "--time=10",
        harness.HATMPI,
        "bench",
        "--out",
        "d",
        "--launcher",
        launcher,
        *QUICK[:-2]
    )
    assert "the allocation has 10 min left" in done.stderr
    assert {(row["ranks"], row["nodes"]) for row in rows_of("d/measurements.csv")} == {("2", "2")}


def test_submit_runs_the_same_command_as_a_job(login):
    folder = "a b $(touch pwned)"
    job = login.json(
        "bench", "--out", folder, "--submit", "--wait", "--nodes", 2, "--partition", "other", "--time", 5, *QUICK
    )
    assert rows_of(Path(folder, "measurements.csv")) and "new_rows" in Path(job["output"]).read_text()
    assert "Partition=other" in login.run("scontrol", "show", "job", job["job"]).stdout and not Path("pwned").exists()
    assert "sbatch refused" in login.hatmpi("bench", "--out", "d", "--submit", "--partition", "absent", status=1).stderr


def test_waiting_shows_the_outcome_and_the_command_that_continues(login):
    flags = ("--submit", "--wait", "--nodes", 2, "--time", 5, "--budget", "0.001s")
    output = login.hatmpi("tune", "--out", "b", *flags, *QUICK, status=1).stdout
    assert "The time ran out" in output and "tune --out b --submit --wait" in output and "allocation has" not in output


def test_any_option_reaches_sbatch(login):
    options = "--comment='a $b' --mem-per-cpu 0 -o %j.log"
    flags = ("--submit", "--wait", "--exclude", login.hosts[0], "--sbatch-args", options, "--ranks-per-node", 1)
    job = login.json("health", *flags)
    assert "Comment=a $b" in login.run("scontrol", "show", "job", job["job"]).stdout
    assert job["output"] == f"{job['job']}.log" and f'"{login.hosts[1]}"' in Path(job["output"]).read_text()
    assert "needs --submit" in login.hatmpi("health", "--qos", "high", status=2).stderr


def test_health_takes_a_list_of_nodes_and_knows_each_by_its_name(login):
    flags = ("--submit", "--wait", "--nodelist", ",".join(login.hosts), "--ranks-per-node", 1)
    output = Path(login.json("health", *flags, status=None)["output"]).read_text()
    assert json.loads(output[output.index("\n{"):])["hosts"] == login.hosts
