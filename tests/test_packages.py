"""An adapter's packages: their pins, their libraries, and what every workspace has besides."""

import pytest
import yaml

from pytest_archeval.sandbox import environments
from pytest_archeval.schema.challenge import Adapters
from pytest_archeval.schema.documents import load_yaml
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.manifest import LOCK, Lock
from pytest_archeval.schema.setting import Setting
from pytest_archeval.verifier.pins import PinnedPackages, named_packages
from pytest_archeval.verifier.pool import VerifierPool
from tests.project import write_files

SIMULATE = "def simulate(job, workload):\n    return {}\n"


def write_adapter(project, evaluate="", **environment):
    manifest = {"title": "Mine", "stages": ["simulate"], "environment": environment}
    files = {"adapter.yaml": yaml.safe_dump(manifest), "evaluate.py": f"{evaluate}\n{SIMULATE}"}
    return write_files(project.path / "adapters/mine", files)


def parts(directory):
    with VerifierPool() as verifiers:
        return verifiers.simulator(Adapters([directory.parent]).load(directory.name)).parts


def test_every_shipped_conda_package_is_pinned_with_all_that_it_needs():
    (base,) = load_yaml(environments.BASE_LOCK, Lock).resolutions
    assert base.named == environments.BASE.conda and environments.SUBDIR in base.platforms
    shipped = Adapters()
    for adapter in map(shipped.load, shipped.directories):
        assert all(PinnedPackages(adapter, named).locked for named in named_packages(adapter).values()), adapter.name


def test_pin_adds_the_packages_that_the_named_ones_need(project, archeval):
    write_adapter(project, "import dateutil.tz", pypi=["python-dateutil==2.9.0.post0"])
    status, output = archeval("doctor", "mine")
    assert status == 1 and "No module named 'six'" in output and "archeval pin mine" in output
    assert archeval("pin", "mine")[0] == 0
    assert archeval("doctor", "mine")[0] == 0


def test_a_conda_library_is_on_the_loaders_path(project, archeval):
    write_adapter(project, "import ctypes; ctypes.CDLL('libyaml-0.so.2')", conda=["yaml==0.2.5"])
    status, output = archeval("doctor", "mine")
    assert status == 0, output


def test_a_package_without_a_wheel_is_built(project, archeval):
    write_adapter(project, "import docopt", pypi=["docopt==0.6.2"])
    status, output = archeval("doctor", "mine")
    assert status == 0, output


def test_the_fingerprint_covers_indirect_packages_and_the_base_tree(project, archeval, monkeypatch):
    adapter = write_adapter(project, conda=["yaml==0.2.5"])
    archeval("pin", "mine")
    original = parts(adapter)
    lock = adapter / LOCK
    lock.write_text(lock.read_text().replace("libgcc==", "libgcc==0."))
    assert {name for name, part in parts(adapter).items() if part != original[name]} == {"environment"}

    changed = parts(adapter)
    with VerifierPool() as verifiers:
        simulator = verifiers.simulator(Adapters([adapter.parent]).load("mine"))
        monkeypatch.setattr(environments, "_base_pins", lambda: ["openssl==1"])
        assert simulator.parts["environment"] != changed["environment"]


def test_a_lock_for_other_packages_is_refused_with_the_remedy(project, archeval):
    write_adapter(project, pypi=["six==1.17.0"])
    archeval("pin", "mine")
    with pytest.raises(BadInput, match="run `archeval pin mine`"):
        parts(write_adapter(project, pypi=["six==1.16.0"]))


def test_every_workspace_has_numpy_scipy_and_the_usual_commands(project, workspace_of):
    command = "python3 -c 'from scipy.linalg import det; print(det([[2]]))'; which bc jq ps xz | wc -l; which cc 2>&-"
    assert workspace_of(project.challenge(), Setting.L3).run(command, 120).output == "2.0\n4\n"


def test_a_simulators_own_numpy_goes_first(workspace_of):
    done = workspace_of("systolic_array", Setting.L2).run("python3 -c 'import numpy, scipy.linalg; print(numpy)'", 120)
    assert "/opt/sim/site/numpy" in done.output and not done.exit_code


def test_a_task_with_a_compiler_has_it_under_the_usual_names(workspace_of):
    command = "echo 'int f(void) { return 1; }' > f.c; cc -c f.c -o c.o && c++ -xc++ -c f.c -o cc.o && ls *.o"
    assert workspace_of("btb", Setting.L3).run(command, 300).output == "c.o\ncc.o\n"
