"""Which of a system's files a sandbox sees when it runs a simulator that the user installed.

The system is the host's, or an image's. Paths here are absolute, and are the same inside the sandbox.
"""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath

TOPS = ("/usr", "/bin", "/lib", "/lib64", "/etc")
"""All that is shown lies in these."""
PROGRAMS_AND_LIBRARIES = (
    # Programs, and what the loader needs to start them.
    *("/bin", "/usr/bin", "/etc/alternatives", "/etc/ld.so.cache", "/usr/lib/locale", "/usr/share/zoneinfo"),
    *("/lib64", "/usr/lib64", "/lib/*-linux-gnu", "/usr/lib/*-linux-gnu", "/usr/local/lib/*-linux-gnu"),
    *("/lib/*.so*", "/usr/lib/*.so*", "/usr/local/lib*/*.so*"),
    # Compilers and build tools, with which an agent rebuilds the simulator.
    *("/usr/include", "/usr/local/include", "/usr/lib/*.a", "/usr/local/lib*/*.a", "/usr/libexec"),
    *("/usr/lib/gcc", "/usr/lib/bfd-plugins", "/usr/lib/clang", "/usr/lib/llvm-*"),
    *("/usr/lib/cmake", "/usr/local/lib*/cmake", "/usr/share/cmake", "/usr/share/cmake-[0-9]*"),
    *("/usr/lib/pkgconfig", "/usr/local/lib*/pkgconfig", "/usr/share/pkgconfig"),
    # Python and Perl, without their third-party packages. A simulator may embed the one.
    *("/usr/lib/python3.*", "/usr/local/lib*/python3.*", "/usr/local/bin/python3*", "/usr/share/perl"),
)
"""Globs of what every such sandbox sees. An adapter names what else it needs."""
MARKS = (
    *("challenges/*/challenge.yaml", "challenge.yaml"),
    *("trials/*/result.json", "trees/base-*/bin", "pytest_archeval/__init__.py"),
)
"""A directory that holds one of these is a project or suite, a challenge, a run, a cache, or has this plugin."""
SHARED = frozenset(
    {"/", "/opt", "/home", "/var", "/etc", "/lib", "/usr", "/usr/lib", "/usr/share", "/usr/src"}
    | {"/usr/local", "/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/usr/local/share"}
)
"""Never hidden as a whole: a project may have `/` as its root."""

_PYTHON_PACKAGES = ("site-packages", "dist-packages")
_MARKED = re.compile("(.*?)/({})".format("|".join(re.escape(mark).replace(r"\*", "[^/]*") for mark in MARKS)))
_MARK_NAMES = {mark.rpartition("/")[2] for mark in MARKS}
_C_LIBRARY = "/usr/lib/libc.so.6"


@dataclass(frozen=True)
class SystemFiles:
    """Of the host. An image has been reduced to such files beforehand."""

    shown: tuple[str, ...] = ()
    """Files and directories."""
    hidden: tuple[str, ...] = ()
    """Directories within those, which appear empty but for what is shown within them in turn."""
    links: Mapping[str, str] = field(default_factory=dict)
    conda_libraries: bool = False
    """Whether the libraries of conda packages go before the system's."""


def host_files(named: Iterable[str], protected: Collection[str]) -> SystemFiles:
    """The standard files and those that match the globs `named`, without anything of the `protected` directories."""
    standard = [*PROGRAMS_AND_LIBRARIES, *(["/usr/lib"] if os.path.isfile(_C_LIBRARY) else [])]
    matches = {path for pattern in (*standard, *named) for path in glob.glob(pattern)}
    real = {path: os.path.realpath(path) for path in matches}
    wanted = {path for path in matches if real[path] == path}
    found = [_private_on_host(path) for path in wanted]
    private = {*protected, *(path for marked, _ in found for path in marked)} - SHARED
    packages = {path for _, directories in found for path in directories}

    # Parents come first, so each path is judged by what has been decided about those above it.
    seen: dict[str, bool] = {}
    for path in sorted(wanted | private | packages):
        above = next((seen[parent] for parent in parents(path) if parent in seen), False)
        visible = path in wanted and not lies_in(path, private) and path not in packages
        if visible != above and os.path.exists(path):
            seen[path] = visible
    links = {path: real[path] for path in sorted(matches - wanted) if not lies_in(path, private)}
    return SystemFiles(
        shown=tuple(path for path in seen if seen[path]),
        hidden=tuple(path for path in seen if not seen[path]),
        links={path: target for path, target in links.items() if not lies_in(os.path.dirname(path), {*seen, *links})},
    )


def image_files(paths: Collection[str], named: Iterable[str]) -> set[str]:
    """Those of an image's paths that are standard, named or shared libraries, and the directories above them."""
    standard = [*PROGRAMS_AND_LIBRARIES, *(["/usr/lib"] if _C_LIBRARY in paths else [])]
    is_match = re.compile("|".join(map(_translate, (*standard, *named)))).fullmatch
    is_library = re.compile(r"/usr/.*/lib[^/]*\.so[.\d]*").fullmatch
    private = private_directories(paths)

    def is_shown(path: str) -> bool:
        for place in (path, *parents(path)):
            if place.endswith(_PYTHON_PACKAGES):
                return False
            if is_match(place):
                return True
        return bool(is_library(path))

    shown = {path for path in paths if is_shown(path) and not lies_in(path, private)}
    return shown | {parent for path in shown for parent in parents(path) if parent in paths}


def private_directories(paths: Iterable[str]) -> set[str]:
    """The projects, suites, runs, caches and copies of this plugin to which some of these paths belong."""
    found = set()
    for path in paths:
        if path.rpartition("/")[2] in _MARK_NAMES and (marked := _MARKED.fullmatch(path)):
            holder, mark = marked.groups()
            holds_others = (holder or "/") in SHARED or holder.endswith(_PYTHON_PACKAGES)
            found.add(f"{holder}/{mark.partition('/')[0]}" if holds_others else holder)
    return found


def lies_in(path: str, directories: Collection[str]) -> bool:
    """Whether the path is one of the directories, or below one."""
    return path in directories or any(parent in directories for parent in parents(path))


def parents(path: str) -> Iterator[str]:
    """From the nearest, without `/`."""
    while path := path.rpartition("/")[0]:
        yield path


@cache
def _private_on_host(top: str) -> tuple[set[str], list[str]]:
    """At or below a path: the private directories, and those of Python's third-party packages."""
    candidates, packages = [], []
    for directory, subdirectories, names in os.walk(top):
        candidates += [f"{directory}/{name}" for name in _MARK_NAMES.intersection((*subdirectories, *names))]
        for name in set(subdirectories).intersection(_PYTHON_PACKAGES):
            subdirectories.remove(name)
            packages.append(os.path.realpath(f"{directory}/{name}"))
    return private_directories(candidates), packages


def _translate(pattern: str) -> str:
    """A glob as a regular expression, in which `*` stays within one name."""
    escaped = re.escape(str(PurePosixPath(pattern))).replace(r"\[0\-9\]", "[0-9]")
    return escaped.replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
