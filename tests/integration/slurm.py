"""A private Slurm: Debian's daemons on this host, or one slurmd in each of two namespaces."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import harness

CONFIGURATION = """ClusterName=testcluster
SlurmctldHost={hosts[0]}(10.77.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CredType=cred/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
TaskProlog={folder}/prolog
NodeName={hosts[0]} NodeAddr=10.77.0.1 CPUs=2
NodeName={hosts[1]} NodeAddr=10.77.0.2 CPUs=2
PartitionName=compute Nodes=ALL Default=YES MaxTime=60 State=UP
PartitionName=other Nodes=ALL MaxTime=60 State=UP
"""


ACCOUNTING = """AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=10.77.0.1
AccountingStoragePass={folder}/munge.socket
"""
DATABASE = """AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
DbdHost={hosts[0]}
DbdAddr=10.77.0.1
SlurmUser=root
PidFile={folder}/slurmdbd.pid
LogFile={folder}/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


def start_accounting(start, login, folder):
    (folder / "slurmdbd.conf").write_text(DATABASE.format(folder=folder, hosts=login.hosts))
    (folder / "slurmdbd.conf").chmod(0o600)
    (folder / "database").mkdir()
    start(
        login.hosts[0],
        "mariadbd",
        "--no-defaults",
        "--user=root",
        f"--datadir={folder}/database",
        "--skip-grant-tables",
        f"--socket={folder}/database.socket",
        "--bind-address=127.0.0.1",
        "--skip-name-resolve",
    )
    harness.wait_until((folder / "database.socket").exists)
    start(login.hosts[0], "slurmdbd", "-D")
    harness.wait_until(
        lambda: login.run("sacctmgr", "-i", "add", "cluster", "testcluster", status=None).returncode == 0,
        explain=(folder / "slurmdbd.log").read_text,
    )


@contextlib.contextmanager
def cluster(nodes, has_accounting=False):
    """Yields the login shell's site and Slurm's folder. The daemons listen inside the namespaces only."""
    path = os.environ["PATH"] + ":/usr/sbin"
    if not shutil.which("slurmctld", path=path):
        pytest.skip("needs slurmctld, slurmd and munge")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as daemons:
        folder = Path(name)
        folder.chmod(0o755)
        configuration = CONFIGURATION + ACCOUNTING * has_accounting
        (folder / "slurm.conf").write_text(configuration.format(folder=folder, hosts=nodes.hosts))
        # A namespace has no cgroup mount, which only version 2 of the plugin looks for when idle.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        (folder / "prolog").write_text("#!/bin/sh\n")
        (folder / "prolog").chmod(0o755)
        env = {**harness.UCX_PML, "SLURM_CONF": str(folder / "slurm.conf"), "PATH": path}

        def start(host, *words):
            enter = [
                "ip",
                "netns",
                "exec",
                host,
                "unshare",
                "--uts",
                "--ipc",
                "--mount",
                "sh",
                "-c",
                'hostname "$0"; mount -t tmpfs none /dev/shm; exec "$@"',
                host,
            ]
            daemon = subprocess.Popen(
                **harness.Site(enter, env).command(words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            daemons.callback(daemon.wait)
            daemons.callback(daemon.terminate)

        start(
            nodes.hosts[0],
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge.socket",
            f"--key-file={folder}/munge.key",
            f"--pid-file={folder}/munge.pid",
            f"--seed-file={folder}/munge.seed",
        )
        harness.wait_until((folder / "munge.socket").exists)
        login = harness.Site(nodes.prefix, env, nodes.hosts)
        if has_accounting:
            start_accounting(start, login, folder)
        start(nodes.hosts[0], "slurmctld", "-D")
        for host in nodes.hosts:
            (folder / f"spool-{host}").mkdir()
            start(host, "slurmd", "-D", "-N", host)
        harness.wait_until(
            lambda: login.run("sinfo", "-h", "-p", "compute", "-o", "%D %t", status=None).stdout.strip() == "2 idle",
            seconds=20,
            explain=lambda: "".join(log.read_text() for log in folder.glob("*.log")),
        )
        # The job of a test that failed may hang, and would outlive the daemons.
        daemons.callback(harness.wait_until, lambda: not login.run("squeue", "-h").stdout, seconds=60)
        daemons.callback(login.run, "scancel", "--user=root")
        yield login, folder
