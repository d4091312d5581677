"""Two emulated nodes with Soft-RoCE, which gives UCX a real verbs device. Their timings mean nothing."""

import contextlib
import dataclasses
import itertools
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import harness

HOSTS = ["guest1", "guest2"]
# Each needs only those before it.
MODULES = """virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache 9pnet 9pnet_virtio
9p failover net_failover virtio_net crc32_generic udp_tunnel ip6_udp_tunnel ib_core ib_uverbs rdma_rxe configfs iw_cm
ib_cm rdma_cm rdma_ucm""".split()

INIT = """#!/busybox sh
b=/busybox
$b mount -t proc none /proc; $b mount -t sysfs none /sys; $b mount -t devtmpfs none /dev
$b mkdir /dev/shm /dev/pts; $b mount -t tmpfs none /dev/shm; $b mount -t devpts none /dev/pts
for module in {modules}; do $b insmod /modules/$module.ko; done
{mounts}
export PATH=/usr/sbin:/usr/bin HOME=/root
ulimit -l unlimited
hostname guest$number
ip link set lo up; ip link set eth0 mtu 9000 up; ip addr add 10.77.0.$number/24 dev eth0
rdma link add rxe0 type rxe netdev eth0
$b nc -ll -p 22 -e /bin/bash &
echo "@ready"
while read -r job; do bash "$job" </dev/null >"$job.out" 2>"$job.err"; echo "@status $?"; done
"""

# Called like ssh. REMOTE_PREFIX holds words to put before the command on the other node.
AGENT = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
host=$1; shift
printf 'exec </dev/null 2>&1; PATH=%q; %s sh -c %q\\n' "$PATH" "$REMOTE_PREFIX" "$*" | /busybox nc "$host" 22
"""

# Soft-RoCE's first send hangs without the first setting. The others pin less memory.
UCX_CONF = """UCX_UD_VERBS_ETH_DGID_CHECK=n
UCX_IB_RX_QUEUE_LEN=256
UCX_IB_RX_BUFS_GROW=256
UCX_IB_TX_BUFS_GROW=128
"""


@dataclasses.dataclass
class Guests(harness.Site):
    """Commands run on the first guest, in the current folder."""

    console: subprocess.Popen = None
    folder: Path = None
    # 9p can remember that a name did not exist, so none is used twice.
    numbers = itertools.count()

    def run(self, *words, env=None, status=0, timeout=900):
        variables = [f"{name}={value}" for name, value in {**harness.AS_ROOT, **self.env, **(env or {})}.items()]
        command = shlex.join(map(str, ["timeout", "-k", 10, timeout, "env", *variables, *words]))
        job = self.folder / f"job{next(self.numbers)}"
        job.write_text(f"cd {shlex.quote(os.getcwd())} && {command}\n")
        print(job, file=self.console.stdin, flush=True)
        code = int(wait_for(self.console, r"@status (\d+)").group(1))
        done = subprocess.CompletedProcess(words, code, *(Path(f"{job}.{end}").read_text() for end in ("out", "err")))
        assert status is None or code == status, done.stdout + done.stderr + (self.folder / "guest2.log").read_text()
        return done

    def packets_received(self):
        """By the verbs device, and by the network interface that carries both it and TCP."""
        verbs = re.search(r"rcvd_pkts (\d+)", self.run("rdma", "statistic", "show", "link", "rxe0/1").stdout).group(1)
        return int(verbs), int(self.run("cat", "/sys/class/net/eth0/statistics/rx_packets").stdout)


def wait_for(console, pattern):
    seen = ""
    for line in console.stdout:
        seen += line
        if found := re.search(pattern, line):
            return found
    raise AssertionError("the guest stopped:\n" + seen)


def write_image(unpacked, folder, shares):
    root = folder / "root"
    for name in ("proc", "sys", "dev", "tmp", "root", "etc", "modules"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    shutil.copy(unpacked / "bin/busybox", root)
    for name in MODULES:
        shutil.copy(next(unpacked.rglob(f"{name}.ko")), root / "modules")
    for name in ("alternatives", "libibverbs.d", "openmpi"):
        shutil.copytree(f"/etc/{name}", root / "etc" / name, symlinks=True)
    shutil.copy("/etc/ld.so.cache", root / "etc")
    mounts = [
        f"$b mkdir -p {shlex.quote(str(path))}; $b mount -t 9p "
        f"-o trans=virtio,msize=512000,cache={'none' if writable else 'loose'} share{number} {shlex.quote(str(path))}"
        for number, (path, writable) in enumerate(shares)
    ]
    files = {
        "init": INIT.format(modules=" ".join(MODULES), mounts="\n".join(mounts)),
        "agent": AGENT,
        "root/ucx.conf": UCX_CONF,
        "etc/passwd": "root:x:0:0::/root:/bin/bash\n",
        "etc/hosts": "127.0.0.1 localhost\n10.77.0.1 guest1\n10.77.0.2 guest2\n",
        "etc/hostfile": "\n".join(HOSTS) + "\n",
    }
    for name, text in files.items():
        (root / name).write_text(text)
        (root / name).chmod(0o755)
    subprocess.run("find . | ./busybox cpio -o -H newc > ../initrd", shell=True, cwd=root, check=True)


def boot(number, unpacked, folder, shares):
    # Without room for a second CPU, QEMU 7.2 drops the guest's memory barriers, which virtio needs.
    words = (
        "qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 1,maxcpus=2 -m 2G -nodefaults -display none -serial stdio "
        f"-netdev stream,id=link,server={'on' if number == 1 else 'off'},addr.type=unix,addr.path=link -no-reboot "
        f"-device virtio-net-pci,netdev=link,romfile=,mac=52:54:00:77:00:0{number} -initrd initrd"
    ).split()
    words += ["-kernel", next(unpacked.glob("boot/vmlinuz-*"))]
    words += ["-append", f"console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable number={number}"]
    for tag, (path, writable) in enumerate(shares):
        access = "" if writable else ",readonly=on"
        words += ["-virtfs", f"local,path={path},mount_tag=share{tag},security_model=none,multidevs=remap{access}"]
    return subprocess.Popen(words, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextlib.contextmanager
def cluster(unpacked, scratch):
    """`unpacked` holds Debian's kernel and busybox packages. The guests can write only below `scratch`."""
    programs = Path(shutil.which("mpirun")).parent.resolve()
    shares = [(path, False) for path in sorted({Path("/usr"), programs.parent, harness.SOURCE, harness.BUILD})]
    shares.append((scratch, True))
    folder = scratch / "guests"
    write_image(unpacked, folder, shares)
    with contextlib.ExitStack() as cleanup:
        consoles = []
        for number in (1, 2):
            consoles.append(cleanup.enter_context(boot(number, unpacked, folder, shares)))
            cleanup.callback(consoles[-1].kill)
            harness.wait_until((folder / "link").exists)
        for console in consoles:
            wait_for(console, "@ready")
        # Its kernel's last words can explain a failure, and an unread pipe would fill up.
        with open(folder / "guest2.log", "w") as log:
            reader = cleanup.enter_context(subprocess.Popen(["cat"], stdin=consoles[1].stdout, stdout=log))
        cleanup.callback(reader.kill)
        env = {
            **harness.UCX_PML,
            "PATH": f"{programs}:/usr/sbin:/usr/bin",
            "OMPI_MCA_plm_rsh_agent": "/agent",
            "PRTE_MCA_plm_ssh_agent": "/agent",
            "OMPI_MCA_mpi_yield_when_idle": 1,
        }
        yield Guests([], env, HOSTS, "/etc/hostfile", consoles[0], folder)
