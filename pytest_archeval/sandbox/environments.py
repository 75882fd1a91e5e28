"""Build the Linux environments that sandboxes mount, from conda-forge and PyPI, without root."""

import asyncio
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..schema.documents import abridge, load_yaml
from ..schema.errors import Fault
from ..schema.manifest import Lock, Packages, Registry, Resolution
from .cache import announce, cache_root, cached_tree, digest
from .trees import cached_copy


def machine_name(name: str) -> str:
    """Linux's name for an architecture. macOS, Podman and Docker's images have others."""
    return {"arm64": "aarch64", "amd64": "x86_64"}.get(name.lower(), name)


MACHINE = machine_name(platform.machine())
SUBDIR = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"
_MACHINES = {"linux-64": "x86_64", "linux-aarch64": "aarch64", SUBDIR: MACHINE}
"""Those for which packages are pinned, by conda's name."""
PYTHON = "3.12"
GLIBC = "2.34"
SYSROOT = f"{MACHINE}-conda-linux-gnu/sysroot"
LOCALE = "share/C.utf8"
_SHELL_TOOLS = ("bc==1.07.1", "jq==1.8.2", "procps-ng==4.0.6", "time==1.10", "which==2.25", "xz-tools==5.8.3")
"""Agents expect them, and the harness does not need them. These versions are known to exist only for x86-64."""
BASE = Packages(
    conda=[
        *("python==3.12.15", f"sysroot_{SUBDIR}=={GLIBC}", "bash==5.2.37", "coreutils==9.11", "diffutils==3.12"),
        *("findutils==4.10.0", "gawk==5.4.1", "grep==3.12", "gzip==1.14", "make==4.4.1", "patch==2.8"),
        *("sed==4.10", "tar==1.35", *(_SHELL_TOOLS if MACHINE == "x86_64" else ())),
    ],
    pypi=["numpy==2.3.5", "scipy==1.16.3"],
)
BASE_LOCK = Path(__file__).with_name("base.lock")
"""All packages of the base tree. After a change to `BASE`, run `tools/pin_base.py`."""
_UNUSED = (f"{SYSROOT}/usr", "share/locale", "share/man", "share/info", "share/doc")
T = TypeVar("T")


def base_tree() -> Path:
    """The root of every sandbox: Python, NumPy, SciPy, a shell and the C library. It needs no file of the host."""

    def build(tree: Path) -> None:
        pins = _base_pins()
        with announce("installing the sandbox's Python, NumPy, SciPy and shell"):
            install_conda(pins, tree, "/opt/base")
            # Python looks here last, so a version that an adapter pins goes before these.
            site = tree / f"lib/python{PYTHON}/site-packages"
            _install_pypi(BASE.pypi, site, tree)
            for tests in sorted(site.glob("*/**/tests"), reverse=True):
                shutil.rmtree(tests)
            (tree / SYSROOT / "usr/lib64/locale/C.utf8").rename(tree / LOCALE)
            for unused in _UNUSED:
                shutil.rmtree(tree / unused, ignore_errors=True)
            (tree / "bin/sh").symlink_to("bash")
            compile_python(tree, tree / f"lib/python{PYTHON}", f"/opt/base/lib/python{PYTHON}")

    return cached_tree(f"base-{base_identity()}", build)


def base_identity() -> str:
    return digest(*_base_pins(), *BASE.pypi, *_UNUSED)


@cache
def _base_pins() -> list[str]:
    (resolution,) = load_yaml(BASE_LOCK, Lock).resolutions
    return resolution.platforms.get(SUBDIR) or conda_solution(BASE.conda)


def packages_tree(title: str, packages: Packages, mount: str) -> Path:
    """conda-forge packages as a prefix for `mount`, and PyPI packages in its `site/`."""

    def build(tree: Path) -> None:
        base = base_tree()
        with announce(f"installing {title}"):
            if packages.conda:
                install_conda(packages.conda, tree, mount)
            if packages.pypi:
                _install_pypi(packages.pypi, tree / "site", base)
                compile_python(base, tree / "site", f"{mount}/site")
            for name, text in _compilers(packages).items():
                (tree / "compilers").mkdir(exist_ok=True)
                (tree / "compilers" / name).write_text(text)
                (tree / "compilers" / name).chmod(0o755)

    return cached_tree(packages_name(packages, mount), build)


def packages_name(packages: Packages, mount: str) -> str:
    contents = (*sorted(packages.conda), "", *sorted(packages.pypi), *_compilers(packages).values())
    return f"packages-{digest(SUBDIR, PYTHON, mount, *contents)}"


def _compilers(packages: Packages) -> dict[str, str]:
    """Scripts that give Zig's C and C++ compilers their usual names."""
    names = ("cc", "c++") if "ziglang" in packages.names else ()
    return {name: f'#!/opt/base/bin/sh\nexec /opt/base/bin/python3 -m ziglang {name} "$@"\n' for name in names}


def python_tree(label: str, files: dict[str, Path], mount: str) -> Path:
    """A copy of Python files with their bytecode."""
    return cached_copy(label, files, lambda tree: compile_python(base_tree(), tree, mount))


