"""probe --llm against a mock endpoint: what is sent, what is believed, and every fault."""
import http.server
import json
import threading
from pathlib import Path

import pytest

from harness import hatmpi

NOTES = """Each of the 300 nodes has 2 sockets with 32 cores each and 256 GB of RAM.
The network is 100 Gb/s RoCE, using InfiniBand verbs. Storage has 9000 ports.
We run Open MPI 4.1.6 with UCX 1.15.0.
"""
KEY = "not-a-real-key"
HANG = None


def completion(content, finish="stop"):
    return 200, {}, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish}]})


def claims(facts):
    return completion(json.dumps({key: {"quote": quote, "value": value} for key, (quote, value) in facts.items()}))


GOOD = claims({"cpu.sockets": ("2 sockets", 2)})


class Endpoint(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
        if reply is HANG:
            self.rfile.read(1)
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def llm():
    with http.server.HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        def probe(*replies, notes=NOTES, flags=(), status=0):
            server.requests, server.replies = [], replies
            Path("notes.txt").write_text(notes)
            done = hatmpi("probe", "--from", "notes.txt", "--llm", f"http://127.0.0.1:{server.server_port}", "--json",
                          *flags, env={"HATMPI_LLM_API_KEY": KEY, "no_proxy": "*"}, status=status)
            assert KEY not in done.stdout + done.stderr
            return json.loads(done.stdout or "{}"), done.stderr

        server.probe = probe
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_quoted_facts_are_taken_and_marked(llm):
    machine, _ = llm.probe(claims({
        "cpu.sockets": ("2  Sockets", 2), "cpu.cores": ("32 cores each", 64), "memory_gb": ("256 GB", 256),
        "fabric.kind": ("RoCE", "roce"), "fabric.rate_gbps": ("100 Gb/s", 100), "stack.ucx": ("UCX 1.15.0", "1.15.0")}))
    assert machine["cpu"] == {"sockets": 2, "cores": 64} and machine["memory_bytes"] == 256 << 30
    assert machine["fabric"] == {"kind": "roce", "rate_gbps": 100} and machine["stack"] == {"ucx": "1.15.0"}
    assert len(machine["origins"]) == 6 and machine["origins"]["memory_bytes"] == "llm: 256 GB"
    [(path, headers, body)] = llm.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert json.loads(body)["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize("key, quote, value", [
    ("fabric.kind", "Link: InfiniBand EDR", "infiniband"),
    ("fabric.kind", "10 Gigabit Ethernet", "tcp"),
    ("fabric.ports", "dual-rail EDR InfiniBand", 2),
    ("fabric.rate_gbps", "HDR100", 100),
    ("fabric.topology", "a fat tree", "fat-tree"),
    ("fabric.firmware", "FW Version: 16.35.2000", "16.35.2000"),
    ("cpu.model", "AMD EPYC 7763", "EPYC 7763"),
    ("cpu.sockets", "2x Intel Xeon Gold 6338", 2),
    ("cpu.cores", "| Cores per node | 192 |", 192),
    ("cpu.numa_nodes", "four NUMA domains", 4),
    ("stack.openmpi", "openmpi/4.1.6", "4.1.6"),
])
def test_usual_wordings_support_a_claim(llm, key, quote, value):
    machine, log = llm.probe(claims({key: (quote, value)}), notes=f"Ours: {quote}.")
    section, name = key.split(".")
    assert machine.get(section) == {name: value}, log


@pytest.mark.parametrize("key, quote, value, reason", [
    ("cpu.sockets", "4 sockets", 4, "not in the input"),
    ("cpu.sockets", "", 2, "not in the input"),
    ("cpu.cores", "2 cores", 2, "not in the input"),
    ("cpu.sockets", "2 sockets", 8, "does not say"),
    ("cpu.cores", "32 cores", 32, "does not say"),
    ("cpu.cores", "300 nodes", 300, "does not say"),
    ("fabric.kind", "InfiniBand", "infiniband", "does not say"),
    ("stack.ucx", "Open MPI 4.1.6 with UCX", "4.1.6", "does not say"),
    ("stack.openmpi", "Open MPI 4.1.6", "4.1", "does not say"),
    ("fabric.ports", "9000 ports", 9000, "out of range"),
    ("cpu.sockets", "2 sockets", "two", "type"),
])
def test_an_unsupported_claim_is_refused(llm, key, quote, value, reason):
    machine, log = llm.probe(claims({key: (quote, value)}))
    assert set(machine) == {"format", "name", "site"} and reason in log


