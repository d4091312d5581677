"""What a site's bundle and a program's own do for real programs, on two nodes. Needs root."""

import argparse
import contextlib
import dataclasses
import itertools
import math
import os
import random
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import harness
import made_up
import programs
from programs import Program

BY_HAND = {
    "ob1": "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp",
    "all eager": "UCX_RNDV_THRESH=16M",
    "am": "UCX_RNDV_SCHEME=am",
    "doubling": "OMPI_MCA_coll_han_priority=0 OMPI_MCA_coll_tuned_use_dynamic_rules=1 "
    "OMPI_MCA_coll_tuned_allreduce_algorithm=3",
    "linear, eager": "OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_alltoall_algorithm=1 "
    "OMPI_MCA_coll_tuned_alltoallv_algorithm=1 UCX_RNDV_THRESH=16M",
}
# By arm and round, as Cluster.run returns them.
Costs = dict[str, list[tuple[float, float]]]


@dataclasses.dataclass
class Arm:
    """Shell code before mpirun, and variables that each rank gets."""

    setup: str = ""
    variables: str = ""


@dataclasses.dataclass
class Cluster:
    site: harness.Site
    ranks_per_node: int

    def flags(self) -> list[Any]:
        # Open MPI would bind the ranks of both nodes to the machine's first cores.
        return ["--hostfile", self.site.hostfile, "--ranks-per-node", self.ranks_per_node,
                "--launcher-args", "--bind-to none"]

    def hosts(self) -> str:
        return ",".join(f"{host}:{self.ranks_per_node}" for host in self.site.hosts)

    def run(self, program: Program, arm: Arm) -> tuple[float, float]:
        """The logarithms of its own cost and of the wall time."""
        script = f'{arm.setup}\ntime mpirun --host {self.hosts()} --bind-to none env {arm.variables} "$@"'
        done = self.site.run("bash", "-c", script, "-", *program.words, env={"TIMEFORMAT": "%R"})
        wall = math.log(float(done.stderr.split()[-1]))
        if not program.metric:
            return wall, wall
        figure = math.log(float(re.findall(program.metric, done.stdout)[-1]))
        return -figure if program.is_rate else figure, wall


def speedup_of(gains: list[float]) -> tuple[float, float, float]:
    """With the ends of a 95% interval, from resampling the rounds."""
    draw = random.Random(0).choices
    means = sorted(statistics.mean(draw(gains, k=len(gains) - 1)) for _ in range(4000))
    return math.exp(statistics.mean(gains)), math.exp(means[99]), math.exp(means[-100])


def changes_in(level: Any) -> str:
    names = [f"threshold {level['thresholds'].get('inter', 'of blocking sends')}"] * level["thresholds"]["set"]
    names += sorted({setting["label"] for setting in level["settings"]})
    for name, blocks in level["collectives"].items():
        names += [name] * any(size["algorithm"] != "default" for block in blocks for size in block["sizes"])
    return ", ".join(names)


def loading(bundle: str, level: str, cluster: Cluster) -> Arm:
    ranks = f"HATMPI_RANKS={2 * cluster.ranks_per_node} HATMPI_RANKS_PER_NODE={cluster.ranks_per_node}"
    return Arm(f"export HATMPI_LEVEL={level} {ranks}; . ./{bundle}/env.sh")


def site_arms(cluster: Cluster, tunes: int) -> dict[str, Arm]:
    """Levels that change nothing are left out, and so is a fast level that equals the safe one."""
    arms = {}
    for number in range(1, tunes + 1):
        start, bundle = time.monotonic(), f"site{number}"
        cluster.site.hatmpi("tune", "--out", bundle, "--no-health", *cluster.flags(), timeout=7200)
        manifest = made_up.manifest(bundle)
        for level in (manifest, manifest["other_level"]):
            print(f"{bundle} {level['level']}, after {time.monotonic() - start:.0f} s, {level['status']}: "
                  f"{changes_in(level) or 'no change'}", flush=True)
            is_repeat = level is not manifest and all(
                level[key] == manifest[key] for key in ("thresholds", "settings", "collectives"))
            if changes_in(level) and not is_repeat:
                arms[f"{bundle} {level['level']}"] = loading(bundle, level["level"], cluster)
    return arms


def own_arm(cluster: Cluster, program: Program) -> dict[str, Arm]:
    start, bundle = time.monotonic(), f"own-{program.name}"
    metric = ["--metric", program.metric] if program.metric else []
    result = cluster.site.json(
        "tune", "--out", bundle, "--no-health", *cluster.flags(), *metric, "--", *program.words, timeout=7200)
    profile, race = yaml.safe_load(Path(f"{bundle}.dataset/profile.yaml").read_text()), result["program"]
    print(f"  {profile['mpi_seconds'] / profile['wall_seconds']:.0%} in MPI; {race['runs']} runs and "
          f"{time.monotonic() - start:.0f} s; {race.get('leader', 'nothing')} led at {race.get('speedup', 1)}x, and "
          f"{'stays' if race['wins'] else 'goes'}; {re.findall(r'more than [0-9.]+x', str(result['notes']))[0]} "
          "is ruled out by the profile", flush=True)
    return {"own": loading(bundle, result["level"], cluster)} if race["wins"] else {}


def record(cluster: Cluster, program: Program) -> str:
    trace = f"{program.name}.trace"
    launch = ("mpirun", "--host", cluster.hosts(), "--bind-to", "none")
    cluster.site.hatmpi("profile", "--trace", trace, "--", *launch, *program.words)
    return trace


