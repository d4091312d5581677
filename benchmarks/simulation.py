#!/usr/bin/env python3
"""How far `hatmpi bench --simulate` can be trusted, judged on the public datasets."""
import argparse
import csv
import dataclasses
import json
import resource
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Any, Iterable

SOURCE = Path(__file__).resolve().parents[1]
COLLECTIVES = ("allreduce", "alltoall")
SITES = {"olcf": ["summit", "peak", "peak-rerun"], "leonardo": ["leonardo"], "marenostrum5": ["marenostrum5"],
         "orfeo": ["orfeo-epyc"]}
# Summit's rows do not say that its nodes were filled with 42 ranks each.
LAYOUTS = {"summit": 42}
DENSE_MACHINE = """format: 1
name: dense-{cores}-{source}
site: simulated
cpu: {{arch: x86_64, sockets: 2, cores: {cores}, clock_mhz: 2450}}
memory_bytes: 549755813888
fabric: {{kind: infiniband, ports: 1, rate_gbps: 200, topology: fat-tree}}
stack: {{openmpi: 4.1.6}}
"""

Row = dict[str, str]
Cell = tuple[str, int, int, int]


def read_rows(dataset: Path) -> list[Row]:
    with open(dataset / "measurements.csv", newline="") as file:
        return list(csv.DictReader(file))


