"""A Docker engine of our own, which shares no socket, file or network with any other on the machine."""

import io
import os
import shlex
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import docker
import pytest

from tests.system import PATH, eventually, require

# Its images are in memory, and go with it.
# On the host's network, `--bridge=none` would delete the bridge of the machine's own engine.
_APART = """
set -e
ip link set lo up
mount -t tmpfs none /run
mkdir -p /etc/docker && mount -t tmpfs none /etc/docker
mkdir /run/images
exec dockerd --data-root=/run/images "$@"
"""
_PODMAN_APART = 'mount -t tmpfs none /run && exec podman "$@"'
_TLS_ADDRESS = "tcp://127.0.0.1:2376"


class Engine:
    def __init__(self, directory):
        self.directory = directory
        self.host = f"unix://{directory}/socket"
        certificate = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = "-subj /CN=engine -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            shlex.split(f"openssl req {certificate} {names}"), cwd=directory, check=True, capture_output=True
        )
        (directory / "ca.pem").symlink_to("cert.pem")

    def start(self):
        paths = {"exec-root": "exec", "pidfile": "pid"}
        paths |= {"tlscacert": "ca.pem", "tlscert": "cert.pem", "tlskey": "key.pem"}
        options = [f"--{option}={self.directory / name}" for option, name in paths.items()]
        options += [f"--host={self.host}", f"--host={_TLS_ADDRESS}", "--tlsverify", "--bridge=none", "--iptables=false"]
        apart = ["setpriv", "--pdeathsig=TERM", "unshare", "--net", "--mount", "sh", "-c", _APART, "sh"]
        log = self.directory / "log"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [*apart, *options, "--shutdown-timeout=1"], stdout=output, stderr=output, env={"PATH": PATH}
            )
        eventually(lambda: f"API listen on {self.directory}" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()
        self.pid = self._process.pid
        self.api = docker.APIClient(self.host, timeout=600)

    def stop(self):
        self.api.close()
        self._process.terminate()
        self._process.wait()

    @property
    def over_tls(self):
        """The start of a command that reaches the engine as a remote one, on the loopback of the engine's network."""
        variables = [f"DOCKER_HOST={_TLS_ADDRESS}", "DOCKER_TLS_VERIFY=1", f"DOCKER_CERT_PATH={self.directory}"]
        trusting = ["--unset=REQUESTS_CA_BUNDLE", "--unset=CURL_CA_BUNDLE"]  # The SDK prefers these to ca.pem.
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net", "env", *trusting, *variables]

    def containers(self):
        return self.api.containers(all=True)

    def add_image(self, name, files, changes=()):
        """`files` maps a path to its text, to a Path of this machine to copy, or to a tuple with a link's target."""
        with tempfile.TemporaryFile() as packed:
            with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
                directories = sorted({str(parent) for path in files for parent in Path(path).parents[:-1]})
                for path, content in (dict.fromkeys(directories) | files).items():
                    entry = tarfile.TarInfo(path)
                    entry.mode = 0o755
                    if isinstance(content, Path):
                        archive.add(content, path)
                    elif isinstance(content, str):
                        entry.size = len(content.encode())
                        archive.addfile(entry, io.BytesIO(content.encode()))
                    else:
                        entry.type, entry.linkname = (tarfile.SYMTYPE, *content) if content else (tarfile.DIRTYPE, "")
                        archive.addfile(entry)
            packed.seek(0)
            self.api.import_image(packed, name, "latest", changes=list(changes))
        return name


@pytest.fixture
def podman(monkeypatch):
    """A Podman service of our own, which `DOCKER_HOST` names during the test."""
    require("podman", packages="podman")
    with tempfile.TemporaryDirectory(prefix="podman-") as directory:
        # Podman's default limits are above those that some machines allow.
        settings = Path(directory, "containers.conf")
        settings.write_text('[containers]\ndefault_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]\n')
        host = f"unix://{directory}/socket"
        places = [f"--{option}=/run/{option}" for option in ("root", "runroot", "tmpdir")]
        apart = ["setpriv", "--pdeathsig=TERM", "unshare", "--mount", "sh", "-c", _PODMAN_APART, "sh"]
        environment = {"PATH": PATH, "CONTAINERS_CONF": str(settings), "TMPDIR": directory}
        with subprocess.Popen([*apart, *places, "system", "service", "--time=0", host], env=environment) as service:
            try:
                assert eventually(Path(directory, "socket").exists)
                monkeypatch.setenv("DOCKER_HOST", host)
                yield
            finally:
                service.terminate()


@contextmanager
def running_engine():
    # Not under pytest's directory, because the path of a socket must be short.
    with tempfile.TemporaryDirectory(prefix="engine-") as directory:
        started = Engine(Path(directory))
        started.start()
        try:
            yield started
        finally:
            started.stop()


@pytest.fixture(scope="session")
def shared_engine():
    require("dockerd", "ip", "openssl", packages="docker.io iproute2 openssl")
    with running_engine() as started:
        yield started


@pytest.fixture
def engine(shared_engine, monkeypatch):
    """The engine that `DOCKER_HOST` names during the test. The test must leave no container on it."""
    for name in [name for name in os.environ if name.startswith("DOCKER_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DOCKER_HOST", shared_engine.host)
    yield shared_engine
    assert eventually(lambda: not shared_engine.containers())
