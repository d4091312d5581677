"""A site's own settings of Open MPI and UCX mean the same in saved output as in a live probe."""

import json
import re
import textwrap
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi, hatmpi_json, run

RULES = "1\n3\n1\n1\n1\n0 2 0 0\n"
HAN_RULES = "1\nbcast\n1\n2\n1\n1\n1\n0 tuned\n"
DYNAMIC = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1"}
SITES = {
    "plain": {},
    "dormant": {"OMPI_MCA_coll_tuned_alltoall_algorithm": "5", "MPI_UCX_RNDV_THRESH": "4k", **harness.UCX_PML},
    "rules": {
        **DYNAMIC,
        "OMPI_MCA_coll_tuned_dynamic_rules_filename": "{here}/our site.rules",
        "OMPI_MCA_coll_tuned_bcast_algorithm": "3",
        "OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize": "8192",
    },
    "han": {
        "OMPI_MCA_coll_han_priority": "90",
        "OMPI_MCA_coll_han_use_dynamic_file_rules": "1",
        "OMPI_MCA_coll_han_dynamic_rules_filename": "{here}/han.rules",
        "UCX_NET_DEVICES": "lo",
        "UCX_MAX_RNDV_RAILS": "1",
        "UCX_TLS": "tcp,self",
    },
}
ASKED_FOR = "ucx_info -v -d -c; ucc_info -v; export -p | grep -E ' (MPI_UCX|UCX|UCC|OMPI_MCA)_' || true"


def saved(*files):
    done = hatmpi("probe", "--from", *files, "--json")
    return json.loads(done.stdout), done.stderr


def software_of(machine):
    return {key: machine.get(key) for key in ("stack", "site_rules", "site_han_rules", "site_settings")}


def as_in_a_terminal(text, width):
    lines = (textwrap.wrap(line, width, subsequent_indent=" " * 26, break_long_words=False, break_on_hyphens=False)
             if "parameter" in line else [line] for line in text.splitlines())
    return "".join(piece + "\n" for pieces in lines for piece in pieces)


@pytest.mark.mpi
@pytest.mark.parametrize("site", SITES)
def test_a_dump_of_this_machine_equals_its_live_probe(site):
    Path("our site.rules").write_text(RULES)
    Path("han.rules").write_text(HAN_RULES)
    env = {name: value.format(here=Path.cwd()) for name, value in SITES[site].items()}
    live = hatmpi_json("probe", env=env)
    assert ("site_rules" in live, "site_han_rules" in live) == (site == "rules", site == "han")
    Path("tools.txt").write_text(run("bash", "-c", "LC_ALL=C lscpu; " + ASKED_FOR, env=env).stdout)
    pretty = run("ompi_info", "--all", env=env).stdout
    for text in (run("ompi_info", "--all", "--parsable", env=env).stdout, pretty, as_in_a_terminal(pretty, 61)):
        Path("ompi.txt").write_text(text)
        machine, _ = saved("tools.txt", "ompi.txt", "our site.rules", "han.rules")
        assert software_of(machine) == software_of(live)
        assert machine["cpu"]["cores"] == live["cpu"]["cores"]


@pytest.mark.mpi
def test_every_name_that_open_mpi_has_for_an_algorithm_is_known():
    listing = run("ompi_info", "--param", "coll", "tuned", "--level", "9", "--parsable").stdout
    names = re.findall(r"(coll_tuned_\w+_algorithm):enumerator:value:(\d+):(\S+)", listing)
    for number in range(1, 10):
        rules = []
        for column in (1, 2):
            lines = [f"{entry[0]} = {entry[column]}\n" for entry in names if entry[1] == str(number)]
            Path("mca-params.conf").write_text("".join(lines) + "coll_tuned_use_dynamic_rules = 1\n")
            rules.append(saved("mca-params.conf")[0]["site_rules"])
        assert rules[0] == rules[1]


@pytest.mark.parametrize("setting", [
    "mca:coll:tuned:param:coll_tuned_bcast_algorithm:value:pipeline",
    "coll_tuned_bcast_algorithm = 3",
    "export OMPI_MCA_coll_tuned_bcast_algorithm=3",
])
def test_a_bundle_does_not_wake_a_dormant_forced_algorithm(setting):
    Path("dump.txt").write_text(f"Open MPI: 4.1.6\n{setting}\n")
    hatmpi("probe", "--from", "dump.txt", "--out", "m.yaml")
    hatmpi("emit", "--machine", "m.yaml", "--nodes", 2, "--ranks-per-node", 4, "--trust", "all", "--out", "b")
    assert "coll_tuned_bcast_algorithm = 0" in Path("b/mca-params.conf").read_text()


def test_a_rules_file_that_was_not_saved_is_neither_read_here_nor_forgotten():
    Path("local.rules").write_text(RULES)
    path = Path("local.rules").absolute()
    Path("dump.txt").write_text(
        f"Open MPI: 4.1.6\ncoll_tuned_use_dynamic_rules=1\ncoll_tuned_dynamic_rules_filename={path}\n"
    )
    assert f"{path} is in force but was not read" in hatmpi("probe", "--from", "dump.txt", "--out", "m.yaml").stderr
    assert "site_rules" not in saved("dump.txt")[0]
    assert str(path) in hatmpi("emit", "--machine", "m.yaml", "--nodes", 2, "--ranks-per-node", 4, "--out", "b").stdout
    machine, log = saved("dump.txt", "local.rules")
    assert "site_rules" in machine and log == ""


@pytest.mark.mpi
@pytest.mark.parametrize("quote", ['"', "'"])
def test_quotes_in_a_parameter_file_are_part_of_the_path(quote):
    Path("a.rules").write_text(RULES)
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(f"coll_tuned_dynamic_rules_filename = {quote}a.rules{quote}\n")
    done = hatmpi("probe", "--json", env={"HOME": Path.cwd(), **DYNAMIC})
    assert "site_rules" not in json.loads(done.stdout) and "reads no file" in done.stderr


@pytest.mark.mpi
def test_a_long_list_of_the_sites_is_kept_whole_or_warned_of():
    names = ";".join(f"SITE_VARIABLE_{number}=1" for number in range(200))
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(f"mca_base_env_list = {names}\n")
    env = {"HOME": Path.cwd()}
    hatmpi("probe", "--out", "m.yaml", env=env)
    hatmpi("emit", "--machine", "m.yaml", "--nodes", 2, "--out", "b")
    assert made_up.manifest("b")["machine"]["stack"]["env_list"] == names
    dump = run("ompi_info", "--all", "--parsable", env=env).stdout
    Path("ompi.txt").write_text(dump)
    assert saved("ompi.txt")[0]["stack"]["env_list"] == names
    Path("ompi.txt").write_text(dump.replace(names, names * 20))
    machine, log = saved("ompi.txt")
    assert "env_list" not in machine["stack"] and "mca_base_env_list is over 65536 bytes" in log
