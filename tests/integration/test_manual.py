"""The help, the man page, the completion and the manual agree with the program."""

import re
import shlex

import pytest

import harness

DOCS = harness.SOURCE / "docs"
MAN_PAGE = re.sub(r"\\f[BIR]", "", (DOCS / "hatmpi.1").read_text().replace("\\-", "-"))
PAGES = [harness.SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]


def complete(*words):
    script = f'. "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words)}; _hatmpi "$1"; echo "${{COMPREPLY[@]}}"'
    return harness.run(
        "bash", "-c", script, harness.SOURCE / "contrib/completion.bash", harness.HATMPI, *words
    ).stdout.split()


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


def flags_by_heading(text, heading, entry):
    parts = re.split(heading, text, flags=re.M)[1:]
    return {
        title: flags_in(" ".join(re.findall(entry, body, re.M))) - {"--help"}
        for title, body in zip(parts[::2], parts[1::2])
    }


# These also run on conda-forge's build, whose CLI11 lays the help out differently.
@pytest.mark.mpi
def test_completion_and_the_man_page_know_every_command():
    assert complete("emit", "--tr") == ["--trust"] and complete("ver") == ["verify"]
    entries = {entry.split()[0]: entry for entry in MAN_PAGE.split(".SH ")[4].split(".TP\n.B ")[1:]}
    assert set(entries) == set(complete(""))
    for command, entry in entries.items():
        assert flags_in(entry.splitlines()[0]) <= set(complete(command, "--"))


@pytest.mark.mpi
def test_the_man_page_and_completion_have_tunes_flags_as_its_help_groups_them():
    text, examples = harness.hatmpi("tune", "--help").stdout.split("Examples:\n")
    groups = flags_by_heading(text, r"^([A-Z][\w ]+):$", r"^ {2,10}(?:-\w, *)?(--\S+)")
    groups = {title: flags for title, flags in groups.items() if flags}
    assert groups == flags_by_heading(MAN_PAGE.split(".SH ")[5], r"^\.SS (.+)$", r"^\.B (.+)")
    assert set(complete("tune", "--")) == {"--help"}.union(*groups.values())
    assert examples.count("hatmpi tune ") >= 3


def test_every_command_in_the_manual_and_the_help_has_only_flags_that_exist():
    known = {command: set(complete(command, "--")) for command in complete("")}
    texts = [page.read_text() for page in PAGES] + [harness.hatmpi(name, "--help").stdout for name in known]
    lines = [line for text in texts for line in re.findall(r"(?:^ *|`)hatmpi ([a-z-]+ [^`#\n]*--[^`#\n]*)", text, re.M)]
    assert len(lines) > 50
    for line in lines:
        command, *words = shlex.split(line.split(" -- ")[0].rstrip("\\"))
        assert flags_in(" ".join(word.split("=")[0] for word in words)) <= known[command], line


def test_every_link_in_the_manual_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.+)", path.read_text(), re.M)
                assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, anchor


@pytest.mark.parametrize("kind", "Reason Origin Status Trust Stage Scope Traffic Path Send Assumption".split())
def test_every_code_of_a_manifest_is_in_the_glossary(kind):
    headers = "".join(path.read_text() for path in (harness.SOURCE / "lib").rglob("*.hpp"))
    codes = re.findall(r'"(\w+)"', re.search(rf"spellings\({kind}\) {{(.*?)}};", headers, re.S).group(1))
    glossary = (DOCS / "glossary.md").read_text()
    assert codes and [code for code in codes if code != "none" and f"`{code}`" not in glossary] == []


def test_every_message_on_the_troubleshooting_page_is_one_that_we_print():
    folders = ("lib", "apps", "contrib", "loaders")
    files = [path for folder in folders for path in (harness.SOURCE / folder).rglob("*.*")]
    source = re.sub(r'"\s*\n\s*"', "", "".join(path.read_text() for path in files))
    messages = re.findall(r"^\| `([^`]+)` \|", (DOCS / "troubleshooting.md").read_text(), re.M)
    assert len(messages) > 20
    assert [text for text in messages if not all(part.strip() in source for part in text.split("..."))] == []


def test_the_version_has_its_upgrade_note_and_is_the_one_in_the_manual():
    version = harness.hatmpi("--version").stdout.split()[1]
    assert re.search(r"^## From \S+ to (\S+)", (DOCS / "upgrading.md").read_text(), re.M).group(1) == version
    assert {found for page in PAGES for found in re.findall(r"hatmpi-([\d.]+)-", page.read_text())} == {version}
