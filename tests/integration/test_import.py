"""hatmpi import, on real logs and on damaged ones."""
import statistics
from pathlib import Path

import pytest
import yaml

from harness import hatmpi, rows_of

ALLREDUCE = "# OSU MPI Allreduce Latency Test v7.4\n# Size       Avg Latency(us)\n4    1.50\n8    2.50\n"
LATENCY = ALLREDUCE.replace("Allreduce ", "").replace("Avg ", "")
PLACED = ["--ranks", "8", "--nodes", "2", "--algorithm", "ring"]


@pytest.fixture(autouse=True)
def machine_file(in_scratch_folder):
    Path("machine.yaml").write_text("format: 1\nname: example\nstack: {openmpi: 4.1.6}\n")


def import_text(text, *flags, status=0):
    Path("run.log").write_bytes(text.encode())
    return hatmpi("import", "run.log", "--out", "data", "--machine", "machine.yaml", *flags, status=status).stderr


def times(path="data/measurements.csv"):
    return {int(row["bytes"]): float(row["time_us"]) for row in rows_of(path)}


def test_the_summit_sweep_reproduces_its_dataset(shared):
    summit = shared / "datasets" / "summit"
    hatmpi("import", shared / "samples" / "coltune-summit", "--out", "data", "--machine", summit / "machine.yaml",
           "--ranks-per-node", 42)
    expected = [row for row in rows_of(summit / "measurements.csv") if row["collective"] in ("allreduce", "alltoall")]
    keys = [key for key in expected[0] if key != "time_us"]

    def table(rows):
        return sorted(([row[key] for key in keys], float(row["time_us"])) for row in rows)

    assert table(rows_of("data/measurements.csv")) == table(expected)


def microseconds(columns, row):
    cells = dict(zip(columns, row))
    if "Msg/sec" in cells:
        return 1e6 / cells["Msg/sec"]
    if "Bandwidth (MB/s)" in cells:
        return row[0] / cells["Bandwidth (MB/s)"]
    return next(cells[name] for name in ("Avg Latency(us)", "Latency (us)", "t_avg[usec]", "t[usec]") if name in cells)


def test_real_logs_give_the_expected_rows(shared):
    samples = yaml.safe_load((shared / "samples" / "expected.yaml").read_text())
    logs = {name: facts for name, facts in samples.items() if name.startswith("osu/")}
    assert logs
    for name, facts in logs.items():
        runs = dict(enumerate(facts["runs"], 1)) if "runs" in facts else {1: facts["first_run"], 61: facts["last_run"]}
        for number, run in runs.items():
            out = Path(f"{Path(name).stem}-{number}")
            unusable = run["benchmark"] == "osu_bibw" or (run["benchmark"], run.get("processes")) == ("Uniband", 4)
            done = hatmpi("import", shared / "samples" / name, "--out", out, "--machine", "machine.yaml",
                          "--run", number, "--ranks", 64, "--nodes", 2, "--path", "inter", "--algorithm", "default",
                          "--threshold", "default", "--benchmark", "osu_bw", status=2 if unusable else 0)
            if unusable:
                assert "cannot import this table" in done.stderr
                continue
            found = times(out / "measurements.csv") or times(out / "thresholds.csv")
            assert len(found) == run["rows"], name
            for row in (run["first"], run["last"]):
                size = row[0] if len(row) > 1 else 0
                assert found[size] == pytest.approx(microseconds(run["columns"], row)), name


