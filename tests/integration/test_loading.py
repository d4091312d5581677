"""What loading a bundle decides. Stand-ins for ompi_info say which MPI is loaded, so nothing is launched."""

import os
import re
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json
from made_up import RULES, environment_after
from test_side_by_side import PREFIX, install, loaded, module_setup, mpi_modules, with_mpi  # noqa: F401

THRESHOLD = "UCX_RNDV_THRESH"
FORCED = "OMPI_MCA_coll_tuned_alltoall_algorithm"
MACHINE = {"cpu": {"cores": 2}, "stack": {"openmpi": "4.1.6"}}
WINNERS = [("allreduce", "basic_linear", 2, 1, [4096]), ("alltoall", "pairwise", 2, 1, [4096])]
LOADERS = ["sh", "csh", "lmod", "modules"]


def bundle(machine=MACHINE, **options):
    """Its safe level has a rule and a threshold, and the fast one has another rule."""
    return made_up.bundle("b", machine, WINNERS, {"intra": 2**30}, level=None, **options)


def commands(loader, module="hatmpi"):
    """The shell, what prepares it, and what loads and unloads the bundle."""
    if loader in ("sh", "csh"):
        source, shell = (".", "sh") if loader == "sh" else ("source", "tcsh")
        return shell, "", f"{source} b/env.{loader}", f"{source} b/unload.{loader}"
    init, suffix = (harness.lmod_init(), "") if loader == "lmod" else (harness.modules_init(), "-tcl")
    return "bash", f"{init}; module use $PWD/b/modulefiles{suffix}", f"module load {module}", "module unload hatmpi"


def user(**variables):
    Path("home/.openmpi").mkdir(parents=True, exist_ok=True)
    return {**with_mpi("4.1.6"), "HOME": Path("home").resolve(), **variables}


def after_loading(loader="sh", module="hatmpi", **variables):
    shell, setup, load, _ = commands(loader, module)
    return environment_after(f"{setup}\n{load}", shell, user(**variables))


def has_alltoall_rule(environment):
    return "# alltoall" in Path(environment[RULES]).read_text()


@pytest.mark.parametrize("loader", LOADERS)
def test_safe_loads_by_default_and_fast_is_one_variable_away(loader):
    bundle()
    assert not has_alltoall_rule(after_loading(loader))
    assert has_alltoall_rule(after_loading(loader, HATMPI_LEVEL="Fast"))
    assert not has_alltoall_rule(after_loading(loader, HATMPI_LEVEL="fastest"))


@pytest.mark.parametrize("loader", ["lmod", "modules"])
def test_each_level_is_a_module_too(loader):
    bundle(flags=["--level", "fast"])
    assert has_alltoall_rule(after_loading(loader)) and has_alltoall_rule(after_loading(loader, "hatmpi/fast"))
    assert not has_alltoall_rule(after_loading(loader, "hatmpi/safe", HATMPI_LEVEL="fast"))
    hatmpi("install", "b", "--prefix", PREFIX)
    for module, is_fast in [("hatmpi/safe", False), ("hatmpi/made-up-fast", True)]:
        loaded = environment_after(f"{module_setup(loader)}; module load {module}", env=user())
        assert has_alltoall_rule(loaded) == is_fast


@pytest.mark.parametrize("loader", LOADERS)
def test_a_loaded_bundle_is_variables_and_names_no_program(loader):
    bundle()
    shell, setup, load, _ = commands(loader)
    added = dict(after_loading(loader).items() - environment_after(setup or ":", shell, user()).items())
    assert {name for name in added if re.match("OMPI|PRTE|PMIX|SLURM|UCX|BASH_FUNC", name)} == {
        RULES,
        THRESHOLD,
        "OMPI_MCA_coll_tuned_use_dynamic_rules",
        "OMPI_MCA_orte_launch_agent",
        "PRTE_MCA_prte_launch_agent",
        "PMIX_MCA_pmdl_ompi_include_envars",
    }
    assert "/" not in added["OMPI_MCA_orte_launch_agent"]


