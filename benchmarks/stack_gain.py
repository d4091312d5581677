"""What the launch-time settings gain and cost, and whether planted bad values are undone. Needs root."""

import argparse
import dataclasses
import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import harness
import made_up
import osu
from osu import Job

# Each is a variable, a bad value, the ranks on each of two nodes (or None for one node), and the flags that reach it.
PLANTED = [
    ("UCX_ZCOPY_THRESH", "inf", 1, "--settings --collectives iscan"),
    ("UCX_RNDV_SCHEME", "put_zcopy", 1, "--settings --collectives iscan"),
    ("UCX_TLS", "tcp,self", None, "--stack --collectives iscan"),
    ("UCX_RNDV_THRESH", "1", 1, "--stack --collectives iscan"),
    ("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "ring", 2, "--collectives iallreduce"),
    ("OMPI_MCA_coll_libnbc_ibcast_algorithm", "chain", 2, "--collectives ibcast"),
    ("OMPI_MCA_coll_libnbc_ireduce_algorithm", "chain", 2, "--collectives ireduce"),
    ("OMPI_MCA_coll_adapt_priority", "90", 2, "--settings --collectives bcast"),
    ("UCC_TL_UCP_TUNE", "allreduce:host:0-inf:@dbt", 2, "--stack --collectives iscan"),
    ("OMPI_MCA_coll_han_bcast_segsize", "512", 2, "--settings --collectives bcast"),
    ("OMPI_MCA_coll_han_bcast_up_module", "1", 2, "--settings --collectives bcast"),
    ("OMPI_MCA_coll_han_reduce_segsize", "512", 2, "--settings --collectives reduce"),
    ("OMPI_MCA_coll_han_reduce_up_module", "1", 2, "--settings --collectives reduce"),
    ("OMPI_MCA_coll_han_allreduce_segsize", "512", 2, "--settings --collectives allreduce"),
    ("OMPI_MCA_coll_han_allreduce_up_module", "1", 2, "--settings --collectives allreduce"),
]
WITH_UCC = {"OMPI_MCA_coll_ucc_enable": "1", "OMPI_MCA_coll_ucc_priority": "100"}


def job_on(cluster: harness.Site, ranks_per_node: int | None) -> Job:
    if ranks_per_node is None:
        return Job(harness.WITH_UCX, 2)
    yielding = {"OMPI_MCA_mpi_yield_when_idle": "1"} if ranks_per_node > 1 else {}
    return Job(dataclasses.replace(cluster, env={**cluster.env, **yielding}), ranks_per_node)


def settings_in(level: Any) -> str:
    return ", ".join({f"{one['label']} {one['speedup']}x": 0 for one in level["settings"]}) or "none"


def tune(job: Job, bundle: str) -> None:
    start = time.monotonic()
    done = job.site.hatmpi("tune", "-v", "--max-bytes", "1M", "--out", bundle, *job.flags(), timeout=3600)
    manifest = made_up.manifest(bundle)
    print(f"{bundle}: {time.monotonic() - start:.0f} s; " + "; ".join(re.findall(": (.* took .*)", done.stderr)))
    for level in (manifest, manifest["other_level"]):
        print(f"  {level['level']}: {level['status']}; threshold: {level['thresholds']['set']}; {settings_in(level)}")
        for figure in level.get("verified", []):
            if figure["subject"] == "all changes" or "=" in figure["subject"]:
                print("    {subject}: {speedup}x ({low} to {high})".format(**figure), flush=True)


def planted(cluster: harness.Site, pattern: str) -> None:
    Path("plan").write_text("format: 1\nmax_bytes: 4\nranks: [2]\n")
    for variable, value, ranks_per_node, flags in PLANTED:
        if not re.search(pattern, variable) or (re.search("_han_|UCC_", variable) and harness.openmpi_major() < 5):
            continue
        site = {variable: value, **(WITH_UCC if variable.startswith("UCC_") else {})}
        job = job_on(cluster, ranks_per_node)
        threshold = [] if variable == "UCX_RNDV_THRESH" else ["--no-threshold"]
        words = ("--out", variable, "--plan", "plan", *job.flags(), *flags.split(), *threshold)
        done = job.site.hatmpi("bench", *words, env=site, timeout=3600)
        layout = ("--nodes", job.nodes(), "--ranks-per-node", job.ranks_per_node)
        fast = harness.hatmpi_json(
            "emit", "--data", variable, "--trust", "measured", "--level", "fast", "--out", "b", *layout
        )
        print(f"{job.nodes()}x{job.ranks_per_node} {variable}={value}: {settings_in(fast)}", flush=True)
        for refusal in re.findall(r"\S+ is left out, because .*", done.stderr):
            print("  " + refusal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["1x2", "2x1", "2x2", "planted"])
    parser.add_argument("--osu", type=lambda text: Path(text).resolve(), help="a folder with OSU's programs")
    parser.add_argument("--only", default="", help="plant only the variables that match this pattern")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, harness.namespace_cluster() as cluster:
        os.chdir(folder)
        for part in arguments.parts:
            if part == "planted":
                planted(cluster, arguments.only)
            else:
                job = job_on(cluster, None if part == "1x2" else int(part[-1]))
                tune(job, part)
                if arguments.osu:
                    for level in ("safe", "fast"):
                        osu.gain_over_all_sizes(job, Path(part), level, arguments.osu / "osu_allreduce")
                    osu.one_at_a_time(job, Path(f"{part}.dataset"), arguments.osu)


if __name__ == "__main__":
    main()
