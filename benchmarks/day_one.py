"""What emit gives three typical partitions under three stacks, without any measurement."""

import collections
import tempfile
from pathlib import Path
from typing import Any

import yaml

import harness
import made_up

HDR: dict[str, Any] = {"kind": "infiniband", "adapter": "ConnectX-6", "rate_gbps": 200, "ports": 1}
PARTITIONS: dict[str, tuple[int, int, dict[str, Any]]] = {
    "64 cores": (300, 64, {"cpu": {"cores": 64, "sockets": 2}, "fabric": HDR}),
    "192 cores": (100, 192, {"cpu": {"cores": 192, "sockets": 2}, "fabric": HDR}),
    "4 GPUs": (64, 4, {"cpu": {"cores": 64, "sockets": 1}, "gpu": {"count": 4}, "fabric": {**HDR, "ports": 4}}),
}
STACKS = {
    "Open MPI 4.1": {"openmpi": "4.1.6", "ucx": "1.15.0"},
    "Open MPI 5.0": {"openmpi": "5.0.7", "ucx": "1.18.0"},
    "HPC-X": {"openmpi": "4.1.7", "ucx": "1.18.0", "coll": ["hcoll", "tuned"]},
}


def contents_of(bundle: Path) -> str:
    rules = collections.Counter(
        f"{rule['origin']} {name}" for name, _, rule in made_up.changes(bundle) if "inactive_under" not in rule
    )
    parts = [f"{count} {kind}" for kind, count in sorted(rules.items())]
    parts += [name for name in made_up.variables(bundle) if name.startswith("UCX_")]
    return ", ".join(parts) or "nothing"


def report(scratch: Path, partition: str, stack: str) -> None:
    nodes, per_node, facts = PARTITIONS[partition]
    machine = scratch / "machine.yaml"
    machine.write_text(yaml.safe_dump({"format": 1, "name": "new", **facts, "stack": STACKS[stack]}))
    print(f"{nodes} nodes with {partition}, {stack}")
    for level in ("safe", "fast"):
        flags = ("--nodes", nodes, "--ranks-per-node", per_node, "--level", level, "--out", scratch / level)
        result = harness.hatmpi_json("emit", "--machine", machine, *flags)
        print(f"  {level}: {contents_of(scratch / level)}")
    print(f"  {result['verdict']}\n  {result['next_step'].split(':')[0]}")


if __name__ == "__main__":
    for name in PARTITIONS:
        for mpi in STACKS:
            with tempfile.TemporaryDirectory() as folder:
                report(Path(folder), name, mpi)