@pytest.mark.parametrize("text", [
    "\ufeff" + ALLREDUCE.replace("\n", "\r\n"),
    ALLREDUCE.replace("\n8", "\n[cn1:77] UCX WARN x\n3 more processes have sent help\nreal 1.25\n8"),
    "".join(f" 0: {line}\n" for line in ALLREDUCE.splitlines()),
    ALLREDUCE.replace("(us)", "(us)  P50 Tail Lat(us)  Iterations").replace(".50", ".50  9.00  1000"),
    ALLREDUCE.replace("(us)", "(us)  Validation").replace(".50", ".50  Pass") + "16  3.50  Fail\n",
    ALLREDUCE.replace("MPI ", "\x1b[32mMPI\x1b[0m\u00a0"),
    ALLREDUCE + "16    3",
    ALLREDUCE + "16    3.50[cn1:77] aborting\n",
    ALLREDUCE + "job 7 ended\n64 128\n",
    ALLREDUCE + ALLREDUCE.replace("Allreduce", "Non-blocking Allreduce").replace(".50", ".90"),
], ids=["windows", "warnings", "labels", "columns", "invalid", "pasted", "cut", "mixed", "trailer", "other"])
def test_only_results_are_taken_from_a_log(text):
    import_text(text, *PLACED)
    assert times() == {4: 1.5, 8: 2.5}


@pytest.mark.parametrize("prefix", [
    "[{rank}] ", "00{rank}: ", "cn{rank}: ", "[1,{rank}]<stdout>:", "[1,0][cn1:4711]<stdout>: ",
    "[prterun-cn1-88@1,0]<stdout>: ", "2025-03-01T10:00:{seconds}.25Z ", "Sat Mar  1 10:00:0{rank} 2025<stdout>:",
])
def test_a_prefix_on_every_line_is_taken_off(prefix):
    lines = [prefix.format(rank=0, seconds=7 + n) + line for n, line in enumerate(ALLREDUCE.splitlines(keepends=True))]
    assert import_text("".join(lines), *PLACED) == ""
    assert times() == {4: 1.5, 8: 2.5}


@pytest.mark.parametrize("text", [
    ALLREDUCE.replace("#", "\\#").replace("(us)", "\\(us\\)"),
    ALLREDUCE.replace("# ", ""),
    ALLREDUCE.replace(".50", ",50"),
    "# OSU MPI Allreduce Latency Test\n| Size | Avg Latency(us) |\n|---|---|\n| 4 | 1.50 |\n| 8 | 2.50 |\n",
    ALLREDUCE + "==== backtrace ====\n 9 0x00007f00deadbeef poll()  ???:0\n10  /lib/libc.so.6(+0x3c050)\n",
], ids=["escaped", "rendered", "commas", "table", "backtrace"])
def test_a_log_that_went_through_a_page_or_a_crash_reads_the_same(text):
    assert import_text(text, *PLACED) == ""
    assert times() == {4: 1.5, 8: 2.5}


IMB = "# Benchmarking Bcast\n# #processes = 8\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] defects\n"


@pytest.mark.parametrize("text, cause", [
    (IMB + "4 100 1.00 2.00 1.50 0.00\n8 100 2.00 3.00 2.50 0.00\n16 100 0.10 0.30 0.20 3.00\n", "failed validation"),
    (ALLREDUCE + "16  3.50  7.00\n", "more values than the heading names"),
    (ALLREDUCE + "[cn1:77] retrying 16  3.50\n", "comes after '[cn1:77]'"),
    (ALLREDUCE + "16  3.5x\n", "mixed with other output"),
    (ALLREDUCE + ALLREDUCE.split("4  ")[0] + "Segmentation fault\n", "no row of numbers"),
], ids=["defects", "extra", "late", "garbled", "empty"])
def test_a_row_that_is_left_out_is_reported(text, cause):
    assert cause in import_text(text, *PLACED[:5], "default")
    assert times() == {4: 1.5, 8: 2.5}


@pytest.mark.parametrize("name, algorithm", [("ignore", "default"), ("Recursive_Doubling", "recursive_doubling")])
def test_an_algorithm_may_have_open_mpis_name(name, algorithm):
    import_text(ALLREDUCE, *PLACED[:5], name)
    assert {row["algorithm"] for row in rows_of("data/measurements.csv")} == {algorithm}


