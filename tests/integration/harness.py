"""Running hatmpi and MPI jobs, on this node or on nodes in network namespaces."""
import contextlib
import csv
import dataclasses
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HATMPI_BUILD", SOURCE / "build")).resolve()
SHARED = Path(os.environ.get("HATMPI_SHARED", SOURCE.parent / "shared")).resolve()
HATMPI = BUILD / "bin" / "hatmpi"
HELPERS = BUILD / "tests" / "helpers"

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# Without InfiniBand, Open MPI uses UCX only when told to.
UCX_PML = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_mtl": "^ofi",
}

# Called like ssh. The emptied environment is what exposes a variable that is not forwarded.
AGENT = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
host=$1; shift
exec ip netns exec "$host" unshare --uts --ipc --mount \\
  env -i PATH="$PATH" HOME="$HOME" ${RANK_PRELOAD:+LD_PRELOAD="$RANK_PRELOAD"} $REMOTE_ENVIRONMENT sh -c \\
  'hostname "$0"; mount -t tmpfs none /dev/shm; exec sh -c "$*"' "$host" "$@"
"""


@dataclasses.dataclass
class Site:
    """Where commands run: the words before them, their variables, and mpirun's hosts."""

    prefix: list = dataclasses.field(default_factory=list)
    env: dict = dataclasses.field(default_factory=dict)
    hosts: list = dataclasses.field(default_factory=list)
    hostfile: str = ""

    def command(self, words, env=None):
        variables = {**os.environ, **AS_ROOT, **self.env, **{k: str(v) for k, v in (env or {}).items()}}
        if "RANK_PRELOAD" in variables:
            variables["LD_PRELOAD"] = ":".join(filter(None, map(variables.get, ("LD_PRELOAD", "RANK_PRELOAD"))))
        return {
            "args": [str(word) for word in [*self.prefix, *words]],
            "env": variables,
            "stdin": subprocess.DEVNULL,
            "text": True,
        }

    def run(self, *words, env=None, status=0, timeout=300):
        done = subprocess.run(**self.command(words, env), capture_output=True, timeout=timeout)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def hatmpi(self, *words, **options):
        return self.run(HATMPI, *words, **options)

    def json(self, command, *words, **options):
        return json.loads(self.hatmpi(command, "--json", *words, **options).stdout)


HERE = Site()
WITH_UCX = Site(env=UCX_PML)
run, hatmpi, hatmpi_json = HERE.run, HERE.hatmpi, HERE.json


def openmpi_major():
    return int(re.search(r"(\d+)\.\d+", run("ompi_info", "--version").stdout).group(1))


def lmod_init():
    """The bash command that starts Lmod, from the same installation as the MPI."""
    prefix = Path(shutil.which("mpirun")).parents[1]
    return f". {next(path for path in (prefix / 'lmod/lmod', prefix / 'share/lmod/lmod') if path.is_dir())}/init/bash"


def modules_init():
    """The same for Environment Modules."""
    if "HATMPI_MODULECMD" not in os.environ:
        pytest.skip("needs Environment Modules; set HATMPI_MODULECMD to its modulecmd.tcl")
    return 'module() { eval "$(tclsh "$HATMPI_MODULECMD" bash "$@")"; }'


def stand_in(program, script):
    """The variables under which this bash script takes the program's place."""
    Path("bin").mkdir(exist_ok=True)
    Path("bin", program).write_text(f"#!/bin/bash\n{script}\n")
    Path("bin", program).chmod(0o755)
    return {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def wait_until(condition, seconds=60, explain=lambda: "gave up waiting"):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)


def throttle(host, rate):
    """Limits what the node sends to a rate such as "1gbit"."""
    run("tc", "-n", host, "qdisc", "replace", "dev", "eth0", "root", "tbf",
        "rate", rate, "burst", "32kb", "limit", "8mb")


def add_links(hosts, switch, mtu):
    if len(hosts) == 2:
        run("ip", "-n", hosts[0], "link", "add", "eth0", "type", "veth", "peer", "name", "eth0", "netns", hosts[1])
        return
    run("ip", "-n", switch, "link", "add", "switch", "up", "type", "bridge")
    for number, host in enumerate(hosts):
        run("ip", "-n", switch, "link", "add", f"port{number}", "type", "veth", "peer", "name", "eth0", "netns", host)
        run("ip", "-n", switch, "link", "set", f"port{number}", "mtu", mtu, "master", "switch", "up")


def bring_up(hosts, mtu, rate):
    for number, host in enumerate(hosts, 1):
        run("ip", "-n", host, "addr", "add", f"10.77.0.{number}/24", "dev", "eth0")
        run("ip", "-n", host, "link", "set", "lo", "up")
        run("ip", "-n", host, "link", "set", "eth0", "mtu", mtu, "up")
        if rate:
            throttle(host, rate)
    # UCX does not find an interface that is still coming up.
    wait_until(lambda: all("state UP" in run("ip", "-n", host, "link", "show", "eth0").stdout for host in hosts))


@contextlib.contextmanager
def namespace_cluster(mtu=1500, rate=None, nodes=2):
    """Two nodes joined by a veth pair, or more on a bridge, optionally throttled."""
    stem = f"hat{os.getpid()}x{time.monotonic_ns() % 1000}"
    hosts = [stem + letter for letter in "abcdefgh"[:nodes]]
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        for host in [*hosts, stem]:
            run("ip", "netns", "add", host)
            cleanup.callback(run, "ip", "netns", "del", host)
        add_links(hosts, stem, mtu)
        bring_up(hosts, mtu, rate)
        agent, hostfile = Path(folder, "agent"), Path(folder, "hosts")
        agent.write_text(AGENT)
        agent.chmod(0o755)
        hostfile.write_text("\n".join(hosts))
        enter = ["ip", "netns", "exec", hosts[0], "unshare", "--uts", "sh", "-c", 'hostname "$0"; exec "$@"', hosts[0]]
        agents = {"OMPI_MCA_plm_rsh_agent": str(agent), "PRTE_MCA_plm_ssh_agent": str(agent)}
        yield Site(enter, {**UCX_PML, **agents}, hosts, str(hostfile))