@pytest.mark.parametrize(
    "variables, file, text, left_out",
    [
        ({THRESHOLD: "auto"}, "", "", THRESHOLD),
        ({"UCX_RNDV_SEND_NBR_THRESH": "1m"}, "", "", THRESHOLD),
        ({}, "home/ucx.conf", "# mine\r\n  UCX_RNDV_THRESH = 4k\r\n", THRESHOLD),
        ({}, "home/ucx.conf", "\ufeffUCX_RNDV_THRESH=4k", THRESHOLD),
        ({}, "ucx.conf", "[any]\nUCX_RNDV_THRESH: 4k", THRESHOLD),
        ({"UCX_CONFIG_DIR": "home/.openmpi"}, "home/.openmpi/ucx.conf", "UCX_RNDV_THRESH=4k", THRESHOLD),
        ({}, "home/ucx.conf", "#UCX_RNDV_THRESH=4k\nUCX_RNDV_THRESH_FALLBACK=1k", None),
        ({RULES: "/mine"}, "", "", RULES),
        ({FORCED: "2"}, "", "", RULES),
        ({"OMPI_MCA_coll_tuned_use_dynamic_rules": "0"}, "", "", RULES),
        ({}, "home/.openmpi/mca-params.conf", "coll_tuned_dynamic_rules_filename=/mine", RULES),
        ({}, "home/.openmpi/mca-params.conf", "coll_tuned_use_dynamic_rules = 1\ncoll_tuned_bcast_algorithm=2", RULES),
        ({"OMPI_MCA_mca_base_envar_file_prefix": "mine"}, "mine", "--mca coll_tuned_use_dynamic_rules 1", RULES),
        ({}, "home/.openmpi/mca-params.conf", "btl = $(touch pwned)\n$(touch pwned) = 1", None),
    ],
)
def test_what_the_user_has_set_wins_wherever_it_is(variables, file, text, left_out):
    ours = made_up.variables(bundle())
    user()
    if file:
        Path(file).write_text(text)
    environment = after_loading(**variables)
    expected = {name: variables.get(name) if name == left_out else ours[name] for name in (RULES, THRESHOLD)}
    assert {name: environment.get(name) for name in expected} == expected
    assert variables.items() <= environment.items() and not Path("pwned").exists()


def test_a_forced_algorithm_in_a_file_stays_dormant_unless_the_site_has_woken_it():
    bundle()
    user()
    Path("home/.openmpi/mca-params.conf").write_text("coll_tuned_alltoall_algorithm = 5\n")
    assert after_loading()[FORCED] == "0" and RULES in after_loading()
    awake = [{"variable": "OMPI_MCA_coll_tuned_use_dynamic_rules", "value": "true"}]
    made_up.dataset("awake", {**MACHINE, "site_settings": awake}, WINNERS)
    hatmpi("emit", "--data", "awake", "--out", "b")
    assert not {FORCED, RULES} & set(after_loading())


@pytest.mark.parametrize("loader", LOADERS)
def test_a_value_that_is_exported_after_loading_survives_loading_again_and_unloading(loader):
    bundle()
    shell, setup, load, unload = commands(loader)
    export = f"setenv {THRESHOLD} 5" if loader == "csh" else f"export {THRESHOLD}=5"
    for steps in ([load], [unload], [unload, load, unload]):
        environment = environment_after("\n".join([setup, load, export, *steps]), shell, user())
        assert environment[THRESHOLD] == "5" and (RULES in environment) == (steps[-1] == load)


@pytest.mark.parametrize("loader", ["lmod", "modules"])
def test_module_show_lists_the_real_settings_whether_loaded_or_not(loader):
    ours = made_up.variables(bundle())
    shell, setup, load, _ = commands(loader)
    for before, env in [("", with_mpi("5.0.7")), (load, user())]:
        done = harness.run(shell, "-c", f"{setup}\n{before}\nmodule show hatmpi", env=env)
        shown = done.stdout + done.stderr
        assert all(re.search(f"{name}\\W+{re.escape(value.lstrip('/'))}", shown) for name, value in ours.items()), shown


def test_saving_and_restoring_a_collection_says_nothing_false():
    bundle()
    script = f"{commands('lmod')[1]}; module load hatmpi; module save mine; module purge; module restore mine"
    done = harness.run("bash", "-c", f'{script}; echo "${RULES}"', env=user())
    assert done.stdout.endswith(".rules\n") and "hatmpi: warning" not in done.stderr


