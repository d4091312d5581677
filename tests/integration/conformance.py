"""Runs the worker's legal calls directly, under any rules."""

import json
import select
import subprocess
import tempfile

import harness

WORKER = harness.BUILD / "libexec/hatmpi/hatmpi-worker"
COLLECTIVES = [
    "allreduce",
    "alltoall",
    "bcast",
    "reduce",
    "allgather",
    "reduce_scatter",
    "barrier",
    "allgatherv",
    "reduce_scatter_block",
    "alltoallv",
    "gather",
    "scatter",
]
ALL_CALLS = (0, 999)


def catalog():
    """Every choice that a dataset can name, with what the catalog says of it for this Open MPI."""
    version = harness.run("ompi_info", "--version").stdout.split()[2]
    return [json.loads(line) for line in harness.run(harness.HELPERS / "catalog_choices", version).stdout.splitlines()]


class Job:
    """The worker on `ranks` ranks, after a shell command. It is launched again when a call ends it."""

    def __init__(self, site, ranks, setup="", commutative=False, valid_types=False):
        self.per_node = ranks // max(len(site.hosts), 1)
        hosts = ",".join(f"{host}:{self.per_node}" for host in site.hosts)
        script = (
            f"{setup}\nexec mpirun -n {ranks} {'--host ' + hosts if hosts else '--oversubscribe'} --bind-to none $0"
        )
        self.command = site.command(["bash", "-c", script, WORKER])
        self.commutative = commutative
        self.valid_types = valid_types
        self.process = None
        self.announced = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(kill=False)

    def stop(self, kill):
        if self.process:
            if kill:
                self.process.terminate()
            self.process.communicate(b"quit\n", timeout=60)
        self.process = None

    def listen(self, patience):
        """How the request failed, or None."""
        failure = None
        while select.select([self.process.stdout], [], [], patience)[0]:
            line = self.process.stdout.readline().decode()
            if not line:
                return "crashed"
            if line.startswith("@hatmpi done"):
                return failure
            if line.startswith("@hatmpi trying"):
                fields = dict(word.split("=") for word in line.split()[2:])
                self.announced.append((int(fields["index"]), fields["call"]))
            if line.startswith("@hatmpi wrong"):
                failure = "wrong"
        return "hung"

    def start(self):
        with tempfile.TemporaryFile() as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors, "text": False}
            self.process = subprocess.Popen(**{**self.command, **pipes}, bufsize=0)
            assert self.listen(120) is None, (errors.seek(0), errors.read())

    def first_failure(self, collective, ranks, size, calls=ALL_CALLS, patience=120):
        """(index, name, how) of the first of these calls that fails, or None."""
        if not self.process:
            self.start()
        self.announced = [(calls[0], "making_its_communicators")]
        self.process.stdin.write(
            f"conform collective={collective} ranks={ranks} ranks_per_node={self.per_node} bytes={size} "
            f"first={calls[0]} last={calls[1]} commutative={self.commutative:d} "
            f"valid_types={self.valid_types:d} timeout=300\n".encode()
        )
        how = self.listen(patience)
        if how in ("crashed", "hung"):
            self.stop(kill=True)
        return how and (*self.announced[-1], how)

    def failures(self, collective, ranks, size, skipped=()):
        first = 0
        for end in [*sorted(skipped), ALL_CALLS[1]]:
            while first < end and (failure := self.first_failure(collective, ranks, size, (first, end - 1))):
                yield failure
                first = failure[0] + 1
            first = end + 1
