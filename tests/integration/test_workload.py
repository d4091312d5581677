"""Tuning for one application, and timing it."""

import shutil
from pathlib import Path

import pytest
import yaml

import harness
import made_up
from harness import hatmpi, rows_of
from test_settings import bundle_with

QUICK = ("--no-threshold", "--no-settings", "--pairs", 2)
FAST = ("--level", "fast")


def write_profile(world, rows, **more):
    """`rows` holds (collective, ranks, nodes, shape, bytes, seconds)."""
    collectives = [
        {
            "collective": name,
            "ranks": ranks,
            "nodes": nodes,
            "shape": shape,
            "min_bytes": size,
            "max_bytes": 2 * size - 1,
            "calls": 10,
            "bytes": 10 * size,
            "seconds": seconds,
        }
        for name, ranks, nodes, shape, size, seconds in rows
    ]
    Path("p.yaml").write_text(
        yaml.safe_dump(
            {
                "format": 1,
                "command": ["app"],
                "ranks": world[0],
                "nodes": world[1],
                "wall_seconds": 10,
                "mpi_seconds": 2,
                "non_commutative": False,
                "collectives": collectives,
                **more,
            }
        )
    )


@pytest.mark.mpi
def test_the_budget_goes_where_the_application_spends_its_time():
    write_profile((2, 1), [("bcast", 2, 1, "world", 4096, 1.5), ("alltoall", 2, 1, "world", 64, 0.0001)])
    summary = hatmpi("tune", "--workload", "p.yaml", "--out", "b", *QUICK).stdout
    assert {(row["collective"], row["bytes"]) for row in rows_of("b.dataset/measurements.csv")} == {("bcast", "4096")}
    assert "20.0% of its time in MPI" in summary and "more than 1.18x" in summary


@pytest.mark.parametrize("within_a_node, across_nodes, expected", [(1.5, 0.1, 2), (0.1, 1.5, 1)])
def test_shapes_that_disagree_are_weighed_by_time(within_a_node, across_nodes, expected):
    data = made_up.dataset(
        "d",
        {"stack": {"openmpi": "4.1.6"}},
        [("alltoall", "pairwise", 4, 1, [1024]), ("alltoall", "linear", 4, 4, [1024])],
    )
    with open(data / "measurements.csv", "a") as rows:
        rows.write(
            "alltoall,linear,0,4,1,1024,15,slowest_rank,9\nalltoall,pairwise,0,4,4,1024,15,slowest_rank,9\n"
        )
    write_profile(
        (16, 4),
        [("alltoall", 4, 1, "node", 1024, within_a_node), ("alltoall", 4, 4, "one_per_node", 1024, across_nodes)],
    )
    summary = hatmpi(
        "emit", "--data", data, "--workload", "p.yaml", "--nodes", 4, "--trust", "measured", *FAST, "--out", "b"
    ).stdout
    assert made_up.algorithm_at(made_up.classic_rules("b"), "alltoall", 4, 4096) == expected
    assert "weighed by the application's time" in summary


@pytest.mark.parametrize("size, calls, is_set", [(32768, 1, True), (64, 1, False), (32768, 0, False)])
def test_the_threshold_follows_the_applications_messages(size, calls, is_set):
    data = made_up.dataset("d", {"stack": {"openmpi": "4.1.6"}}, crossovers={"intra": 65536})
    write_profile(
        (2, 1),
        [],
        point_to_point=[
            {
                "path": "intra",
                "send": "nonblocking",
                "min_bytes": size,
                "max_bytes": 2 * size - 1,
                "calls": calls,
                "bytes": size,
                "seconds": 1,
            }
        ],
    )
    hatmpi("emit", "--data", data, "--workload", "p.yaml", *FAST, "--out", "b")
    assert ("\nUCX_RNDV_THRESH=65536" in Path("b/ucx.conf").read_text()) == is_set


def test_the_blocks_of_collectives_count_as_messages():
    data = made_up.dataset("d", {"stack": {"openmpi": "4.1.6"}}, crossovers={"intra": 65536})
    write_profile((2, 1), [("alltoall", 2, 1, "world", 32768, 1.5)])
    hatmpi("emit", "--data", data, "--workload", "p.yaml", *FAST, "--out", "b")
    assert "\nUCX_RNDV_THRESH=65536" in Path("b/ucx.conf").read_text()


