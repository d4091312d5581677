"""Invented datasets with known winners, and a reader for what hatmpi makes of them."""
import functools
import re
from pathlib import Path

import yaml

import harness

IDS = {"allgather": 0, "allreduce": 2, "alltoall": 3, "barrier": 6, "bcast": 7, "reduce": 11, "reduce_scatter": 12}
IDS.update({"allgatherv": 1, "alltoallv": 4, "gather": 9, "reduce_scatter_block": 13, "scatter": 15})
RULES = "OMPI_MCA_coll_tuned_dynamic_rules_filename"
HEADER = "collective,algorithm,segment_bytes,ranks,nodes,bytes,time_us,statistic,samples"


@functools.cache
def _probed(env):
    return harness.hatmpi_json("probe", env=dict(env))


def this_stack(env=harness.UCX_PML):
    """The probed machine, so that a bundle made for it loads here."""
    return {**_probed(tuple(env.items())), "name": "made-up"}


def dataset(folder, machine, winners=(), crossovers=None):
    """`winners` holds (collective, algorithm, ranks, nodes, sizes); each takes half the default's time.

    `crossovers` maps a path to the first size at which rendezvous is faster.
    """
    folder = Path(folder)
    folder.mkdir()
    (folder / "machine.yaml").write_text(yaml.safe_dump({"format": 1, "name": "made-up", **machine}))
    rows = {}
    for collective, algorithm, ranks, nodes, sizes in winners:
        name, _, segment = algorithm.partition("/")
        for size in sizes:
            for choice, time in ((f"{name},{segment or 0}", 5), ("default,0", 10)):
                rows[f"{collective},{choice},{ranks},{nodes},{size},{time},slowest_rank,9"] = True
    (folder / "measurements.csv").write_text("\n".join([HEADER, *rows]) + "\n")
    if crossovers:
        lines = ["path,send,protocol,bytes,time_us,samples"]
        for path, crossover in crossovers.items():
            for send, usual in (("blocking", 262144), ("nonblocking", 8192), ("windowed", 8192)):
                for size in (2**power for power in range(10, 21)):
                    times = {"eager": 10 if size < crossover else 40, "rendezvous": 20}
                    times["default"] = times["eager" if size < usual else "rendezvous"]
                    lines += [f"{path},{send},{protocol},{size},{time},9" for protocol, time in times.items()]
        (folder / "thresholds.csv").write_text("\n".join(lines) + "\n")
    return folder


def bundle(name, machine, winners=(), crossovers=None, flags=(), level="fast"):
    """At the fast level, every winner gets its rule. Without a level, it is what users get by default."""
    data = dataset(f"{name}.data", machine, winners, crossovers)
    flags = [*flags, "--level", level] if level else flags
    harness.hatmpi("emit", "--data", data, "--trust", "measured", "--out", name, *flags)
    return Path(name).resolve()


def manifest(folder):
    return yaml.safe_load((Path(folder) / "tuning.yaml").read_text())


def changes(folder):
    """(collective, block, decision) for everything that is not the default."""
    return [(collective, block, decision) for collective, blocks in manifest(folder)["collectives"].items()
            for block in blocks for decision in block["sizes"] if decision["algorithm"] != "default"]


def classic_rules(folder, level=""):
    """{id: {ranks: {key: (algorithm, fan, segment[, requests])}}}, read as Open MPI reads it."""
    text = (Path(folder) / f"{level}coll_tuned.rules").read_text()
    columns = 4 if text.startswith("rule-file-version-2") else 3
    numbers = iter(int(word) for word in re.sub(r"#.*|rule-file-version-2", "", text).split())

    def table(read_value):
        return {next(numbers): read_value() for _ in range(next(numbers))}

    return table(lambda: table(lambda: table(lambda: tuple(next(numbers) for _ in range(columns)))))


def algorithm_at(rules, collective, ranks, key):
    blocks = rules.get(IDS[collective], {1: {0: (0,)}})
    sizes = blocks[max(start for start in blocks if start <= ranks)]
    return sizes[max(start for start in sizes if start <= key)][0]


def variables(folder, level=None):
    """What the level sets for a user who has set nothing. It needs no MPI."""
    sections = (Path(folder) / "loader/settings.txt").read_text().split("\nlevel ")
    lines = next(part for part in sections[1:] if part.startswith(level or manifest(folder)["level"])).splitlines()
    return dict(line.split(" ", 2)[1:] for line in lines if line.startswith("set "))


def environment_after(script, shell="bash", env=None):
    output = harness.run(shell, "-c", f"{script}\nenv -0", env=env).stdout
    return dict(entry.split("=", 1) for entry in output.split("\0") if "=" in entry)


def snapshot(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def sysfs(attributes, folder="sys"):
    """The variables under which hatmpi takes these attributes for the kernel's."""
    for name, value in attributes.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(f"{value}\n")
    return {"SYSFS_PATH": Path(folder).resolve()}