def test_what_a_parser_found_is_neither_asked_nor_changed(llm):
    dumps = "CPU(s): 8\nSocket(s): 1\nCA 'mlx5_0'\n  Port 1:\n  State: Down\n  Rate: 100\n"
    machine, _ = llm.probe(claims({"cpu.sockets": ("2 sockets", 2), "fabric.kind": ("RoCE", "roce"),
                                   "memory_gb": ("256 GB", 256)}), notes=dumps + NOTES)
    assert machine["cpu"]["sockets"] == 1 and "fabric" not in machine and list(machine["origins"]) == ["memory_bytes"]
    request = json.loads(llm.requests[0][2])
    assert "cpu.sockets" not in request["response_format"]["json_schema"]["schema"]["properties"]
    assert request["messages"][-1]["content"] == NOTES


def test_no_host_name_address_or_guid_is_sent(llm):
    private = ["cn0417", "gpu-a[01-16]", "x1000c0s3b0n1", "head.cluster.example", "192.0.2.17", "2001:db8::17",
               "fe80:0000:0000:0000:0200:0000:0000:0001", "0x0200000000abcdef", "0200:0000:00ab:cdef",
               "02:00:00:ab:cd:ef", "02-00-00-AB-CD-EF", "ip-192-0-2-9", "https://wiki.example/x", "admin@basalt"]
    kept = "AMD EPYC 7763, Xeon E5-2680 v4, ConnectX-6 HDR100 (mlx5_0), fw 20.41.1000, x86_64, openmpi/4.1.6 ucx-1.15.0"
    llm.probe(GOOD, notes=f"{NOTES}{kept}\nHostname: granite\nGranite and basalt are up.\n({'), ('.join(private)})")
    sent = json.loads(llm.requests[0][2])["messages"][-1]["content"]
    assert sent.startswith(f"{NOTES}{kept}\nHostname: [hidden]\n[hidden] and [hidden] are up.\n")
    assert set(sent.splitlines()[-1].replace("[hidden]", "")) <= set("(), ")


def test_a_busy_endpoint_is_asked_again(llm):
    machine, log = llm.probe((429, {"Retry-After": "1"}, ""), GOOD)
    assert machine["cpu"] == {"sockets": 2} and "again in 1 s" in log


def test_a_reasoning_model_is_asked_without_what_it_refuses(llm):
    refusals = [(400, {}, json.dumps({"error": {"message": f"Unsupported: '{name}'"}}))
                for name in ("max_tokens", "temperature")]
    assert llm.probe(*refusals, GOOD)[0]["cpu"] == {"sockets": 2}
    assert set(json.loads(llm.requests[2][2])) == {"model", "messages", "response_format", "max_completion_tokens"}


@pytest.mark.parametrize("reply, cause, requests", [
    ((400, {}, "max_tokens is too large"), "HTTP 400", 2),
    ((200, {}, json.dumps({"choices": [{"message": {"content": None, "refusal": "No."}}]})), "refused to answer", 1),
    (completion(""), "is empty", 1),
    (HANG, "timed out", 1),
    ((503, {}, "busy"), "HTTP 503", 4),
    ((429, {"Retry-After": "3600"}, ""), "try again later", 1),
    ((401, {}, json.dumps({"error": {"message": f"bad key {KEY}"}})), "HATMPI_LLM_API_KEY", 1),
    ((307, {"Location": "/elsewhere"}, ""), "HTTP 307", 1),
    ((200, {}, "<html>\n</html>"), "malformed", 1),
    ((200, {}, '{"choices": 7}'), "malformed", 1),
    ((200, {}, "[" * 100000), "malformed", 1),
    ((200, {}, " " * 2000000), "limit", 1),
    (completion("} I cannot say. {"), "malformed", 1),
    (completion('{"answer": 42}'), "schema", 1),
    (completion('{"cpu.sockets": {"quo', "length"), "cut short", 1),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_fault_is_one_line_and_loses_nothing(llm, reply, cause, requests):
    Path("machine.yaml").write_text("kept")
    timeout = ["--llm-timeout", "0.5"] if reply is HANG else []
    _, log = llm.probe(reply, flags=["--out", "machine.yaml", "-q", *timeout], status=1)
    assert cause in log and log.count("\n") == 1 and len(llm.requests) == requests
    assert Path("machine.yaml").read_text() == "kept"


def test_too_much_text_is_refused_before_it_is_sent(llm):
    assert "limit of 64 KiB" in llm.probe(GOOD, notes=NOTES * 400, status=2)[1]
    assert llm.requests == []