def test_several_profiles_trade_no_loss_for_a_gain():
    winners = [("alltoall", "pairwise", 4, 1, [1024]), ("bcast", "chain", 4, 1, [1024])]
    data = made_up.dataset("d", {"stack": {"openmpi": "4.1.6"}}, winners)
    with open(data / "measurements.csv", "a") as rows:
        rows.write("alltoall,default,0,4,4,1024,10,slowest_rank,9\nalltoall,pairwise,0,4,4,1024,12,slowest_rank,9\n")
    write_profile((16, 4), [("alltoall", 4, 1, "node", 1024, 1.5), ("bcast", 4, 1, "node", 1024, 0.3)])
    Path("p.yaml").rename("solver.yaml")
    write_profile((16, 4), [("alltoall", 4, 4, "one_per_node", 1024, 0.1)])
    flags = ("--nodes", 4, "--trust", "measured", *FAST, "--out", "b")
    hatmpi("emit", "--data", data, "--workload", "solver.yaml", "p.yaml", *flags)
    rules = made_up.classic_rules("b")
    assert made_up.algorithm_at(rules, "bcast", 4, 1024) and not made_up.algorithm_at(rules, "alltoall", 4, 4096)
    manifest = made_up.manifest("b")
    assert {(call["program"], call["operation"]) for call in manifest["calls"]} == {
        ("solver.yaml", "alltoall_in_rows"), ("solver.yaml", "bcast_in_rows"), ("p.yaml", "alltoall_in_columns"),
    }
    assert manifest["flags"].count("--workload") == 2


def test_a_non_commutative_application_refuses_the_assumption():
    write_profile((2, 1), [], non_commutative=True)
    error = hatmpi("tune", "--workload", "p.yaml", "--assume-commutative", "--out", "b", status=2).stderr
    assert "reductions that commute" in error and "--assume-commutative could break it" in error


def test_an_application_is_run_in_turns_with_and_without_the_bundle():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])])
    log = ("sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 1 ] || echo "${OMPI_MCA_coll_tuned_use_dynamic_rules:-0}" >> runs')
    hatmpi("verify", "b", "--pairs", 2, "--", *log, status=None)
    assert Path("runs").read_text().split() == list("00110")
    assert "exited with 7" in hatmpi("verify", "b", "--", "sh", "-c", "exit 7", status=1).stderr


@pytest.mark.parametrize(
    "seconds, sentence, status",
    [
        ("100 114 118 104", "0.879x, 95% confidence interval 0.786 to 0.984: a significant loss", 3),
        ("100 104 108 104", "no significant difference", 0),
        ("100 80 82 104", "a gain", 0),
    ],
)
def test_an_applications_verdict_follows_its_interval(seconds, sentence, status):
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])])
    Path("clock").touch()
    Path("seconds").write_text("\n".join(["1", *seconds.split()]))
    spend = '[ "$OMPI_COMM_WORLD_RANK" = 1 ] || { truncate -s "+$(head -n 1 seconds)" clock; sed -i 1d seconds; }'
    env = {"LD_PRELOAD": harness.HELPERS / "libmade_up_clock.so", "MADE_UP_CLOCK": Path("clock").resolve()}
    assert sentence in hatmpi("verify", "b", "--pairs", 2, "--", "sh", "-c", spend, env=env, status=status).stdout
    assert (made_up.manifest("b")["status"] == "failed") == (status == 3)


@pytest.mark.mpi
def test_an_application_is_compared_with_the_default_where_the_site_has_installed_the_bundle():
    winners = [("alltoall", "pairwise", 2, 1, [1024])]
    bundle = bundle_with("coll_libnbc_iscan_algorithm=recursive_doubling", made_up.this_stack({}), 1, 2, winners)
    Path(".openmpi").mkdir()
    shutil.copy(bundle / "mca-params.conf", ".openmpi")
    names = "(tuned_dynamic_rules_filename|iscan_algorithm):value:"
    ask = f"ompi_info --param coll all --level 9 --parsable | grep -E '{names}'"
    log = f'[ "$OMPI_COMM_WORLD_RANK" = 1 ] || {ask} >> runs'
    hatmpi("verify", "b", "--pairs", 2, "--", "sh", "-c", log, env={"HOME": Path.cwd()}, status=None)
    runs = Path("runs").read_text()
    assert (runs.count("coll_tuned.rules"), runs.count("recursive_doubling"), runs.count(":value:")) == (2, 2, 10)


def test_an_application_is_timed_at_the_level_that_is_asked_for():
    made_up.bundle("b", made_up.this_stack({}), [("alltoall", "pairwise", 2, 1, [1024])], level=None)
    log = ("sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 1 ] || echo "${OMPI_MCA_coll_tuned_use_dynamic_rules:-0}" >> runs')
    for flags in [(), ("--level", "fast")]:
        hatmpi("verify", "b", "--pairs", 2, *flags, "--", *log, status=None)
    assert Path("runs").read_text().split() == list("00000" "00110")
    assert "both levels" in hatmpi("verify", "b", "--level", "fast", status=2).stderr
