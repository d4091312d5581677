"""What a person sees on a terminal, and what a batch log holds."""

import os
import re
import shlex

import pytest

import harness
import made_up

EXAMPLE = harness.SOURCE / "configs/machines/example-hdr.yaml"
BRIEF = ("--no-threshold", "--no-settings", "--max-bytes", 8, "--ranks-per-node", 2, "--pairs", 2)


def on_terminal(columns, *words):
    command = f"stty cols {columns} rows 40; exec {shlex.join(map(str, (harness.HATMPI, *words)))}"
    harness.run("script", "--quiet", "--return", "--command", command, "screen", env={"SHELL": "/bin/sh"})
    with open("screen", newline="") as screen:
        return "\n".join(screen.read().replace("\r\n", "\n").split("\n")[1:-2])


@pytest.mark.parametrize("columns", [80, 100])
def test_a_summary_fits_the_terminal_with_all_its_words(columns):
    words = ("emit", "--machine", EXAMPLE, "--nodes", 64, "--out", "b")
    piped = harness.hatmpi(*words).stdout
    screen = on_terminal(columns, *words, "--quiet")
    assert max(map(len, piped.splitlines())) > 100
    assert [line for line in screen.splitlines() if len(line) > columns and os.getcwd() not in line] == []
    assert [word for word in piped.split() if word not in screen] == [] and "(s)" not in piped


def test_the_map_shows_each_rule_and_the_gaps_between_them():
    winners = [("allreduce", "basic_linear", 4, 2, [64, 128, 256]), ("allreduce", "ring", 8, 4, [1024, 2048, 4096])]
    made_up.dataset("d", {"cpu": {"cores": 2}, "stack": {"openmpi": "4.1.6"}}, winners)
    summary = harness.hatmpi("emit", "--data", "d", "--trust", "measured", "--level", "fast", "--out", "b").stdout
    sizes, *rows, legend = summary.split("allreduce by ranks and size:\n")[1].split("\n\n")[0].splitlines()
    drawn = {row.split()[0]: row for row in rows}
    assert drawn["4"].index("A") == sizes.index("64 B") and drawn["8"].index("B") == sizes.index("1 KiB")
    assert set(drawn["5-7"].split()[1]) == {"."} and "a=basic_linear, b=ring" in legend


def test_a_batch_log_has_one_line_for_each_stage():
    log = harness.hatmpi("tune", *BRIEF, "--out", "b").stderr
    lines = [line for line in log.splitlines() if "warning: " not in line]
    assert [re.match(r"hatmpi: stage (\d) of 9: ", line)[1] for line in lines] == list("123456789")


def test_a_terminal_shows_a_bar_that_is_gone_before_the_summary():
    *frames, summary = on_terminal(80, "tune", *BRIEF, "--out", "b").split("\r\x1b[K")
    bars = [frame for frame in frames if frame.startswith("[")]
    assert all(re.fullmatch(r"\[[#.]{16}\] about \d+ \w+ left, stage \d of 9: .*", bar) for bar in bars)
    assert {re.search(r"stage (\d)", bar)[1] for bar in bars} == set("123456789") and max(map(len, bars)) < 80
    assert "Status: " in summary and " of 9" not in summary
