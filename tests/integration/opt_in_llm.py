"""probe --llm against a real llama.cpp server. Runs only when named; see docs/offline-machines.md."""
import collections
import json
import os
import socket
import subprocess
import urllib.request

import pytest
import yaml

from harness import SOURCE, hatmpi, wait_until

DESCRIPTIONS = yaml.safe_load((SOURCE / "tests" / "llm" / "descriptions.yaml").read_text())


@pytest.fixture(scope="module")
def llama_server(tmp_path_factory):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    words = [os.environ.get("HATMPI_LLAMA_SERVER", "llama-server"), "--model", os.environ["HATMPI_LLM_GGUF"],
             "--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1", "--ctx-size", "4096"]
    log = tmp_path_factory.mktemp("llama") / "log"

    def is_ready():
        assert server.poll() is None, log.read_text()
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "/health").status == 200
        except OSError:
            return False

    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as server:
        try:
            wait_until(is_ready, 300)
            yield url
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def tally():
    counts = collections.Counter()
    yield counts
    print("\nfacts:", dict(counts))


def is_right(key, found, label):
    if key in ("cpu.model", "fabric.adapter") and label:
        return label.lower() in found.lower()
    return found == label


@pytest.mark.parametrize("number", range(len(DESCRIPTIONS)))
def test_every_fact_taken_is_quoted_from_the_text(llama_server, tally, tmp_path, number):
    text, labels = DESCRIPTIONS[number]["text"], dict(DESCRIPTIONS[number]["facts"])
    if "memory_gb" in labels:
        labels["memory_bytes"] = labels.pop("memory_gb") << 30
    (tmp_path / "notes.txt").write_text(text)
    done = hatmpi("probe", "--from", "notes.txt", "--llm", llama_server, "--llm-timeout", "20m", "--json",
                  env={"no_proxy": "*"}, timeout=1300)
    machine = json.loads(done.stdout)
    origins = machine.pop("origins", {})
    found = {f"{section}.{key}": value for section in ("cpu", "fabric", "stack")
             for key, value in machine.get(section, {}).items()}
    found.update({key: machine[key] for key in ["memory_bytes"] if key in machine})
    assert set(found) == set(origins)
    for origin in origins.values():
        for piece in origin.removeprefix("llm: ").lower().split("[hidden]"):
            assert piece in " ".join(text.lower().split())
    wrong = {key: value for key, value in found.items() if not is_right(key, value, labels.get(key))}
    counts = {"right": len(found) - len(wrong), "wrong": len(wrong), "abstained": len(set(labels) - set(found))}
    counts["refused"] = done.stderr.count("ignoring the LLM")
    print(f"\ndescription {number}: {counts} {wrong}\n{done.stderr}")
    tally.update(counts)