def write_dataset(folder: Path, like: Path, rows: list[Row]) -> Path:
    folder.mkdir(exist_ok=True)
    shutil.copyfile(like / "machine.yaml", folder / "machine.yaml")
    with open(folder / "measurements.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder


def times_by_cell(rows: Iterable[Row]) -> dict[Cell, dict[str, float]]:
    cells: dict[Cell, dict[str, float]] = {}
    for row in rows:
        if row["algorithm"] != "default" and row["segment_bytes"] in ("", "0"):
            cell = (row["collective"], int(row["ranks"]), int(row["nodes"]), int(row["bytes"]))
            cells.setdefault(cell, {})[row["algorithm"]] = float(row["time_us"])
    return cells


@dataclasses.dataclass
class Study:
    hatmpi: Path
    datasets: Path
    work: Path

    def run(self, *words: object) -> Any:
        command = [str(word) for word in (self.hatmpi, *words, "--json")]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def small_jobs(self, name: str) -> Path:
        rows = [{**row, "layout": str(LAYOUTS.get(name, ""))}
                for row in read_rows(self.datasets / name) if int(row["ranks"]) <= 128]
        return write_dataset(self.work / f"{name}-small", self.datasets / name, rows)

    def model_without(self, site: str, extra: list[Path], seed: int = 0) -> Path:
        model = self.work / f"model-{site}-{len(extra)}-{seed}"
        real = [self.datasets / name for other, names in SITES.items() if other != site for name in names]
        if not model.exists():
            self.run("train", *real, *extra, "--seed", seed, "--out", model)
        return model

    def simulate(self, name: str, real: list[Row]) -> Path:
        """The job shapes and sizes that were really measured."""
        out = self.work / f"{name}-simulated"
        plan = self.work / f"{name}-plan.yaml"
        runs: dict[tuple[str, int, int], list[Cell]] = {}
        for cell in times_by_cell(real):
            # A plan takes every power of two in a range, and Leonardo has only every third.
            size = cell[3] if name == "leonardo" else 0
            runs.setdefault((cell[0], LAYOUTS.get(name, cell[1] // cell[2]), size), []).append(cell)
        for (collective, layout, _), cells in sorted(runs.items()):
            ranks, nodes, sizes = zip(*(cell[1:] for cell in cells))
            plan.write_text(json.dumps({"format": 1, "collectives": [collective], "ranks": sorted(set(ranks)),
                                        "min_bytes": min(sizes), "max_bytes": max(sizes), "max_memory": "1024G"}))
            self.run("bench", "--simulate", "--machine", self.datasets / name / "machine.yaml",
                     "--calibrate", self.small_jobs(name), "--plan", plan, "--assume-commutative",
                     "--nodes", max(nodes), "--ranks-per-node", layout, "--out", out)
        return out

    def rules(self, datasets: list[Path], model: Path, *more: object) -> list[dict[str, Any]]:
        results: list[dict[str, Any]] = self.run("evaluate", *datasets, "--model", model, *more)["results"]
        return [row for row in results if row["method"] == "all"]

    def accuracy(self, name: str, site: str) -> None:
        real = [row for row in read_rows(self.datasets / name)
                if 256 <= int(row["ranks"]) <= 1024 and row["collective"] in COLLECTIVES]
        simulated = self.simulate(name, real)
        for collectives in [COLLECTIVES[:1], COLLECTIVES[1:], COLLECTIVES]:
            wanted = times_by_cell(row for row in real if row["collective"] in collectives)
            print(name, "+".join(collectives), compare(wanted, times_by_cell(read_rows(simulated))))
        large = write_dataset(self.work / f"{name}-large", self.datasets / name, real)
        model = self.model_without(site, [])
        evidence: dict[str, list[object]] = {
            "model alone": [],
            "model and small jobs": ["--data", self.small_jobs(name)],
            "model and simulation": ["--data", simulated],
        }
        for title, data in evidence.items():
            for row in self.rules([large], model, *data):
                print(f"{name} rules from {title}:", describe(row))

    def sweep(self) -> None:
        out = self.work / "sweep"
        shutil.rmtree(out, ignore_errors=True)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        result = self.run("bench", "--simulate", "--machine", self.datasets / "summit/machine.yaml",
                          "--calibrate", self.small_jobs("summit"), "--collectives", "allreduce",
                          "--assume-commutative", "--nodes", 8, "--ranks-per-node", 32, "--out", out)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"Allreduce at up to 256 ranks: {result['measurements']} rows in {seconds:.0f} s of one core")

    def dense_cluster(self, cores: int, nodes: int, source: str) -> Path:
        out = self.work / f"dense-{cores}-{source}"
        machine = self.work / "dense.yaml"
        machine.write_text(DENSE_MACHINE.format(cores=cores, source=source))
        plan = self.work / "plan.yaml"
        plan.write_text(json.dumps({"format": 1, "ranks": [2 * cores, nodes * cores], "max_bytes": "1M"}))
        calibration = [] if source == "nominal" else ["--calibrate", self.small_jobs(source)]
        self.run("bench", "--simulate", "--machine", machine, *calibration, "--plan", plan, "--assume-commutative",
                 "--nodes", nodes, "--out", out)
        return out

    def training(self) -> None:
        """A cluster that was calibrated on a site is held out with it."""
        dense = {"": self.dense_cluster(128, 2, "nominal"), "olcf": self.dense_cluster(64, 4, "summit"),
                 "orfeo": self.dense_cluster(128, 2, "orfeo-epyc")}
        for site in ("olcf", "leonardo", "marenostrum5"):
            extra = [cluster for source, cluster in dense.items() if source != site]
            for title, more in [("real data", extra[:0]), ("with simulated", extra)]:
                for row in self.rules([self.datasets / name for name in SITES[site]], self.model_without(site, more)):
                    if "+" in row["collective"]:
                        print(f"{site} {title}:", describe(row))


def describe(row: dict[str, Any]) -> str:
    return (f"{row['collective']}, commutative={row['assume_commutative']}, {row['cells']} cells, "
            f"Top-5% {row['top5']:.1%}, slowdown {row['slowdown']:.3f}")


def compare(real: dict[Cell, dict[str, float]], simulated: dict[Cell, dict[str, float]]) -> str:
    """Over the algorithms that have both a real and a simulated time in a cell."""
    errors: list[float] = []
    hits: list[bool] = []
    for cell, times in real.items():
        guesses = {name: time for name, time in simulated.get(cell, {}).items() if name in times}
        errors += [abs(time / times[name] - 1) for name, time in guesses.items()]
        if len(guesses) > 1:
            hits.append(times[min(guesses, key=guesses.__getitem__)] <= 1.05 * min(times.values()))
    return (f"median time error {statistics.median(errors):.1%} over {len(errors)} rows, "
            f"Top-5% {statistics.fmean(hits):.1%} over {len(hits)} of {len(real)} cells")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="the folder that holds summit/, leonardo/ and the others")
    parser.add_argument("studies", nargs="+", choices=["summit", "leonardo", "sweep", "training"])
    parser.add_argument("--hatmpi", type=Path, default=SOURCE / "build/bin/hatmpi")
    parser.add_argument("--work", type=Path, default=SOURCE / "build/simulation",
                        help="keeps simulated rows and models; delete it after changing hatmpi")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    study = Study(options.hatmpi, options.datasets, options.work)
    actions = {"summit": lambda: study.accuracy("summit", "olcf"),
               "leonardo": lambda: study.accuracy("leonardo", "leonardo"),
               "sweep": study.sweep, "training": study.training}
    for name in options.studies:
        actions[name]()


if __name__ == "__main__":
    main()
