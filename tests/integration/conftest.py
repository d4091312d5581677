"""Fixtures for tests that drive the built program."""
import os
import resource
from pathlib import Path

import pytest

import guest
import harness
import slurm

# Tests run side by side, and a rank that spins takes the core of the one that it waits for.
os.environ["OMPI_MCA_mpi_yield_when_idle"] = "1"
os.environ["RANK_PRELOAD"] = f"{harness.HELPERS}/libyield_when_idle.so:{harness.HELPERS}/libnap_when_idle.so"


@pytest.fixture
def shared():
    if not (harness.SHARED / "datasets").is_dir():
        pytest.skip("needs the public datasets and samples; set HATMPI_SHARED")
    return harness.SHARED


@pytest.fixture
def lockable_memory():
    if os.geteuid() != 0 and 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 256 << 20:
        pytest.skip("needs root or 'ulimit -l unlimited', or hatmpi refuses the adapter for its memlock limit")


@pytest.fixture(scope="session")
def two_nodes():
    if os.geteuid() != 0:
        pytest.skip("needs root for network namespaces")
    with harness.namespace_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def verbs(tmp_path_factory):
    if "HATMPI_GUEST" not in os.environ:
        pytest.skip("needs QEMU and Debian's kernel; scripts/test provides them on Debian, as root")
    with guest.cluster(Path(os.environ["HATMPI_GUEST"]), tmp_path_factory.getbasetemp()) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def slurm_cluster(two_nodes):
    with slurm.cluster(two_nodes) as cluster:
        yield cluster


@pytest.fixture
def login(slurm_cluster):
    return slurm_cluster[0]


@pytest.fixture(scope="session")
def other_mpi():
    return Path(os.environ.get("HATMPI_OTHER_MPI") or pytest.skip("needs a second MPI; set HATMPI_OTHER_MPI"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that none is left to run alone at the end."""
    longest = ["error_rates", "verbs", "bench", "conformance", "verify", "settings", "launch_matrix", "in_force"]
    places = {f"test_{name}": place for place, name in enumerate(longest)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("HATMPI_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped where nothing may be: {report.longrepr}"
