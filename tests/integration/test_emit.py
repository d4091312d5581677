"""emit's decisions and files, without running MPI."""

import json
import os
import random
import shlex
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi
from made_up import algorithm_at, classic_rules

EXAMPLE = harness.SOURCE / "configs/machines/example-hdr.yaml"
SIZES = [1024, 2048, 4096]


def stack(openmpi="4.1.6", ucx="1.15.0", **more):
    return {"cpu": {"cores": 8}, "fabric": {"kind": "infiniband"}, "stack": {"openmpi": openmpi, "ucx": ucx, **more}}


def ucx_conf(bundle):
    lines = Path(bundle, "ucx.conf").read_text().splitlines()
    return dict(line.split("=") for line in lines if not line.startswith("#"))


def test_a_cluster_is_predicted_with_no_mpi_on_the_path(shared):
    summary = hatmpi(
        "emit",
        "--machine",
        shared / "datasets/leonardo/machine.yaml",
        "--nodes",
        64,
        "--ranks-per-node",
        32,
        "--out",
        "b",
        env={"PATH": "/nonexistent"},
    ).stdout
    for name in (
        "env.sh",
        "env.csh",
        "coll_tuned.rules",
        "mca-params.conf",
        "ucx.conf",
        "tuning.yaml",
        "modulefiles/hatmpi/leonardo.lua",
        "modulefiles-tcl/hatmpi/leonardo",
    ):
        assert Path("b", name).is_file()
    assert "predicted" in summary and "hatmpi bench" in summary
    for blocks in classic_rules("b").values():
        assert blocks[1] == blocks[max(blocks)] == {0: (0, 0, 0)} and max(blocks) <= 2049


def test_the_program_links_neither_mpi_nor_ucx():
    libraries = harness.run("ldd", harness.HATMPI).stdout
    assert "libhwloc" in libraries and "libmpi" not in libraries and "libucp" not in libraries


def test_alltoall_is_keyed_by_bytes_times_ranks():
    rules = classic_rules(made_up.bundle("b", stack(), [("alltoall", "pairwise", 16, 2, SIZES)]))
    assert rules[3] == {1: {0: (0, 0, 0)}, 16: {0: (0, 0, 0), 16384: (2, 0, 0), 131072: (0, 0, 0)}, 17: {0: (0, 0, 0)}}


def test_ring_needs_the_fast_level_or_the_commutative_flag():
    winners = [("allreduce", "ring", 16, 2, SIZES)]
    safe = made_up.bundle("a", stack(), winners, level=None)
    assert algorithm_at(classic_rules(safe), "allreduce", 16, 1024) == 0
    assert "ring" in Path("a/fast.coll_tuned.rules").read_text()
    assumed = made_up.bundle("b", stack(), winners, flags=["--assume-commutative"], level=None)
    assert algorithm_at(classic_rules(assumed), "allreduce", 16, 1024) == 4


def test_rabenseifner_is_not_written_where_doubles_would_turn_it_linear():
    rules = classic_rules(made_up.bundle("b", stack(), [("allreduce", "rabenseifner", 256, 32, SIZES)]))
    assert [algorithm_at(rules, "allreduce", 256, size) for size in (1024, 2048)] == [0, 6]


@pytest.mark.parametrize(
    "collective, algorithm, openmpi, written",
    [
        ("alltoall", "modified_bruck", "4.1.8", False),
        ("alltoall", "modified_bruck", "5.0.0", True),
        ("reduce_scatter", "non-overlapping", "5.0.8", False),
        ("allgather", "ring", "5.0.8", False),
    ],
)
def test_a_winner_that_breaks_legal_calls_is_not_written(collective, algorithm, openmpi, written):
    bundle = made_up.bundle("b", stack(openmpi), [(collective, algorithm, 16, 2, SIZES)])
    assert (made_up.IDS[collective] in classic_rules(bundle)) == written


