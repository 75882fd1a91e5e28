"""Build the Linux environments that sandboxes mount, from conda-forge and PyPI, without root."""

import asyncio
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..schema.errors import Fault
from ..schema.manifest import Packages
from .cache import announce, cache_root, cached_tree, digest
from .trees import cached_copy

MACHINE = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine().lower(), platform.machine())
SUBDIR = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"
PYTHON = "3.12"
GLIBC = "2.34"
SYSROOT = f"{MACHINE}-conda-linux-gnu/sysroot"
LOCALE = "share/C.utf8"
BASE = Packages(
    conda=[
        *("python==3.12.15", f"sysroot_{SUBDIR}=={GLIBC}", "bash==5.2.37", "coreutils==9.11", "diffutils==3.12"),
        *("findutils==4.10.0", "gawk==5.4.1", "grep==3.12", "gzip==1.14", "make==4.4.1", "patch==2.8"),
        *("sed==4.10", "tar==1.35"),
    ]
)
_UNUSED = (f"{SYSROOT}/usr", "share/locale", "share/man", "share/info", "share/doc")


def base_tree() -> Path:
    """The root of every sandbox: Python, a shell and the C library. No host file is needed to run it."""

    def build(tree: Path) -> None:
        with announce(f"installing the sandbox's Python and shell ({len(BASE.conda)} packages)"):
            install_conda(BASE.conda, tree, "/opt/base")
            (tree / SYSROOT / "usr/lib64/locale/C.utf8").rename(tree / LOCALE)
            for unused in _UNUSED:
                shutil.rmtree(tree / unused, ignore_errors=True)
            (tree / "bin/sh").symlink_to("bash")
            compile_python(tree, tree / f"lib/python{PYTHON}", f"/opt/base/lib/python{PYTHON}")

    return cached_tree(f"base-{digest(*BASE.conda, *_UNUSED, LOCALE)}", build)


def packages_tree(title: str, packages: Packages, mount: str) -> Path:
    """conda-forge packages as a prefix for `mount`, and PyPI packages in its `site/`."""

    def build(tree: Path) -> None:
        base = base_tree()
        with announce(f"installing {title}"):
            if packages.conda:
                install_conda(packages.conda, tree, mount)
            if packages.pypi:
                _install_pypi(packages.pypi, tree / "site")
                compile_python(base, tree / "site", f"{mount}/site")

    return cached_tree(packages_name(packages, mount), build)


def packages_name(packages: Packages, mount: str) -> str:
    return f"packages-{digest(SUBDIR, PYTHON, mount, *sorted(packages.conda), '', *sorted(packages.pypi))}"


def python_tree(label: str, files: dict[str, Path], mount: str) -> Path:
    """A copy of Python files with their bytecode."""
    return cached_copy(label, files, lambda tree: compile_python(base_tree(), tree, mount))


def install_conda(pins: Sequence[str], tree: Path, prefix: str) -> None:
    import rattler
    from rattler import exceptions

    async def install() -> None:
        build = rattler.BuildString("0")
        system = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
            for name, version in (("__glibc", GLIBC), ("__linux", "5.14"), ("__unix", "0"))
        ]
        records = await rattler.solve(
            ["conda-forge"],
            pins,
            gateway=rattler.Gateway(cache_dir=cache_root() / "conda/index"),
            platforms=[rattler.Subdir(SUBDIR), "noarch"],
            virtual_packages=system,
            constraints=[f"python {PYTHON}.*"],
        )
        await rattler.install(
            records,
            tree,
            cache_dir=cache_root() / "conda/packages",
            platform=rattler.Subdir(SUBDIR),
            alternative_target_prefix=prefix,
            execute_link_scripts=False,
            show_progress=False,
        )

    try:
        asyncio.run(install())
    except (exceptions.GatewayError, exceptions.SolverError, exceptions.InstallerError) as error:
        raise Fault(f"cannot install {', '.join(pins)} from conda-forge: {error}") from None
    shutil.rmtree(tree / "conda-meta")


def _install_pypi(pins: Sequence[str], site: Path) -> None:
    from uv import find_uv_bin

    target = ["--python-version", PYTHON, "--python-platform", f"{MACHINE}-manylinux_{GLIBC.replace('.', '_')}"]
    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, *target]
    done = subprocess.run(
        [*command, "--target", str(site), *pins],
        cwd=site.parent,
        env={"UV_CACHE_DIR": str(cache_root() / "uv"), **os.environ},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Fault(f"cannot install {', '.join(pins)} from PyPI: {done.stderr.strip()}")
    # Their launchers name this machine's interpreter.
    for script in site.glob("bin/*"):
        if script.read_bytes().startswith(b"#!" + os.fsencode(sys.executable)):
            script.write_bytes(b"#!/opt/base/bin/python3\n" + script.read_bytes().partition(b"\n")[2])


def compile_python(base: Path, directory: Path, mount: str) -> None:
    """Mounts are read-only, so Python could never save bytecode itself. Files that do not compile are left."""
    if sys.platform == "linux":
        options = ["-qqf", "-j0", "-x", "/tests?/", "--invalidation-mode=unchecked-hash", "-d", mount]
        subprocess.run([base / "bin/python3", "-I", "-m", "compileall", *options, directory], capture_output=True)