def resolve(registry: Registry, named: Sequence[str]) -> Resolution:
    """All that these packages need, as the registry has it now, on each platform for which they exist."""
    platforms = {}
    for subdir in _MACHINES:
        try:
            platforms[subdir] = resolve_conda(named, subdir) if registry == "conda" else _resolve_pypi(named, subdir)
        except Fault:
            if subdir == SUBDIR:
                raise
    return Resolution(registry=registry, named=list(named), platforms=platforms)


def resolve_conda(named: Sequence[str], subdir: str) -> list[str]:
    records = _run_conda(named, _solve(named, subdir))
    return sorted(f"{record.name.normalized}=={record.version}={record.build}" for record in records)


def conda_solution(named: Sequence[str]) -> list[str]:
    """All that these packages needed when this machine first resolved them."""

    def build(tree: Path) -> None:
        (tree / "pins").write_text("\n".join(resolve_conda(named, SUBDIR)))

    if not named:
        return []
    solution = cached_tree(f"solution-{digest(SUBDIR, *named)}", build)
    return (solution / "pins").read_text().split()


def install_conda(pins: Sequence[str], tree: Path, prefix: str) -> None:
    import rattler

    async def install(downloads: Path) -> None:
        await rattler.install(
            await _solve(pins, SUBDIR),
            tree,
            cache_dir=downloads,
            platform=rattler.Subdir(SUBDIR),
            alternative_target_prefix=prefix,
            execute_link_scripts=False,
            show_progress=False,
        )

    # No download is kept. Installed files are hard links to it, so it would be damaged together with the tree.
    with tempfile.TemporaryDirectory(prefix="downloads-", dir=tree.parent) as downloads:
        _run_conda(pins, install(Path(downloads)))
    shutil.rmtree(tree / "conda-meta")


async def _solve(pins: Sequence[str], subdir: str) -> list[Any]:
    import rattler

    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in (("__glibc", GLIBC), ("__linux", "5.14"), ("__unix", "0"))
    ]
    return await rattler.solve(
        ["conda-forge"],
        # rattler reads a build only after a space.
        [re.sub(r"==([^=]+)=", r" ==\1 ", pin) for pin in pins],
        gateway=rattler.Gateway(cache_dir=cache_root() / "conda/index"),
        platforms=[rattler.Subdir(subdir), "noarch"],
        virtual_packages=system,
        constraints=[f"python {PYTHON}.*"],
    )


def _run_conda(pins: Sequence[str], work: Coroutine[Any, Any, T]) -> T:
    from rattler import exceptions

    # In a thread of its own, because the caller's may already run an event loop, as a notebook's does.
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(asyncio.run, work).result()
    except (exceptions.GatewayError, exceptions.SolverError, exceptions.InstallerError) as error:
        raise Fault(f"cannot install {abridge(pins)} from conda-forge: {error}") from None
    finally:
        thread.shutdown(wait=False)


def _resolve_pypi(named: Sequence[str], subdir: str) -> list[str]:
    command = ["compile", "-", "--no-header", "--no-annotate"]
    return _run_uv(named, command, _builder(base_tree()), subdir, "\n".join(named)).split()


def _install_pypi(pins: Sequence[str], site: Path, base: Path) -> None:
    python = _builder(base)
    _run_uv(pins, ["install", "--no-deps", "--target", str(site), *pins], python, SUBDIR)
    # Their launchers name the interpreter by its path here: after `#!`, or through a shell if the path is awkward.
    path = re.escape(os.fsencode(python))
    launcher = re.compile(rb"#!%s\n|#!/bin/sh\n'''exec' '?%s.*\n' '''\n" % (path, path))
    for script in site.glob("bin/*"):
        if script.is_file() and (start := launcher.match(script.read_bytes())):
            script.write_bytes(b"#!/opt/base/bin/python3\n" + start.string[start.end() :])


def _builder(base: Path) -> str:
    """The Python that builds a package which has no wheel: the sandbox's own, wherever it can run."""
    return str(base / "bin/python3") if sys.platform == "linux" else sys.executable


def _run_uv(pins: Sequence[str], command: list[str], python: str, subdir: str, text: str = "") -> str:
    from uv import find_uv_bin

    wheels = f"{_MACHINES[subdir]}-manylinux_{GLIBC.replace('.', '_')}"
    target = ["--python", python, "--python-version", PYTHON, "--python-platform", wheels]
    # Away from the project's own settings for uv, and without uv's cache, for the same reason as with conda.
    with tempfile.TemporaryDirectory(prefix="downloads-", dir=cache_root() / "trees") as downloads:
        done = subprocess.run(
            [find_uv_bin(), "pip", *command, *target, "--cache-dir", f"{downloads}/cache"],
            cwd=downloads,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            input=text,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise Fault(f"cannot install {abridge(pins)} from PyPI: {done.stderr.strip()}")
    return done.stdout


def compile_python(base: Path, directory: Path, mount: str) -> None:
    """Mounts are read-only, so Python could never save bytecode itself. Files that do not compile are left."""
    if sys.platform == "linux":
        options = ["-qqf", "-j0", "-x", "/tests?/", "--invalidation-mode=unchecked-hash", "-d", mount]
        subprocess.run([base / "bin/python3", "-I", "-m", "compileall", *options, directory], capture_output=True)