def tied_dataset(shapes, powers):
    """No algorithm is faster than another, every time has 5% noise, and no row says so."""
    noise = random.Random(1)
    algorithms = {
        "alltoall": ["linear", "pairwise", "linear_sync"],
        "allreduce": ["basic_linear", "nonoverlapping", "recursive_doubling", "rabenseifner"],
    }
    rows = [
        f"{collective},{name},0,{ranks},{nodes},{2**power},{(10 + 2**power / 1000) * noise.lognormvariate(0, 0.05)},"
        "rank_mean,1"
        for collective, names in algorithms.items()
        for name in ["default", *names]
        for ranks, nodes in shapes
        for power in powers
    ]
    (made_up.dataset("d", stack()) / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))


def test_tied_algorithms_get_measured_rules_in_at_most_2_percent_of_cells():
    tied_dataset([(16, 2), (32, 4), (64, 8)], range(2, 21))
    hatmpi("emit", "--data", "d", "--trust", "measured", "--level", "fast", "--out", "b")
    rules = classic_rules("b")
    ruled = [
        algorithm_at(rules, name, ranks, 2**power * (ranks if name == "alltoall" else 1)) != 0
        for name in ("alltoall", "allreduce")
        for ranks in (16, 32, 64)
        for power in range(2, 21)
    ]
    assert sum(ruled) <= 0.02 * len(ruled)


