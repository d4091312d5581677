"""How near replays come to their programs, live and simulated, and what a trace costs. Needs root."""

import argparse
import math
import re
import statistics
from pathlib import Path

import yaml

import harness
import programs
from applications import Arm, Cluster, cluster_of, record, speedup_of
from programs import Program

GBPS = {"500mbit": 0.5, "1gbit": 1, "2gbit": 2, "4gbit": 4}


def chosen(cluster: Cluster, arguments: argparse.Namespace) -> list[Program]:
    return [one for one in programs.prepare(2 * cluster.ranks_per_node, arguments.npb)
            if re.search(arguments.only, one.name)]


def title(program: Program) -> str:
    return f"  {program.name + (' (held out)' if program.is_held_out() else ''):22}"


def run_seconds(cluster: Cluster, program: Program) -> float:
    record(cluster, program)
    return float(yaml.safe_load(Path("profile.yaml").read_text())["wall_seconds"])


def live(arguments: argparse.Namespace) -> None:
    for rate in arguments.rates:
        print(f"Replay over traced window, rate limit {rate}", flush=True)
        with cluster_of(arguments.layout, rate) as cluster:
            for program in chosen(cluster, arguments):
                cluster.run(program, Arm())
                replays = [cluster.site.json("replay", record(cluster, program), *cluster.flags(), "--runs", 1)
                           for _ in range(arguments.rounds)]
                ratios = sorted(one["replayed_seconds"] / one["window_seconds"] for one in replays)
                print(f"{title(program)}{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
                      f"{replays[0]['calls']} calls in {replays[0]['window_seconds']:.2f} s; "
                      f"{sum(row['share'] for row in replays[0]['not_replayed']):.0%} not replayed", flush=True)


def set_rate(cluster: Cluster, rate: str) -> None:
    for host in cluster.site.hosts:
        harness.throttle(host, rate)


def machine_at(rate: str, path: str) -> str:
    """A namespace's link does not show its limit."""
    machine = yaml.safe_load(Path("data/machine.yaml").read_text())
    machine["fabric"]["rate_gbps"] = GBPS[rate]
    Path(path).write_text(yaml.safe_dump(machine))
    return path


def simulated(arguments: argparse.Namespace) -> None:
    measured, *others = arguments.rates
    print(f"Traced and calibrated at {measured}: simulated over real run time", flush=True)
    with cluster_of(arguments.layout, measured) as cluster:
        cluster.site.hatmpi("bench", "--out", "data", "--exhaustive", "--max-bytes", "2M", *cluster.flags())
        machine_at(measured, "data/machine.yaml")
        for program in chosen(cluster, arguments):
            set_rate(cluster, measured)
            cluster.run(program, Arm())
            Path(record(cluster, program)).rename("t")
            figures = []
            for rate in others:
                flags = ("--simulate", "--machine", machine_at(rate, "m.yaml"), "--calibrate", "data")
                predicted = harness.hatmpi_json("replay", "t", *flags)
                set_rate(cluster, rate)
                real = statistics.median(run_seconds(cluster, program) for _ in range(arguments.rounds))
                figures.append(f"{rate} {predicted['seconds'] / real:.2f} (the real run takes "
                               f"{real / predicted['window_seconds']:.2f} times the traced one)")
            print(title(program) + "; ".join(figures), "corrected by", predicted.get("known_error"), flush=True)


def ring(rounds: int, work_us: int, *recording: str) -> tuple[float, int]:
    """The seconds of its loop, and the KiB of rank 1 at their most."""
    job = ["mpirun", "-n", "2", str(harness.HELPERS / "busy_ring"), str(rounds), str(work_us)]
    prefix = [str(harness.HATMPI), "profile", *recording, "--"] if recording else []
    output = harness.run(*prefix, *job).stdout.split()
    return float(output[0]), int(output[1])


def cost(arguments: argparse.Namespace) -> None:
    tracing = ("--out", "p.yaml", "--trace", "t")
    with cluster_of("2x1", "none"):
        print("A ring with three calls in each round, on two ranks of one node")
        for work_us in (100, 10):
            rounds = 300_000 // work_us
            times = [[ring(rounds, work_us, *words)[0] for words in ((), tracing[:2], tracing)]
                     for _ in range(4 * arguments.rounds)]
            ratios = ("{:.3f} ({:.3f} to {:.3f})".format(*speedup_of([math.log(row[i] / row[0]) for row in times]))
                      for i in (1, 2))
            print(f"  {3 * rounds / statistics.median(row[0] for row in times):.0f} calls a second and rank: "
                  "profiled over plain {}, traced over plain {}".format(*ratios), flush=True)
        for rounds in (10_000, 100_000, 1_000_000):
            added = ring(rounds, 10, *tracing)[1] - ring(1, 10)[1]
            print(f"  {3 * rounds} calls of each rank: a trace of {Path('t').stat().st_size / 2**20:.1f} MiB, "
                  f"{added / 1024:.1f} MiB more in a rank", flush=True)


def main() -> None:
    steps = {"live": live, "simulated": simulated, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--npb", type=lambda text: Path(text).resolve(), help="as for applications.py")
    parser.add_argument("--layout", choices=["2x1", "2x2"], default="2x1")
    parser.add_argument("--rates", nargs="+", choices=["none", *GBPS], default=["2gbit", "500mbit"],
                        help="the link's limits; a simulation is calibrated on the first")
    parser.add_argument("--only", default="", help="run only the programs that match this pattern")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    steps[arguments.step](arguments)


if __name__ == "__main__":
    main()
