"""What tune gains and verify claims on this machine. Needs root. Name the parts to run, or none for all."""

import collections
import dataclasses
import math
import re
import statistics
import sys
import tempfile
from pathlib import Path

import harness
import made_up

# Among the slowest choices for two ranks.
PLANTED = {
    "OMPI_MCA_coll_tuned_use_dynamic_rules": "1",
    "OMPI_MCA_coll_tuned_allreduce_algorithm": "1",
    "OMPI_MCA_coll_tuned_alltoall_algorithm": "3",
}
FAST = ("--level", "fast")
LONG_PLAN = "format: 1\nthreshold: false\nrepeats: 15\npoint_ms: 15\n"


def gain_on(dataset: Path, bundle: Path) -> float:
    """Mean log speed-up of the bundle's choices, by a sweep that neither bundle was made from."""
    cells: dict[tuple[str, int], dict[str, float]] = collections.defaultdict(dict)
    for row in harness.rows_of(dataset / "measurements.csv"):
        cells[row["collective"], int(row["bytes"])].setdefault(row["algorithm"], float(row["time_us"]))
    collectives = made_up.manifest(bundle)["collectives"]
    gains = []
    for (collective, size), times in cells.items():
        chosen = [entry for entry in collectives[collective][0]["sizes"] if entry["from_bytes"] <= size][-1][
            "algorithm"
        ]
        gains.append(math.log(times["default"] / times.get(chosen, times["default"])))
    return statistics.mean(gains)


def recovery(label: str, site: harness.Site, scratch: Path, *flags: object) -> None:
    (scratch / "plan").write_text(LONG_PLAN)
    for name in ("choose", "score"):
        site.hatmpi("bench", "--exhaustive", "--plan", scratch / "plan", "--out", scratch / f"{label}-{name}", *flags)
    site.hatmpi("emit", "--data", scratch / f"{label}-choose", "--trust", "measured", *FAST, "--out", scratch / "long")
    site.hatmpi("tune", "--no-threshold", *FAST, "--out", scratch / label, *flags)
    best, found = (gain_on(scratch / f"{label}-score", scratch / name) for name in ("long", label))
    print(
        f"{label}: exhaustive {math.exp(best):.3f}x, tune {math.exp(found):.3f}x: "
        f"{found / best if best else math.nan:.0%} recovered"
    )


def verified_gain(label: str, site: harness.Site, scratch: Path, *flags: object, runs: int = 3) -> None:
    """Every run, since one alone says little on a noisy machine."""
    for run in range(runs):
        done = site.hatmpi("tune", "-v", "--max-bytes", "1M", *FAST, "--out", scratch / f"{label}{run}", *flags)
        manifest = made_up.manifest(scratch / f"{label}{run}")
        print(
            label,
            manifest["status"],
            manifest.get("verified", ["no change"])[0],
            f"threshold set: {manifest['thresholds']['set']}; {len(made_up.changes(scratch / f'{label}{run}'))} rules;",
            *re.findall("the threshold took .*", done.stderr),
            flush=True,
        )


def busy_machine(scratch: Path) -> None:
    """More ranks than cores, and a budget that cannot cover everything."""
    for ranks in (8, 8, 16, 16, 24, 24):
        bundle = scratch / f"busy{len(list(scratch.glob('busy*.dataset')))}"
        flags = ("--ranks-per-node", ranks, "--budget", "60s", "--max-bytes", "256K", "--no-threshold")
        status = harness.hatmpi("tune", "--out", bundle, *flags, status=None).returncode
        kept = (
            f"{made_up.manifest(bundle)['status']}, {len(made_up.changes(bundle))} rules"
            if status == 0
            else "no bundle"
        )
        print(f"{ranks} ranks: exit {status}, {kept}", flush=True)


def false_alarms(scratch: Path, runs: int = 20) -> None:
    harness.hatmpi("probe", "--out", scratch / "m")
    harness.hatmpi("emit", "--machine", scratch / "m", "--nodes", 1, "--trust", "measured", "--out", scratch / "empty")
    alarms = sum(harness.hatmpi("verify", scratch / "empty", status=None).returncode != 0 for _ in range(runs))
    print(f"default against default: {alarms} false alarms in {runs} verifications")


def main(scratch: Path, parts: list[str]) -> None:
    if "gain" in parts:
        verified_gain("shm", harness.WITH_UCX, scratch)
        with harness.namespace_cluster() as cluster:
            verified_gain("tcp", cluster, scratch, "--hostfile", cluster.hostfile, "--ranks-per-node", 1)
    if "recovery" in parts:
        recovery("planted", harness.Site(env=PLANTED), scratch, "--max-bytes", "1M")
        with harness.namespace_cluster(rate="1gbit") as cluster:
            flags = ("--max-bytes", "256K", "--hostfile", cluster.hostfile, "--ranks-per-node", 1)
            recovery("1gbit", cluster, scratch, *flags)
            recovery("1gbit-planted", dataclasses.replace(cluster, env={**cluster.env, **PLANTED}), scratch, *flags)
    if "busy" in parts:
        busy_machine(scratch)
    if "alarms" in parts:
        false_alarms(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or ["gain", "recovery", "busy", "alarms"])
