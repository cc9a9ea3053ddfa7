"""Real Slurm and Open MPI on two nodes, in a private network that has only loopback.

Each node has a host name of its own. On node2 the monotonic clock is a week ahead, and the tasks' wall
clock an hour.
"""

import contextlib
import ctypes
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RLS_BUILD", ROOT / "build"))
SLURM = ROOT / "build" / "slurm" / "usr"
NAMESPACES = {"net": 0x40000000, "uts": 0x04000000}
SKEW_NS = 3600 * 10**9
SKEWED = {"LD_PRELOAD": BUILD / "tests" / "host-double.so", "DOUBLE_SKEW_NS": SKEW_NS}

CONFIG = """
ClusterName=test
SlurmctldHost=login(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
TaskProlog={folder}/prolog
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=node1 NodeAddr=127.0.0.1 Port={ports[1]} CPUs=4
NodeName=node2 NodeAddr=127.0.0.1 Port={ports[2]} CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def need(path):
    assert path and Path(path).exists(), "tests/run.sh --full should have installed this"


def save_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def until(condition, describe):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.1)


@pytest.fixture(scope="module")
def network():
    """Moves this process to the host "login", from which nothing else can be reached."""
    if os.environ.get("RLS_SANITIZE") == "1":
        pytest.skip("the sanitizers check the same code in capture/test_rendezvous.py")
    if os.geteuid() != 0:
        pytest.skip("only root can make the nodes")
    need(shutil.which("ip"))
    libc = ctypes.CDLL(None, use_errno=True)
    homes = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in NAMESPACES]
    if libc.unshare(sum(NAMESPACES.values())) != 0:
        pytest.skip(f"the kernel makes no namespaces: {os.strerror(ctypes.get_errno())}")
    socket.sethostname("login")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Slurm resolves no address while 127.0.0.1 is the only one.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    yield
    for home in homes:
        assert libc.setns(home, 0) == 0
        os.close(home)


@pytest.fixture(scope="module")
def enter(network, tmp_path_factory):
    """A program that runs its other arguments on the node that its first names."""
    clock = "--time --fork --monotonic 604800" if Path("/proc/self/ns/time").exists() else ""
    text = f"""test "$1" = node2 && clock='{clock}'
exec unshare --uts ${{clock:+$clock --kill-child}} sh -c 'hostname "$0" && exec "$@"' "$@" """
    return save_script(tmp_path_factory.mktemp("nodes") / "enter", text)


def find_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@pytest.fixture(scope="module")
def slurm_variables(enter, tmp_path_factory):
    need(SLURM)
    folder = tmp_path_factory.mktemp("slurm")
    (plugins,) = SLURM.glob("lib/*/slurm-wlm")
    (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, plugins=plugins, ports=find_ports(3)))
    exports = "; ".join(f"echo export {name}={value}" for name, value in SKEWED.items())
    save_script(folder / "prolog", f'if test "$SLURMD_NODENAME" = node2; then {exports}; fi')
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    variables = {"SLURM_CONF": str(folder / "slurm.conf"), "LD_LIBRARY_PATH": str(plugins)}
    env = {"PATH": os.environ["PATH"]} | variables

    def program(name):
        return next(SLURM.glob(f"sbin/{name}*"))

    def count_idle():
        states = subprocess.run([SLURM / "bin/sinfo", "-Nho", "%t"], env=env, capture_output=True).stdout
        return states.split().count(b"idle")

    with contextlib.ExitStack() as stack, open(folder / "log", "w") as log:

        def start(*words):
            daemon = subprocess.Popen(
                words, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            stack.callback(daemon.wait)
            stack.callback(daemon.kill)

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        start(program("munged"), "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        until((folder / "munge.socket").exists, (folder / "log").read_text)
        start(program("slurmctld"), "-D", "-c", "-i")
        for node in ("node1", "node2"):
            start(enter, node, program("slurmd"), "-D", "-N", node, "-d", program("slurmstepd"))
        until(lambda: count_idle() == 2, (folder / "log").read_text)
        yield variables
        subprocess.run([SLURM / "bin/scancel", "--full", "--signal=KILL", "--partition=all"], env=env)
        until(lambda: count_idle() == 2, (folder / "log").read_text)


@pytest.fixture
def outside(rls):
    """The tests may themselves run in a job."""
    rls.env = {
        key: value for key, value in rls.env.items() if not key.startswith(("SLURM", "SBATCH", "OMPI", "PMI"))
    }


@pytest.fixture
def slurm(rls, outside, slurm_variables):
    rls.env |= slurm_variables | {"PATH": f"{SLURM / 'bin'}:{rls.env['PATH']}"}


@pytest.fixture
def on_node(enter):
    """The words that run a command on a node, with its clocks."""

    def words(node):
        return [enter, node, "env", *(f"{name}={value}" for name, value in SKEWED.items() if node == "node2")]

    return words


@pytest.fixture
def mpirun(rls, outside, on_node):
    """The words that start two ranks on each node. As under ssh, they inherit no variables of ours."""
    need(shutil.which("mpirun.openmpi"))
    cases = "".join(
        f'{node}) set -- {" ".join(map(str, on_node(node)))} sh -c "$*";; ' for node in ("node1", "node2")
    )
    text = f'node=$1; shift; case $node in {cases}esac; exec env -i PATH="$PATH" HOME="$PWD" "$@"'
    settings = {
        "plm_rsh_agent": save_script(rls.folder / "remote-shell", text),
        "plm_rsh_no_tree_spawn": 1,
        "oob_tcp_if_include": "lo",
        "if_base_do_not_resolve": 1,
        "orte_tmpdir_base": rls.folder,
    }
    options = [word for name, value in settings.items() for word in ("--mca", name, value)]
    return [
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--bind-to",
        "none",
        "--host",
        "node1:2,node2:2",
        *options,
    ]


@pytest.fixture
def torchrun():
    python = Path(os.environ.get("RLS_TORCH_PYTHON", ROOT / "build/torch/bin/python"))
    need(python)
    return python.with_name("torchrun")
