"""Profiles Debian's hpcc, tunes for it, and times it with and without the bundle."""
import os
import tempfile
from pathlib import Path

import harness
from profile_overhead import hpcc_input

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("hpccinf.txt").write_text(hpcc_input(1000, 2))
        site = harness.WITH_UCX
        site.hatmpi("profile", "--out", "profile.yaml", "--", "mpirun", "-n", 2, "hpcc")
        print(site.hatmpi("tune", "--workload", "profile.yaml", "--out", "bundle").stdout)
        print(site.hatmpi("verify", "bundle", "--level", "fast", "--pairs", 10, "--", "hpcc", status=None).stdout)
