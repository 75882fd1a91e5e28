"""The connection to a Docker engine, and the labels by which our containers on it are found again."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound

from ...schema.errors import Fault
from ..environments import MACHINE, machine_name

LABEL = "pytest-archeval"
"""On every image and container of ours. A container's value names the machine and the process that made it."""
CONNECT_SECONDS = 20
REQUEST_SECONDS = 1800
"""How long one request may take, which can be the import of a large image."""


@contextmanager
def attempt(action: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        raise Fault(f"Docker cannot {action}: {getattr(error, 'explanation', None) or error}") from None


class Daemon:
    """The one that the `docker` command would use: that of `DOCKER_HOST`, else of the current context."""

    def __init__(self) -> None:
        with attempt("be reached (start it, or set DOCKER_HOST)"):
            self.api = docker.from_env(timeout=CONNECT_SECONDS, use_ssh_client=True).api
            info = self.api.info()
        system, machine = info["OSType"], machine_name(info["Architecture"])
        if (system, machine) != ("linux", MACHINE):
            raise Fault(f"the Docker engine runs {system}/{machine}, and this machine needs linux/{MACHINE}")
        self.api.timeout = REQUEST_SECONDS
        self.is_podman = "BuildahVersion" in info
        self._info = info

    def close(self) -> None:
        with suppress(Fault):
            self.sweep()
        self.api.close()

    def limits(self, memory_mb: int, processes: int) -> dict[str, int]:
        """Those of a container's limits that this engine can set. A rootless one may have no control groups."""
        cores = min(self._info["NCPU"], os.cpu_count() or 1)
        by_ability = {
            "MemoryLimit": ("mem_limit", memory_mb << 20),
            "SwapLimit": ("memswap_limit", memory_mb << 20),
            "PidsLimit": ("pids_limit", processes),
            "CpuCfsQuota": ("nano_cpus", cores * 10**9),
        }
        return dict(limit for ability, limit in by_ability.items() if self._info.get(ability))

    def image_id(self, reference: str) -> str | None:
        with attempt(f"look for the image {reference}"), suppress(NotFound):
            return str(self.api.inspect_image(reference)["Id"])
        return None

    def create(self, image: str, command: list[str], **options: Any) -> str:
        labels = {LABEL: f"{socket.gethostname()} {os.getpid()}"}
        # The user's proxy settings, which the SDK would put in the environment, can hold a password.
        created = self.api.create_container(
            image, command, labels=labels, network_disabled=True, use_config_proxy=False, **options
        )
        return str(created["Id"])

    def remove(self, container: str) -> None:
        """Returns once the container is gone, even if the engine had already begun to remove it."""
        with suppress(NotFound):
            try:
                self.api.remove_container(container, v=True, force=True)
            except APIError as error:
                if error.status_code != HTTPStatus.CONFLICT:
                    raise
                self.api.wait(container, timeout=CONNECT_SECONDS, condition="removed")

    @contextmanager
    def unstarted(self, image: str) -> Iterator[str]:
        """A container that never runs, through which the image's files are read or added to."""
        container = self.create(image, ["/none"])
        try:
            yield container
        finally:
            self.remove(container)

    def sweep(self) -> None:
        """The engine removes a container that ran. This removes those whose maker was killed before it started them."""
        with attempt("remove abandoned containers"):
            for container in self.api.containers(all=True, filters={"label": LABEL, "status": "created"}):
                machine, _, pid = container["Labels"][LABEL].rpartition(" ")
                stale = time.time() - container["Created"] > 2 * REQUEST_SECONDS
                if pid.isdigit() and (stale or (machine == socket.gethostname() and _has_ended(int(pid)))):
                    self.remove(container["Id"])


def _has_ended(pid: int) -> bool:
    with suppress(PermissionError):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
    return False