def trace_arm(cluster: Cluster, program: Program) -> dict[str, Arm]:
    start, trace, bundle = time.monotonic(), record(cluster, program), f"replayed-{program.name}"
    result = cluster.site.json(
        "tune", "--out", bundle, "--no-health", *cluster.flags(), "--workload", trace, timeout=7200)
    race = result["program"]
    print(f"  on the replay, after {time.monotonic() - start:.0f} s, {race.get('leader', 'nothing')} led at "
          f"{race.get('speedup', 1)}x, and {'stays' if race['wins'] else 'goes'}", flush=True)
    return {"from its trace": loading(bundle, result["level"], cluster)} if race["wins"] else {}


def costs_of(cluster: Cluster, program: Program, arms: dict[str, Arm], rounds: int) -> Costs:
    costs: Costs = {name: [] for name in arms}
    for number in range(rounds):
        for name in random.Random(number).sample(list(arms), len(arms)):
            costs[name].append(cluster.run(program, arms[name]))
    return costs


def best_by_hand(cluster: Cluster, program: Program, rounds: int) -> dict[str, Arm]:
    """It is chosen in rounds of its own, since the best of several noisy figures is partly luck."""
    arms = {f"hand: {name}": Arm(variables=variables) for name, variables in BY_HAND.items()}
    costs = costs_of(cluster, program, arms, rounds)
    best = min(arms, key=lambda name: statistics.mean(own for own, _ in costs[name]))
    return {best: arms[best]}


def compare(cluster: Cluster, program: Program, arms: dict[str, Arm], rounds: int) -> list[str]:
    """Returns the arms that lose over 3% with significance, by either clock."""
    costs = costs_of(cluster, program, {"default": Arm(), **arms}, rounds if arms else 0)
    losers = []
    for name in arms:
        both = [speedup_of([usual[i] - now[i] for usual, now in zip(costs["default"], costs[name])]) for i in (0, 1)]
        own, wall = ("{:.2f} ({:.2f} to {:.2f})".format(*figures) for figures in both)
        print(f"  {name:22}{own:24}in wall time {wall}", flush=True)
        losers += [name] * any(speedup < 0.97 and high < 1 for speedup, _, high in both)
    return losers


def measure(cluster: Cluster, arguments: argparse.Namespace) -> None:
    chosen = [one for one in programs.prepare(2 * cluster.ranks_per_node, arguments.npb)
              if re.search(arguments.only, one.name)]
    # This warms the file cache, and finds a program that cannot run before minutes go into tuning.
    for program in chosen:
        cluster.run(program, Arm())
    shared = site_arms(cluster, arguments.tunes)
    for program in chosen:
        print(program.name + (" (held out)" if program.is_held_out() else ""), flush=True)
        own = {} if arguments.no_own else own_arm(cluster, program)
        own.update(trace_arm(cluster, program) if arguments.traces else {})
        hand = best_by_hand(cluster, program, max(arguments.rounds // 2, 1)) if arguments.by_hand else {}
        bundles = {**shared, **own}
        losers = compare(cluster, program, {**bundles, **hand}, arguments.rounds)
        # Among so many figures some lose by chance, so fresh rounds decide.
        again = {f"{name} again": arm for name, arm in bundles.items() if name in losers}
        compare(cluster, program, again, 4 * arguments.rounds)


@contextlib.contextmanager
def cluster_of(layout: str, rate: str) -> Iterator[Cluster]:
    """In a folder of its own."""
    with tempfile.TemporaryDirectory() as folder, harness.namespace_cluster(
        rate=None if rate == "none" else rate
    ) as site:
        os.chdir(folder)
        variables = {"OMP_NUM_THREADS": "1"}
        if layout == "2x2":
            variables["OMPI_MCA_mpi_yield_when_idle"] = "1"
            if harness.openmpi_major() < 5:
                variables["LD_PRELOAD"] = str(harness.HELPERS / "libyield_when_idle.so")
        site.env.update(variables, REMOTE_ENVIRONMENT=" ".join(map("=".join, variables.items())))
        # Otherwise a run's time depends on whether ranks of different nodes happen to share a core.
        cores = list(map(str, sorted(os.sched_getaffinity(0))))
        site.prefix += ["taskset", "-c", ",".join(cores[: len(cores) // 2])]
        site.env["REMOTE_ENVIRONMENT"] += " taskset -c " + ",".join(cores[len(cores) // 2:])
        yield Cluster(site, int(layout[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--npb", type=lambda text: Path(text).resolve(),
                        help="a folder with the NAS programs, such as is.W.x, built for this stack")
    parser.add_argument("--layouts", nargs="+", choices=["2x1", "2x2"], default=["2x1", "2x2"])
    parser.add_argument("--rates", nargs="+", default=["none", "1gbit"], help="the link's limit")
    parser.add_argument("--only", default="", help="run only the programs that match this pattern")
    parser.add_argument("--tunes", type=int, default=3, help="independent bundles for the site")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--by-hand", action="store_true", help="also time the best of some settings of an expert")
    parser.add_argument("--traces", action="store_true", help="also tune each program on its replay")
    parser.add_argument("--no-own", action="store_true", help="make no bundle for each program")
    arguments = parser.parse_args()
    for layout, rate in itertools.product(arguments.layouts, arguments.rates):
        print(f"\n{layout} ranks, rate limit {rate}, Open MPI {harness.openmpi_major()}", flush=True)
        with cluster_of(layout, rate) as cluster:
            measure(cluster, arguments)


if __name__ == "__main__":
    main()
