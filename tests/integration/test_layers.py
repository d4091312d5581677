"""The build keeps the folders of lib/ in their order, and links no more than they use."""

import json
import re
import shlex
from pathlib import Path

import pytest

import harness


@pytest.mark.parametrize(
    "folder, header, allowed",
    [
        ("dataset", "machine/machine.hpp", True),
        ("dataset", "model/model.hpp", False),
        ("decide", "probe/probe.hpp", False),
        ("support", "openmpi/version.hpp", False),
    ],
)
def test_a_folder_sees_only_the_folders_that_it_uses(folder, header, allowed):
    entries = json.loads((harness.BUILD / "compile_commands.json").read_text())
    words = next(shlex.split(entry["command"]) for entry in entries if f"/hatmpi_{folder}.dir/" in entry["command"])
    Path("a.cpp").write_text(f'#if __has_include("{header}")\nfound\n#endif\n')
    paths = [word for word in words if word.startswith("-I")]
    assert ("found" in harness.run(words[0], "-E", "-P", *paths, "a.cpp").stdout) == allowed


def test_the_architecture_page_lists_the_folders_as_the_build_does():
    built = re.findall(r"^hatmpi_library\((\w+)", (harness.SOURCE / "lib/CMakeLists.txt").read_text(), re.M)
    assert re.findall(r"^\| `lib/(\w+)/`", (harness.SOURCE / "docs/architecture.md").read_text(), re.M) == built
    assert sorted(built) == sorted(path.name for path in (harness.SOURCE / "lib").iterdir() if path.is_dir())