def test_runs_and_datatypes_are_repeats():
    values = [1.5, 1.75, 19.0]
    tables = [f"# Datatype: MPI_INT.\n# Size  Avg Latency(us)\n4  {value:.2f}\n" for value in values]
    title = ALLREDUCE.splitlines(keepends=True)[0]
    log = import_text(title + tables[0] + tables[1] + title + tables[2], *PLACED)
    [row] = rows_of("data/measurements.csv")
    assert (float(row["time_us"]), row["samples"]) == (statistics.median(values), "3")
    assert "differ 13-fold" in log


def test_a_sweep_names_its_own_algorithms_and_ranks():
    Path("output/allreduce").mkdir(parents=True)
    for name in ("0_8ranks_run0.out", "6_64ranks_run0.out"):
        Path("output/allreduce", name).write_text(ALLREDUCE)
    hatmpi("import", "output", "--out", "data", "--machine", "machine.yaml", "--ranks-per-node", 42)
    assert {(row["algorithm"], row["ranks"], row["nodes"]) for row in rows_of("data/measurements.csv")} == {
        ("default", "8", "1"), ("rabenseifner", "64", "2")}


def test_point_to_point_logs_add_up_in_one_dataset():
    for threshold in ("inf", "8", "default", "default"):
        import_text(LATENCY, "--path", "inter", "--threshold", threshold)
    rows = rows_of("data/thresholds.csv")
    assert {(row["path"], row["send"]) for row in rows} == {("inter", "blocking")}
    assert [(row["protocol"], row["bytes"]) for row in rows] == [
        ("eager", "4"), ("eager", "8"), ("rendezvous", "8"), ("default", "4"), ("default", "8")]


@pytest.mark.parametrize("text, flags, cause", [
    (ALLREDUCE, [], "run.log:2: the log does not say how many ranks ran; give --ranks"),
    (ALLREDUCE, PLACED[:2], "--ranks-per-node"),
    (ALLREDUCE, PLACED[:4], "--algorithm"),
    (ALLREDUCE, [*PLACED[:5], "rong"], "did you mean 'ring'"),
    (ALLREDUCE, [*PLACED, "--ranks-per-node", "2"], "do not fit"),
    (ALLREDUCE.split("\n", 1)[1], PLACED, "--benchmark"),
    (LATENCY, ["--path", "intra"], "--threshold"),
    (LATENCY, ["--threshold", "0"], "--path"),
    (ALLREDUCE + "16  -nan\n", PLACED, "run.log:5: the result is '-nan'"),
    (ALLREDUCE + "16  -3.50\n", PLACED, "run.log:5: the result is '-3.50'"),
    (ALLREDUCE.replace(".50", ".50  9.00"), PLACED, "side by side"),
    (ALLREDUCE.replace("(us)", "(us)  Avg Latency(us)").replace(".50", ".50  9.00"), PLACED, "side by side"),
    (ALLREDUCE.replace("(us)", ""), PLACED, "no column heading"),
    ("mpirun: command not found\n", PLACED, "run.log: no results"),
], ids=lambda value: value[-12:] if isinstance(value, str) else "")
def test_a_bad_log_gets_one_line_and_leaves_the_dataset_alone(text, flags, cause):
    import_text(ALLREDUCE, *PLACED)
    before = {path: path.read_bytes() for path in Path("data").iterdir()}
    log = import_text(text, *flags, status=2)
    assert cause in log and log.count("\n") == 1
    assert {path: path.read_bytes() for path in Path("data").iterdir()} == before


def test_logs_of_another_machine_do_not_join_a_dataset():
    import_text(ALLREDUCE, *PLACED)
    Path("machine.yaml").write_text("format: 1\nname: example\nstack: {openmpi: 5.0.7}\n")
    assert "different machine" in import_text(ALLREDUCE.replace(".50", ".75"), *PLACED, status=2)
    assert times() == {4: 1.5, 8: 2.5}
