"""What tune did, done again with OSU's programs: one launch for each value, and a bundle's gain over all sizes."""

import dataclasses
import json
import statistics
import time
from pathlib import Path

import harness

FOR_PAIRS = {"send": "latency", "isend": "bibw", "halo": "bibw"}
FEW_ITERATIONS = ("-i", 20, "-x", 2)


@dataclasses.dataclass
class Job:
    site: harness.Site
    ranks_per_node: int

    def nodes(self) -> int:
        return max(len(self.site.hosts), 1)

    def flags(self) -> list[object]:
        hosts = ["--hostfile", self.site.hostfile] if self.site.hosts else []
        return [*hosts, "--ranks-per-node", self.ranks_per_node]

    def mpirun(self) -> list[object]:
        hosts = ",".join(f"{host}:{self.ranks_per_node}" for host in self.site.hosts)
        return ["mpirun", "--host", hosts, "--bind-to", "none"] if hosts else ["mpirun", "-n", self.ranks_per_node]

    def part(self, ranks: int, nodes: int) -> "Job":
        return Job(dataclasses.replace(self.site, hosts=self.site.hosts[:nodes]), -(-ranks // nodes))


# The job, the name of OSU's program after "osu_", and the variables.
Launch = tuple[Job, str, dict[str, str]]


def launches_for(job: Job, traffic: list[str], variables: dict[str, str]) -> list[Launch]:
    programs = {FOR_PAIRS.get(kind, kind) for kind in (name.split("_")[0] for name in traffic)}
    return [(job.part(2, job.nodes()) if name in FOR_PAIRS.values() else job, name, variables) for name in programs]


def for_settings(job: Job, dataset: Path) -> list[Launch]:
    table = harness.run(harness.HELPERS / "table_candidates", dataset / "machine.yaml", job.nodes(), job.ranks_per_node)
    raced = {row["settings"].split("/")[-1] for row in harness.rows_of(dataset / "traffic.csv")}
    return [
        launch
        for setting in map(json.loads, table.stdout.splitlines())
        if setting["label"] in raced
        for launch in launches_for(job, [point[0] for point in setting["points"]], setting["variables"])
    ]


def for_thresholds(job: Job, dataset: Path) -> list[Launch]:
    """Only the shortlist that was raced."""
    traffic: dict[str, list[str]] = {}
    for row in harness.rows_of(dataset / "traffic.csv"):
        if value := ",".join(part for part in row["settings"].split("/") if part.startswith(("intra:", "inter:"))):
            traffic.setdefault(value, []).append(row["traffic"])
    return [one for value, kinds in traffic.items() for one in launches_for(job, kinds, {"UCX_RNDV_THRESH": value})]


def forcing(collective: str, algorithm: str, segment_bytes: str, max_requests: str) -> dict[str, str]:
    if algorithm == "default":
        return {}
    if algorithm in ("ucc", "han"):
        return {f"OMPI_MCA_coll_{algorithm}_priority": "100", f"OMPI_MCA_coll_{algorithm}_enable": "1"}
    name = f"OMPI_MCA_coll_tuned_{collective}_algorithm"
    tuned = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1", "OMPI_MCA_coll_tuned_priority": "100"}
    return {**tuned, name: algorithm, f"{name}_segmentsize": segment_bytes, f"{name}_max_requests": max_requests or "0"}


def for_algorithms(job: Job, dataset: Path) -> list[Launch]:
    """Only those that the search measured."""
    columns = ("ranks", "nodes", "collective", "algorithm", "segment_bytes", "max_requests")
    measured = {tuple(row[name] for name in columns) for row in harness.rows_of(dataset / "measurements.csv")}
    return [(job.part(int(ranks), int(nodes)), choice[0], forcing(*choice)) for ranks, nodes, *choice in measured]


def one_at_a_time(job: Job, dataset: Path, folder: Path) -> None:
    for grid in (for_settings, for_thresholds, for_algorithms):
        wanted = grid(job, dataset)
        possible = [launch for launch in wanted if (folder / f"osu_{launch[1]}").exists()]
        start = time.monotonic()
        for where, program, variables in possible:
            words = [f"{name}={value}" for name, value in variables.items()]
            where.site.run(*where.mpirun(), "env", *words, folder / f"osu_{program}", *FEW_ITERATIONS, status=None)
        took = f"{len(possible)} of {len(wanted)} launches in {time.monotonic() - start:.0f} s"
        print(f"  OSU {grid.__name__.replace('_', ' ')}: {took}", flush=True)


def times(job: Job, program: Path, setup: str) -> dict[int, float]:
    output = job.site.run("bash", "-c", f'{setup}\nexec "$@"', "bash", *job.mpirun(), program, *FEW_ITERATIONS).stdout
    return {int(line.split()[0]): float(line.split()[1]) for line in output.splitlines() if line[:1].isdigit()}


def gain_over_all_sizes(job: Job, bundle: Path, level: str, program: Path, pairs: int = 5) -> None:
    """The geometric mean over sizes, for each pair of launches."""
    gains = []
    load = f"export HATMPI_LEVEL={level}; . {bundle.resolve()}/env.sh"
    for _ in range(pairs):
        before, after = (times(job, program, setup) for setup in ("", load))
        gains.append(statistics.geometric_mean(before[size] / after[size] for size in before))
    spread = f"{min(gains):.2f} to {max(gains):.2f}"
    print(f"  {program.name} under {bundle}, {level}: {statistics.median(gains):.2f}x ({spread})", flush=True)
