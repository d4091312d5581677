"""Records data/thresholds for the Open MPI and UCX on the PATH. Needs root and an idle machine."""
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

import harness

TRANSPORTS = {"posix-cma": "posix,cma,self", "posix": "posix,self", "sysv-cma": "sysv,cma,self"}
# Gb/s by tbf, and MTU. Without a limit, veth reports 10 Gb/s.
LINKS = [(1, 1500), (1, 9000), (2.5, 1500), (5, 9000), (None, 1500), (None, 9000)]
PLAN = harness.SOURCE / "configs/plans/thresholds.yaml"


def record(site: harness.Site, name: str, fabric: dict[str, Any], *flags: str) -> None:
    series = ".".join(site.json("probe")["stack"]["ucx"].split(".")[:2])
    folder = Path(sys.argv[1]).resolve() / f"ucx{series}-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    print(folder.name, site.hatmpi("bench", "--plan", PLAN, "--out", folder, *flags).stderr.splitlines()[-1])
    machine = yaml.safe_load((folder / "machine.yaml").read_text())
    # A probe sees neither the rate limit nor which interface was used.
    machine.update(name=folder.name, site="two-core-vm", fabric={"kind": "tcp", **fabric})
    del machine["kernel"]
    (folder / "machine.yaml").write_text(yaml.safe_dump(machine, sort_keys=False))
    (folder / "measurements.csv").unlink()


def main() -> None:
    for name, transports in TRANSPORTS.items():
        record(harness.Site(env={**harness.UCX_PML, "UCX_TLS": transports}), name, {}, "--ranks-per-node", "2")
    for gbps, mtu in LINKS:
        with harness.namespace_cluster(mtu, f"{gbps * 1000:.0f}mbit" if gbps else None) as cluster:
            record(cluster, f"tcp-{f'{gbps}g' if gbps else 'veth'}-mtu{mtu}", {"rate_gbps": gbps or 10, "mtu": mtu},
                   "--hostfile", cluster.hostfile, "--ranks-per-node", "1")


if __name__ == "__main__":
    main()