def test_tied_algorithms_on_several_layouts_claim_no_gain():
    counts = (8, 16, 32, 64, 128)
    tied_dataset(
        sorted({(ranks, -(-ranks // per_node)) for ranks in counts for per_node in (8, 32, 128)}), range(8, 14)
    )
    hatmpi("emit", "--data", "d", "--nodes", 16, "--ranks-per-node", "8,32,128", "--level", "fast", "--out", "b")
    for _, block, decision in made_up.changes("b"):
        was_measured = block["min_ranks"] in counts and 256 <= decision["from_bytes"] <= 8192
        assert decision["speedup"] < (1.2 if was_measured else 10)


def write_rows(times):
    data = made_up.dataset("d", stack())
    rows = [
        f"alltoall,{name},0,16,2,{2**(8 + i)},{time},slowest_rank,9"
        for name, series in times.items()
        for i, time in enumerate(series)
    ]
    (data / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))
    hatmpi("emit", "--data", data, "--trust", "measured", "--level", "fast", "--out", "b")
    return [decision["algorithm"] for _, _, decision in made_up.changes("b")]


def test_a_difference_inside_the_noise_keeps_the_default():
    assert write_rows({"default": [100] * 6, "pairwise": [98, 97, 99, 98, 97, 98]}) == []


@pytest.mark.parametrize("with_default, expected", [(True, set()), (False, {"linear"})])
def test_the_built_in_choice_is_named_only_when_the_real_default_is_unknown(with_default, expected):
    times = {"linear": 10, "pairwise": 30, **({"default": 10} if with_default else {})}
    rows = [
        f"alltoall,{name},0,64,8,{size},{time},slowest_rank,9" for name, time in times.items() for size in (8192, 16384)
    ]
    (made_up.dataset("d", {}) / "measurements.csv").write_text("\n".join([made_up.HEADER, *rows]))
    hatmpi("emit", "--data", "d", "--level", "fast", "--out", "b")
    named = {decision["algorithm"] for _, block, decision in made_up.changes("b") if block["min_ranks"] == 64}
    assert named & {"linear", "pairwise"} == expected


def test_rules_do_not_flap_between_near_equals():
    assert write_rows(
        {"default": [100] * 6, "pairwise": [50, 51, 50, 51, 50, 50], "linear": [51, 50, 51, 50, 51, 51]}
    ) == ["pairwise"]


def test_open_mpi_6_gets_json_and_han_hands_over_alltoall():
    machine = stack(transports=["xpmem"])
    bundle = made_up.bundle("b", machine, [("alltoall", "pairwise", 16, 2, SIZES)], flags=["--openmpi", "6.0"])
    block = json.loads((bundle / "coll_tuned.rules").read_text())["collectives"]["alltoall"][0]
    assert (block["comm_size_min"], block["comm_size_max"]) == (16, 16)
    assert block["rules"][1] == {"msg_size_min": 16384, "msg_size_max": 131071, "alg": 2}
    assert "1024 tuned" in (bundle / "coll_han.rules").read_text()


@pytest.mark.parametrize("openmpi, holds", [("4.1.7", False), ("4.1.8", True), ("5.0.6", False), ("5.0.7", True)])
def test_a_request_limit_is_written_only_where_rules_can_hold_it(openmpi, holds):
    data = made_up.dataset("d", stack(openmpi))
    (data / "measurements.csv").write_text(
        f"{made_up.HEADER},max_requests\nalltoall,default,0,16,2,4096,10,slowest_rank,9,0\n"
        "alltoall,linear_sync,0,16,2,4096,5,slowest_rank,9,8\n"
    )
    hatmpi("emit", "--data", data, "--trust", "measured", "--level", "fast", "--out", "b")
    assert (classic_rules("b").get(3, {}).get(16, {}).get(65536) == (4, 0, 0, 8)) == holds


def test_a_site_wide_bundle_keeps_only_what_loses_on_no_layout():
    winners = [("alltoall", "pairwise", 16, 2, SIZES), ("alltoall", "pairwise", 16, 8, [1024])]
    data = made_up.dataset("d", stack(), winners)
    with open(data / "measurements.csv", "a") as rows:
        rows.write("alltoall,default,0,16,8,4096,10,slowest_rank,9\nalltoall,pairwise,0,16,8,4096,20,slowest_rank,9\n")
    layouts = ("--nodes", 8, "--ranks-per-node", "2,8")
    hatmpi("emit", "--data", data, "--trust", "measured", *layouts, "--level", "fast", "--out", "b")
    assert [algorithm_at(classic_rules("b"), "alltoall", 16, 16 * size) for size in (1024, 4096)] == [2, 0]


@pytest.mark.parametrize("component", ["hcoll", "ucc"])
def test_a_prediction_never_outranks_an_offload_component(component):
    machine = {**stack("5.0.8", coll=[component, "tuned"], ucc_collectives=list(made_up.IDS))}
    data = made_up.dataset("d", machine)
    summary = hatmpi("emit", "--machine", data / "machine.yaml", "--nodes", 32, "--out", "b").stdout
    assert f"inactive, because {component} outranks tuned" in summary
    assert all(decision["inactive_under"] == component for _, _, decision in made_up.changes("b"))
    assert not any(word in Path("b/loader/settings.txt").read_text() for word in ("priority", "hcoll_enable", "UCC_"))


def test_a_measured_win_takes_just_its_range_from_ucc():
    machine = stack("5.0.8", coll=["ucc", "tuned"], ucc_collectives=["allreduce"])
    bundle = made_up.bundle("b", machine, [("allreduce", "nonoverlapping", 16, 2, SIZES)])
    assert made_up.variables(bundle, "safe")["UCC_CL_BASIC_TUNE"] == "allreduce:host:1023-8192:[16-16]:0"


def test_hcoll_goes_only_when_every_collective_is_measured_to_gain():
    safe = {
        "allreduce": "basic_linear",
        "alltoall": "pairwise",
        "bcast": "chain",
        "reduce": "linear",
        "allgather": "recursive_doubling",
        "reduce_scatter": "butterfly",
        "barrier": "tree",
    }
    winners = [(name, algorithm, 16, 2, SIZES) for name, algorithm in safe.items()]
    machine = stack(coll=["hcoll", "tuned"])
    assert "OMPI_MCA_coll_hcoll_enable" not in made_up.variables(made_up.bundle("some", machine, winners[:2]))
    assert made_up.variables(made_up.bundle("all", machine, winners))["OMPI_MCA_coll_hcoll_enable"] == "0"


@pytest.mark.parametrize(
    "machine, crossovers, flags, expected",
    [
        (stack(), {"inter": 65536, "intra": 65536}, [], {"UCX_RNDV_THRESH": "65536"}),
        (stack(ucx="1.17.0"), {"inter": 32768, "intra": 131072}, [], {"UCX_RNDV_THRESH": "intra:131072,inter:32768"}),
        (stack(), {"inter": 1024}, [], {"UCX_RNDV_SEND_NBR_THRESH": "8192"}),
        (stack(), {"inter": 1024}, ["--min-threshold", "256K"], {}),
        (stack(), {"inter": 2**30}, [], {"UCX_RNDV_THRESH": "262144"}),
        ({**stack(), "memory_bytes": 2**40}, {"inter": 2**30}, [], {"UCX_RNDV_THRESH": "1048576"}),
        (stack(pml="ob1"), {"inter": 65536}, [], {}),
        ({**stack(), "gpu": {"count": 4}}, {"inter": 65536}, [], {}),
        ({**stack(), "gpu": {"count": 4}}, {"inter": 65536}, ["--gpu-thresholds"], {"UCX_RNDV_THRESH": "65536"}),
    ],
)
def test_thresholds_respect_version_floor_cap_pml_and_gpus(machine, crossovers, flags, expected):
    assert ucx_conf(made_up.bundle("b", machine, crossovers=crossovers, flags=flags)) == expected


def test_older_ucx_never_gets_a_value_per_path():
    values = ucx_conf(made_up.bundle("b", stack(ucx="1.16.0"), crossovers={"inter": 32768, "intra": 131072}))
    assert values and all(value.isdigit() for value in values.values())


AWKWARD = "a b 'c' \"d\" $(touch pwned) `touch pwned` [exec touch pwned] ]] \\ ! {e} ;#"
AWKWARD_PATH = "a b 'c' ;touch pwned& [exec touch pwned] ]] (touch pwned) {e} * ~ ,#"
RULE = [("allreduce", "basic_linear", 2, 1, SIZES)]


def loaders(bundle):
    """Per language: the shell, and the commands that load and unload."""

    def quoted(name):
        return shlex.quote(str(bundle / name))

    # Module tools cannot have such a folder in their own search path.
    for name in ("modulefiles", "modulefiles-tcl"):
        Path(name).symlink_to(bundle / name)
    Path("link").symlink_to(bundle)
    return {
        "sh": ("sh", f"set -eu; . {quoted('env.sh')}", f". {quoted('unload.sh')}"),
        "csh": ("tcsh", "source link/env.csh", "source link/unload.csh"),
        "lua": ("bash", f"{harness.lmod_init()}; module use $PWD/modulefiles; module load hatmpi", "module purge"),
        "tcl": (
            "bash",
            f"{harness.modules_init()}; module use $PWD/modulefiles-tcl; module load hatmpi",
            "module purge",
        ),
    }


@pytest.mark.parametrize("language", ["sh", "csh", "lua", "tcl"])
def test_awkward_text_stays_text_and_the_users_values_come_back(language):
    bundle = made_up.bundle(AWKWARD_PATH, made_up.this_stack(), RULE, {"intra": 65536}, ["--name", AWKWARD])
    shell, load, unload = loaders(bundle)[language]
    mine = {"PMIX_MCA_pmdl_ompi_include_envars": "my  own $(touch pwned)", "OMPI_MCA_mca_base_env_list": "HOME"}
    loaded = made_up.environment_after(load, shell, mine)
    assert (
        loaded[made_up.RULES] == str((bundle / "coll_tuned.rules").resolve()) and "65536" in loaded["UCX_RNDV_THRESH"]
    )
    assert loaded["PMIX_MCA_pmdl_ompi_include_envars"].startswith("my  own $(touch pwned),UCX_RNDV_THRESH")
    after = made_up.environment_after(f"{load}\n{load}\n{unload}", shell, mine)
    assert {
        name: value
        for name, value in after.items()
        if name.startswith(("UCX_RNDV", "OMPI_MCA", "PMIX_MCA", "PRTE_MCA", "SLURM_", "HATMPI_"))
        and name not in os.environ
    } == mine
    assert not Path("pwned").exists()


@pytest.mark.parametrize("language", ["sh", "csh", "lua", "tcl"])
@pytest.mark.parametrize(
    "flags, env", [(["--openmpi", "9.9"], {}), (["--ucx", "1.99"], {}), ([], {"HATMPI_DISABLE": 1})]
)
def test_another_stack_or_the_off_switch_sets_nothing(language, flags, env):
    bundle = made_up.bundle("b", made_up.this_stack(), RULE, {"intra": 65536}, flags)
    shell, load, unload = loaders(bundle)[language]
    done = harness.run(shell, "-c", f"{load}\nenv\n{unload}\nenv", env={**env, "UCX_RNDV_THRESH": "mine"})
    assert made_up.RULES not in done.stdout and done.stdout.count("UCX_RNDV_THRESH=mine") == 2
    assert done.stderr.count("hatmpi: warning: setting nothing") == 1


@pytest.mark.parametrize("path", ['a"b', "$(touch pwned)", "`b`", "a\\", "a!b", "a:~/b"])
def test_a_path_that_open_mpi_cannot_carry_is_refused(path):
    bundle = made_up.bundle("b", stack(), RULE)
    for words in (("emit", "--data", "b.data", "--out", path), ("install", bundle, "--prefix", path)):
        assert "cannot pass the path" in hatmpi(*words, status=2).stderr
    assert sorted(os.listdir()) == ["b", "b.data"]


def test_equal_input_changes_no_byte_and_other_files_stay():
    command = ("emit", "--machine", EXAMPLE, "--nodes", 16, "--out", "b")
    hatmpi(*command, "--name", "old")
    Path("b/NOTES").write_text("mine")
    hatmpi(*command)
    first = made_up.snapshot("b")
    hatmpi(*command)
    assert made_up.snapshot("b") == first and first["b/NOTES"] == b"mine" and not list(Path("b").rglob("old*"))


@pytest.mark.parametrize(
    "name, line, text, message",
    [
        ("measurements.csv", 2, "alltoall,pairwse,0,16,2,8,5,slowest_rank,9", "did you mean 'pairwise'"),
        ("measurements.csv", 2, "alltoall,pairwise,0,16,2,8,nan,slowest_rank,9", "time_us is 'nan'"),
        ("measurements.csv", 2, "alltoall,pairwise,0,16,2,8,-1,slowest_rank,9", "time_us is '-1'"),
        ("machine.yaml", 1, "fabirc: {}", "did you mean 'fabric'"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_bundle_alone(name, line, text, message):
    bundle = made_up.bundle("b", stack(), [("alltoall", "pairwise", 16, 2, SIZES)])
    before = made_up.snapshot(bundle)
    lines = Path("b.data", name).read_text().splitlines()
    Path("b.data", name).write_text("\n".join([*lines[: line - 1], text, *lines[line - 1 :]]))
    error = hatmpi("emit", "--data", "b.data", "--out", "b", status=2).stderr
    assert len(error.splitlines()) == 1 and f"{name}:{line}:" in error and message in error
    assert made_up.snapshot(bundle) == before


@pytest.mark.parametrize(
    "words, message",
    [
        (["--machine", EXAMPLE], "needs --nodes"),
        (["--machine", EXAMPLE, "--nodes", "0"], "--nodes is '0'"),
        (["--machine", EXAMPLE, "--nodes", "2", "--openmpi", "3.1"], "older than"),
        (["--machine", EXAMPLE, "--nodes", "2", "--collectives", "alreduce"], "did you mean 'allreduce'"),
        (["--machine", EXAMPLE, "--nodes", "999999"], "limit"),
        (["--machine", "absent.yaml", "--nodes", "2"], "absent.yaml"),
    ],
)
def test_bad_usage_exits_2(words, message):
    assert message in hatmpi("emit", "--out", "b", *words, status=2).stderr and not Path("b").exists()


def test_a_login_node_is_not_tuned_for():
    sbatch = Path("sbatch")
    sbatch.write_text("#!/bin/sh\n")
    sbatch.chmod(0o755)
    assert "probe --partition" in hatmpi("emit", "--out", "b", env={"PATH": Path.cwd()}, status=2).stderr
    assert "Status:" in hatmpi("emit", "--out", "b", env={"PATH": "/nonexistent"}).stdout
