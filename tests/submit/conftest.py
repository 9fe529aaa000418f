"""A real Slurm of the tests' own, on loopback. They never use a cluster that the machine is part of."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from getpass import getuser
from pathlib import Path

import pytest
from runs_support import HISTORIES

from support import project

NODES, GPUS = 3, 8
PROGRAMS = ("munged", "slurmctld", "slurmd", "slurmdbd", "mariadbd", "sbatch", "setpriv")
SEARCHED = f"{os.environ['PATH']}:/usr/sbin"
STAND_INS = Path(__file__).parent / "stand_ins"


class Slurm:
    """Its nodes are named by loopback addresses, because srtctl connects to a node by its name."""

    def __init__(self, folder):
        self.folder = folder
        ours = ("SLURM_", "SBATCH_", "SRUN_", "SQUEUE_", "SCANCEL_", "SINFO_", "SACCT_")
        self.foreign = [name for name in os.environ if name.startswith(ours)]
        self.environment = {name: value for name, value in os.environ.items() if name not in self.foreign}
        self.environment |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCHED}
        self.environment["MYSQL_UNIX_PORT"] = str(folder / "database.socket")

    def __call__(self, *command):
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def configure(self):
        with ExitStack() as stack:
            listeners = [
                stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(NODES + 2)
            ]
            controller, accounting, *ports = (listener.getsockname()[1] for listener in listeners)
        for name in ("state", "database", "devices", *(f"spool-{node}" for node in self.nodes)):
            (self.folder / name).mkdir()
        for number in range(GPUS):
            (self.folder / f"devices/{number}").symlink_to(os.devnull)
        (self.folder / "key").write_bytes(secrets.token_bytes(128))
        (self.folder / "key").chmod(0o600)
        (self.folder / "gres.conf").write_text(f"Name=gpu File={self.folder}/devices/[0-{GPUS - 1}]\n")
        values = {"folder": self.folder, "port": controller, "accounting_port": accounting, "user": getuser()}
        (self.folder / "slurmdbd.conf").write_text((STAND_INS / "slurmdbd.conf").read_text().format(**values))
        (self.folder / "slurmdbd.conf").chmod(0o600)
        text = (STAND_INS / "slurm.conf").read_text().format(**values)
        for node, port in zip(self.nodes, ports, strict=True):
            address = f"NodeHostname=localhost NodeAddr=127.0.0.1 Port={port}"
            text += f"NodeName={node} {address} CPUs=16 RealMemory=1000 Gres=gpu:{GPUS}\n"
        (self.folder / "slurm.conf").write_text(text)
        for history, lacking in HISTORIES.items():
            lines = [line for line in text.splitlines(keepends=True) if not line.startswith(lacking)]
            (self.folder / f"{history}.conf").write_text("".join(lines))

    @property
    def nodes(self):
        return [f"127.0.0.{number + 1}" for number in range(NODES)]

    def start(self, stack):
        def daemon(*command):
            """It ends with this process, even if that is killed."""
            with (self.folder / "daemons.log").open("a") as log:
                command = ["setpriv", "--pdeathsig", "TERM", *command]
                process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
            stack.callback(process.wait, 30)
            stack.callback(process.terminate if "slurmd" in command else process.kill)  # it has children

        files = {"socket": "socket", "key-file": "key", "pid-file": "munged.pid", "seed-file": "seed"}
        daemon("munged", "--foreground", "--force", *(f"--{k}={self.folder / v}" for k, v in files.items()))
        self.until((self.folder / "socket").exists)
        database = ["--no-defaults", f"--datadir={self.folder}/database", f"--user={getuser()}"]
        database += ["--innodb-log-file-size=8M", "--innodb-flush-method=nosync", "--debug-no-sync"]
        self("mariadb-install-db", *database, "--skip-test-db", "--force")
        daemon("mariadbd", *database, "--skip-networking", "--skip-grant-tables")
        # A client that comes before its server listens sleeps for a second or more.
        self.until_logged("ready for connections")
        daemon("slurmdbd", "-D")
        self.until_logged("slurmdbd version")
        daemon("slurmctld", "-D", "-c")
        self.until_logged("Running as primary controller")
        for node in self.nodes:
            daemon("slurmd", "-D", "-N", node)
        self.until(lambda: self("sinfo", "-h", "-N", "-o", "%t").split() == ["idle"] * NODES)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline, (self.folder / "daemons.log").read_text()[-2000:]
            time.sleep(0.05)
        return result

    def until_logged(self, text):
        self.until(lambda: text in (self.folder / "daemons.log").read_text())

    def hold(self, is_held=True):
        """While the partition is down, jobs queue and do not start."""
        self("scontrol", "update", "partitionname=batch", f"state={'down' if is_held else 'up'}")

    def jobs(self, under):
        """The state of each job that was submitted from within a folder, by id."""
        rows = [
            line.split(" ", 2) for line in self("squeue", "-h", "-t", "all", "-o", "%i %T %Z").splitlines()
        ]
        return {id: state for id, state, folder in rows if Path(folder).is_relative_to(under)}

    def waiting(self, under):
        return sorted(id for id, state in self.jobs(under).items() if state == "PENDING")

    def requeue(self, id):
        """Run an ended job again, without the two minutes for which Slurm would hold it."""
        self("scontrol", "requeue", id)
        time.sleep(1.1)  # a node refuses to start a job in the second in which it last ended it
        self("scontrol", "update", f"job={id}", "starttime=now")

    def drain(self):
        self.until(lambda: not self("squeue", "-h"))


@pytest.fixture(scope="session")
def slurm_daemons():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCHED)]:
        reason = f"Slurm is not installed (no {missing[0]})"
        (pytest.fail if os.environ.get("INFX_REQUIRE_SLURM") else pytest.skip)(reason)
    with ExitStack() as stack:
        # The folder holds a socket, so its path must be short.
        slurm = Slurm(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp"))))
        slurm.configure()
        slurm.start(stack)
        yield slurm


@pytest.fixture
def slurm(slurm_daemons, monkeypatch):
    for name in slurm_daemons.foreign:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SLURM_CONF", slurm_daemons.environment["SLURM_CONF"])
    yield slurm_daemons
    slurm_daemons("scancel", "--user", getuser())
    slurm_daemons.drain()
    slurm_daemons.hold(False)


@pytest.fixture
def lab(slurm, tmp_path, monkeypatch):
    """A project of three one-node points, and the stand-in for srtctl, which `tmp_path/hooks` steers."""
    monkeypatch.setenv("PATH", f"{STAND_INS / 'submission'}:{os.environ['PATH']}")
    monkeypatch.setenv("HOOKS", str(tmp_path / "hooks"))
    (tmp_path / "hooks").mkdir()
    return project(tmp_path, row={"conc-list": [1, 2, 4]})