@pytest.mark.parametrize("tool, how", [("lmod", "hierarchy"), ("lmod", "dependency"), ("modules", "")])
def test_the_module_follows_a_swap_of_the_mpi(tool, how):
    if tool == "modules":
        release = harness.run("bash", "-c", f"{harness.modules_init()}; module --version 2>&1").stdout
        if tuple(map(int, re.search(r"(\d+)\.(\d+)", release).groups())) < (5, 2):
            pytest.skip("needs Environment Modules 5.2")
    generations = {}
    for version in ("4.1.6", "5.0.7"):
        prefix = Path(version, "hatmpi").resolve() if how == "hierarchy" else Path(PREFIX).resolve()
        generations[version] = install(version, prefix=prefix)
        if how:
            path = f'prepend_path("PATH", "{Path(version).resolve()}")\n'
            path += f'prepend_path("MODULEPATH", "{prefix}/modulefiles")\n'
            Path("modules/openmpi", f"{version}.lua").write_text(path + 'depends_on("hatmpi")' * (how == "dependency"))
    setup = module_setup(tool) if tool == "modules" else f"{harness.lmod_init()}; module use $PWD/modules"
    script = f"{setup}; module load openmpi/4.1.6" + "; module load hatmpi" * (how != "dependency")
    for version in ("4.1.6", "5.0.7", "6.0.0"):
        environment = environment_after(f"{script}; module swap openmpi openmpi/{version}", env=with_mpi("6.0.0"))
        assert loaded(environment) == generations.get(version, "")


@pytest.fixture
def two_names():
    return {"gpu": install("4.1.6", "pairwise", "GPU-nodes"), "default": install("4.1.6", name="cpu")}


def in_partition(name, script='. "$PREFIX/env.sh"'):
    done = harness.run("bash", "-c", f'{script}; echo "${{HATMPI_BUNDLE##*/}}"', env=user(SLURM_JOB_PARTITION=name))
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "accel GPU-nodes\nserial -\n",
        "\ufeffaccel\tGPU-nodes  # new\r\n\r\nserial\t-",
        "Partition,Bundle\rACCEL,gpu-nodes\rserial,-\r",
        '"accel*";"GPU-nodes"\nserial = -\n',
        "big, accel: GPU-nodes\nserial: -\n",
    ],
)
def test_the_loader_chooses_by_partition(two_names, text):
    Path(PREFIX, "partitions").write_bytes(text.encode())
    assert [in_partition(name) for name in ("accel", "serial", "unlisted")] == [
        (two_names["gpu"], ""),
        ("", ""),
        (two_names["default"], ""),
    ]
    assert hatmpi_json("install", "--prefix", PREFIX, "--list")["problems"] == []


@pytest.mark.parametrize("tool", ["lmod", "modules"])
def test_a_module_chooses_by_partition_unless_the_user_names_a_bundle(two_names, tool):
    Path(PREFIX, "partitions").write_text("accel GPU-nodes\n")
    modules = {"hatmpi": "gpu", "hatmpi/cpu": "default", f"hatmpi/{two_names['default']}": "default"}
    for module, name in modules.items():
        assert in_partition("accel", f"{module_setup(tool)}; module load {module}")[0] == two_names[name]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"other -\naccel gpus\n", "partitions:2: no bundle is named gpus"),
        (b"accel\n", "partitions:1: expected a partition and"),
        (b"accel cpu\n\naccel GPU-nodes\n", "partitions:3: accel has another bundle"),
        ("accel cpu\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_partitions_file_that_cannot_be_read_is_named_and_loads_nothing(two_names, content, message):
    Path(PREFIX, "partitions").write_bytes(content)
    chosen, said = in_partition("accel")
    assert chosen == "" and message in said
    assert message in hatmpi("install", "--prefix", PREFIX, "--list").stderr


@pytest.mark.parametrize(
    "variables, is_forced",
    [({}, True), ({"SLURM_JOB_NUM_NODES": 1}, True), ({"SLURM_JOB_NUM_NODES": 2}, False), ({FORCED: "1"}, False)],
)
def test_a_forced_algorithm_stays_out_of_a_larger_allocation(variables, is_forced):
    made_up.bundle("b", MACHINE, [("alltoall", "pairwise", 2, 1, [16, 1024, 65536])], level=None)
    assert (after_loading(**variables).get(FORCED) == "2") == is_forced


@pytest.mark.mpi
def test_loading_starts_a_few_processes():
    made_up.bundle("b", made_up.this_stack(), WINNERS, {"intra": 2**30})
    if os.geteuid() != 0:
        pytest.skip("needs root for a namespace in which processes can be counted")
    script = '. b/env.sh; read -r last </proc/sys/kernel/ns_last_pid; echo "$last $HATMPI_LOADED_LEVEL"'
    last, level = harness.run("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script).stdout.split()
    assert level == "fast" and int(last) - 1 <= 10
