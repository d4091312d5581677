"""One file for a site's partitions and MPI modules. Stand-ins for ompi_info say which MPI is loaded."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import harness
import made_up
from harness import hatmpi_json
from test_control import SOURCE, control, gets, status_after
from test_side_by_side import PREFIX, module_setup, mpi_modules  # noqa: F401

SITE = """format: 1
mpis: [openmpi/4.1.6, openmpi/5.0.7]
partitions:
  genoa:
    machine: machines/genoa.yaml
    nodes: 2
    ranks_per_node: [1, 2]
  Ice-Lake: {machine: machines/icelake.yaml, nodes: 3}
"""
NO_MODULES = dict.fromkeys(["LMOD_CMD", "MODULES_CMD"], "")


@pytest.fixture(autouse=True)
def site():
    Path("site/machines").mkdir(parents=True)
    Path("site/site.yaml").write_text(SITE)
    for name in ("genoa", "icelake"):
        Path(f"site/machines/{name}.yaml").write_text(f"format: 1\nname: {name}\ncpu: {{cores: 2, threads: 2}}\n")


def with_lmod(*words, **options):
    script = f'{harness.lmod_init()}; module use $PWD/modules; exec "$@"'
    return harness.run("bash", "-c", script, "-", harness.HATMPI, *words, **options)


def emit(**options):
    return with_lmod("emit", "--site", "site/site.yaml", "--out", "out", "--collectives", "barrier", **options)


def publish(*flags, **options):
    return control("out", *flags, **options)["installed"]


def in_job(partition, mpi="openmpi/4.1.6", **variables):
    return gets(f"{module_setup('lmod')}; module load {mpi} hatmpi", SLURM_JOB_PARTITION=partition, **variables)


def change(path, before, after):
    assert before in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(before, after))


def test_each_job_gets_the_bundle_of_its_partition_and_mpi_and_others_get_none():
    emit()
    ids = publish()
    assert [in_job(name, f"openmpi/{mpi}") for name in ("genoa", "Ice-Lake") for mpi in ("4.1.6", "5.0.7")] == ids
    assert len(set(ids)) == 4 and [in_job("gpu"), in_job(""), in_job("genoa", "openmpi/6.0.0")] == ["", "", ""]
    assert (
        in_job("", HATMPI_PARTITION="genoa")
        == gets(f"{module_setup('modules')}; module load openmpi/4.1.6 hatmpi/genoa")
        == ids[0]
    )
    assert "no bundle for the partition gpu" in status_after(SOURCE, SLURM_JOB_PARTITION="gpu")
    before = made_up.snapshot(".")
    emit()
    assert publish() == ids and made_up.snapshot(".") == before


def test_an_upgrade_and_a_rollback_touch_one_partition():
    emit()
    old = publish()
    change("site/site.yaml", "nodes: 3", "nodes: 4")
    for place in ("out", PREFIX):
        table = with_lmod("check", place, status=3).stdout
        assert table.count("stale: measure_nodes was 3 and is 4, nodes was 3 and is 4") == table.count("current") == 2
    emit()
    new = publish()
    assert (
        new[:2] == old[:2]
        and in_job("Ice-Lake") == new[2] != old[2]
        and with_lmod("check", PREFIX).stdout.count("current") == 4
    )
    control("--activate", old[2])
    assert [in_job("genoa"), in_job("Ice-Lake"), in_job("Ice-Lake", "openmpi/5.0.7"), in_job("gpu")] == [
        old[0],
        old[2],
        new[3],
        "",
    ]
    change("site/site.yaml", "  Ice-Lake", "#")
    emit()
    publish()
    assert [in_job("genoa"), in_job("Ice-Lake")] == [old[0], ""]


def test_check_finds_a_changed_machine_a_changed_mpi_and_a_missing_bundle():
    emit()
    change("site/machines/genoa.yaml", "cores: 2", "cores: 1")
    change("5.0.7/ompi_info", "5.0.7", "5.0.8")
    shutil.rmtree("out/Ice-Lake-openmpi_4.1.6")
    states = [row["state"] for row in json.loads(with_lmod("check", "out", "--json", status=3).stdout)["bundles"]]
    assert states[0] == "stale: the machine file has changed" and states[2:] == [
        "missing",
        "stale: openmpi was 5.0.7 and is 5.0.8",
    ]
    assert len(publish(status=3)) == 3


@pytest.mark.parametrize("how", ["name", "dependency"])
def test_two_builds_of_one_release_each_have_a_bundle_in_a_hierarchy(how):
    for compiler in ("gcc", "intel", "other"):
        shutil.copytree("4.1.6", compiler)
        Path(compiler, "modules/mpi").mkdir(parents=True)
        Path("modules", f"{compiler}.lua").write_text(
            f'family("cc")\nprepend_path("MODULEPATH", "{Path.cwd()}/{compiler}/modules")'
        )
        Path(compiler, "modules/mpi/4.1.6.lua").write_text(f'prepend_path("PATH", "{Path.cwd()}/{compiler}")\n')
    change("site/site.yaml", "openmpi/4.1.6, openmpi/5.0.7", "gcc mpi/4.1.6, intel mpi/4.1.6")
    emit()
    gcc, intel = publish()[:2]
    for module in Path().glob("*/modules/mpi/4.1.6.lua") if how == "dependency" else []:
        module.write_text(module.read_text() + 'depends_on("hatmpi")')
    script = f"{module_setup('lmod')}; module load gcc mpi" + " hatmpi" * (how == "name")
    again = "; module load hatmpi" * (how == "name")
    swaps = [f"; module load {compiler}{again}" for compiler in ("intel", "gcc")]
    found = [gets(script + "".join(swaps[:count]), SLURM_JOB_PARTITION="genoa") for count in range(3)]
    assert found == [gcc, intel, gcc] and gcc != intel
    assert gets(script.replace("load gcc", "load other"), SLURM_JOB_PARTITION="genoa") == ""


def test_without_modules_the_versions_come_from_the_file():
    change(
        "site/site.yaml",
        "openmpi/4.1.6, openmpi/5.0.7",
        "OpenMPI/4.1.6-GCC-12.3.0, {module: hpcx, openmpi: 4.1.7}, {module: new, openmpi: 5.0.7, ucx: 1.17.0}",
    )
    rows = hatmpi_json("emit", "--site", "site/site.yaml", "--out", "out", "--collectives", "barrier", env=NO_MODULES)[
        "bundles"
    ]
    stacks = [made_up.manifest(row["path"])["machine"]["stack"] for row in rows[:3]]
    assert stacks == [{"openmpi": "4.1.6"}, {"openmpi": "4.1.7"}, {"openmpi": "5.0.7", "ucx": "1.17.0"}]
    ids = publish()
    modules = ("OpenMPI/4.1.6-GCC-12.3.0", "hpcx/2.19")
    assert [gets(SLURM_JOB_PARTITION="genoa", LOADEDMODULES=module) for module in modules] == ids[:2]


@pytest.mark.parametrize(
    "before, after, line, words",
    [
        ("nodes: 2", "nodse: 2", 6, "did you mean"),
        ("nodes: 2", "nodes: 2\n    measure_nodes: 3", 7, "measure_nodes"),
        ("[1, 2]", "[1, 64]", 7, "do not fit"),
        ("[1, 2]", "[1, two]", 7, "ranks_per_node must be"),
        ("icelake.yaml", "absent.yaml", 8, "absent.yaml"),
        ("Ice-Lake", "GENOA", 8, "twice"),
        ("Ice-Lake", "a b", 8, "not the name of a partition"),
        ("openmpi/5.0.7", "openmpi/4.1.6", 2, "twice"),
        ("openmpi/5.0.7", "openmpi/9", 2, "cannot be loaded"),
        ("openmpi/5.0.7", "$(touch pwned)", 2, "not the name of a module"),
    ],
)
def test_a_mistake_gets_its_line_before_anything_is_changed(before, after, line, words):
    change("site/site.yaml", before, after)
    for command in ("emit", "tune"):
        said = with_lmod(command, "--site", "site/site.yaml", "--out", "out", status=2).stderr
        assert f"site.yaml:{line}:" in said and words in said
    assert not Path("out").exists() and not Path("pwned").exists()


def test_slurm_is_asked_about_the_partitions_before_anything_is_submitted(login):
    change("site/site.yaml", "mpis: [openmpi/4.1.6, openmpi/5.0.7]", "")
    change("site/site.yaml", "  genoa:", "  compute:")
    tune = ("tune", "--site", "site/site.yaml", "--out", "out")
    assert "site.yaml:8: Slurm has no partition" in login.hatmpi(*tune, status=2).stderr
    change("site/site.yaml", "Ice-Lake", "other")
    assert "site.yaml:8: other has 2 nodes" in login.hatmpi(*tune, status=2).stderr
    change("site/site.yaml", "nodes: 3", "nodes: 3, measure_nodes: 2")
    assert login.hatmpi(*tune, "--dry-run").stdout.count("missing") == 2 and not Path("out").exists()


def test_a_sites_folder_and_prefix_of_format_1_open_whole():
    fixtures = harness.SOURCE / "tests/fixtures/format-4"
    assert hatmpi_json("check", fixtures / "bundles", env=NO_MODULES)["current"]
    published = Path(PREFIX, "generations", control(fixtures / "bundles")["installed"][0])
    was, now = made_up.manifest(next((fixtures / "bundles").glob("genoa*"))), made_up.manifest(published)
    assert {key for key in was if was[key] != now[key]} == {"path", "files"} and len(was["layouts"]) == 2
    shutil.copy(fixtures / "history.yaml", PREFIX)
    assert control("--history")["history"] == yaml.safe_load((fixtures / "history.yaml").read_text())["changes"]
