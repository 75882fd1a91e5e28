"""A small simulator in C that a user builds, with its adapter."""

import subprocess

import yaml

from tests.project import write_files
from tests.system import require

MANIFEST = {
    "title": "Lanes",
    "stages": ["simulate"],
    "installation": {"include": ["src/**/*", "drivers/*"], "requires": ["build/lanes", "src/*.c"], "url": "its manual"},
    "source": {"path": "/installation", "include": ["**/*"], "hide": ["drivers"], "browse": ["src/*"]},
}
EVALUATE = """
import json
from pytest_archeval.guest.kit import run

def simulate(job, workload):
    work, width = json.loads(workload.read_text())["work"], job.design["width"]
    return {"cycles": int(run(["bash", "/installation/drivers/run", str(work), str(width)])), "area": 10 * width}
"""
LIBRARY = "int cycles(int work, int width) { return work / width + 400; }"
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
int cycles(int, int);
int main(int count, char **words) { printf("%d", cycles(atoi(words[1]), atoi(words[2]))); }
"""
DRIVER = 'exec /installation/build/lanes "$@"  # off-limits\n'


def write_adapter(root, **changes):
    files = {"adapter.yaml": yaml.safe_dump(MANIFEST | changes), "evaluate.py": EVALUATE}
    return write_files(root / "adapters/lanes", files)


def build_lanes(directory, *options):
    """The program `lanes`, which needs `liblanes.so`."""
    _compile(directory, LIBRARY, "-shared", "-fPIC", "-o", "liblanes.so")
    _compile(directory, PROGRAM, "-o", "lanes", "-L.", "-llanes", *options)
    return directory


def write_checkout(directory, *options, library=LIBRARY):
    """With a build that needs no library of its own."""
    write_files(directory, {"src/main.c": PROGRAM, "drivers/run": DRIVER, "build/lanes": ""})
    _compile(directory, PROGRAM + library, "-o", "build/lanes", *options)
    return directory


def _compile(directory, source, *options):
    require("gcc", packages="gcc")
    subprocess.run(["gcc", "-xc", "-", *options], input=source, text=True, cwd=directory, check=True)
