"""Machines on one host: each has its own network, processes and sshd, and cannot see the controller's project."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.system import PATH, eventually, require

_APART = ["setpriv", "--pdeathsig=KILL", "unshare", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]
_BOOT = 'mount -t tmpfs none "$1" && mount -t tmpfs none /run && mkdir /run/sshd && exec "$2" -De -f sshd_config'


class Network:
    """The controller has a namespace too, so the host's own network is never touched."""

    def __init__(self, directory, project, stack):
        self._directory, self._project, self._stack = directory, project, stack
        self._pids = {}
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / key], check=True)
        (directory / "known_hosts").write_text(f"* {(directory / 'host.pub').read_text()}")
        self._start("controller", ["sh", "-c", "echo listening >&2; exec sleep infinity"])
        # The kernel reports over the loopback that a machine is unreachable, which spares ssh its timeout.
        self.ip("controller", "link set lo up")

    def add(self, name):
        """A machine, on which the variable MACHINE is its name."""
        subnet, home = f"10.0.{len(self._pids)}", self.home(name)
        home.mkdir()
        variables = f"MACHINE={name} HOME={home} TMPDIR={home} ARCHEVAL_CACHE={os.environ['ARCHEVAL_CACHE']}"
        (home / "sshd_config").write_text(
            f"HostKey {self._directory}/host\nAuthorizedKeysFile {self._directory}/user.pub\nSetEnv {variables}\n"
            "StrictModes no\nPasswordAuthentication no\nPermitUserRC no\nPidFile none\n"
        )
        with (self._directory / "ssh_config").open("a") as config:
            config.write(
                f"Host {name}\nHostName {subnet}.2\nIdentityFile {self._directory}/user\nIdentitiesOnly yes\n"
                f"UserKnownHostsFile {self._directory}/known_hosts\nBatchMode yes\n"
            )
        self._start(name, ["sh", "-c", _BOOT, "sh", self._project.path, shutil.which("sshd", path=PATH)], home)
        self.ip("controller", f"link add to-{name} type veth peer name eth0 netns {self._pids[name]}")
        for machine, device, host in (("controller", f"to-{name}", 1), (name, "eth0", 2)):
            self.ip(machine, f"address add {subnet}.{host}/24 dev {device}")
            self.ip(machine, f"link set {device} up")

    def home(self, name):
        return self._directory / name

    def ip(self, machine, command):
        subprocess.run([*self._enter(machine), "ip", *command.split()], check=True, env={"PATH": PATH})

    def tx(self, ssh, python=sys.executable):
        return f"--tx=ssh={ssh}//ssh_config={self._directory}/ssh_config//python={python}"

    def pytest(self, *arguments):
        """Run the controller, without a plugin of our tests' whose workers must share its loopback."""
        command = [sys.executable, "-m", "pytest", "-p", "no:rerunfailures"]
        return self._project.pytester.run(*self._enter("controller"), *command, *arguments)

    def _enter(self, machine):
        return ["nsenter", f"--net=/proc/{self._pids[machine]}/ns/net"]

    def _start(self, name, command, cwd=None):
        log = self._directory / f"{name}.log"
        with log.open("w") as output:
            process = self._stack.enter_context(subprocess.Popen([*_APART, *command], cwd=cwd, stderr=output))
        self._stack.callback(process.kill)
        self._pids[name] = process.pid
        eventually(lambda: "listening" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()


@pytest.fixture
def network(project, tmp_path_factory):
    """With the machines `a` and `b`."""
    require("sshd", "ssh", "ip", packages="openssh-server openssh-client iproute2")
    with ExitStack() as stack:
        made = Network(tmp_path_factory.mktemp("network"), project, stack)
        made.add("a")
        made.add("b")
        yield made
