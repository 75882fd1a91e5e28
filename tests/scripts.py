"""What scripted models do on the toy challenge and on `systolic_array`, and checks of what a run stored."""

import re
import subprocess

from pytest_archeval.sandbox.backend import Spec
from pytest_archeval.sandbox.client import File, Sandbox
from pytest_archeval.sandbox.environments import base_tree, packages_tree
from pytest_archeval.sandbox.runtime import runtime_tree
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.manifest import Packages

HARBOR = [
    *("harbor==0.26.0", "pydantic==2.14.4", "pydantic-core==2.50.5", "annotated-types==0.9.0"),
    *("typing-extensions==4.16.0", "typing-inspection==0.4.5"),
]
"""Enough of it for its validator."""
SUBMIT_EIGHT = """echo '{"width": 8}' > design.json && connector submit_and_wait"""
"""On the toy challenge, this scores 2."""
SYSTOLIC = SUITE / "challenges/systolic_array"
REFERENCE = (SYSTOLIC / "reference/design.json").read_text()
SIMULATED = r"/workspace/simulator/scalesim[\s\S]*[cC]ycles: [1-9]"
"""In the output of RUN_SCALESIM."""
RUN_SCALESIM = r"""
cat > scale.cfg <<END
[general]
run_name = mine
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 20
ArrayWidth = 32
Dataflow = os
$(printf '%sSramSzkB = 16\n' Ifmap Filter Ofmap)
$(printf '%sOffset = %s\n' Ifmap 0 Filter 1000000 Ofmap 2000000)
$(printf '%sRequestBuffer = 60\n' Read Write)
[layout]
$(for o in Ifmap Filter; do printf "$o%s\n" CustomLayout=False SRAMBankBandwidth=16 SRAMBankNum=1 SRAMBankPort=2; done)
[sparsity]
SparsitySupport = False
END
printf 'header\nconv,8,8,3,3,4,8,1,' > layers.csv
python3 -c "
from scalesim import scale_sim
print(scale_sim.__file__)
scale_sim.scalesim(save_disk_space=True, config='scale.cfg', topology='layers.csv', layout='/dev/null').run_scale()"
"""


def stored_bytes(run):
    """All files of the run, and all objects of its git repositories unpacked."""
    unpack = ["cat-file", "--batch-all-objects", "--batch"]
    objects = [subprocess.check_output(["git", f"--git-dir={path}", *unpack]) for path in run.path.rglob("*.git")]
    return b"".join([*objects, *(path.read_bytes() for path in run.path.rglob("*") if path.is_file())])


def harbors_verdict(verifiers, trajectory):
    """What Harbor's own validator prints about a file."""
    harbor = packages_tree("Harbor", Packages(pypi=HARBOR), "/opt/tools")
    spec = Spec({"/opt/base": base_tree(), "/opt/archeval": runtime_tree(), "/opt/tools": harbor})
    with Sandbox(verifiers.backend, spec) as sandbox:
        sandbox.write({"trajectory.json": File(trajectory.read_bytes())})
        command = ["/opt/base/bin/python3", "-m", "harbor.utils.trajectory_validator", "trajectory.json"]
        return sandbox.run(command, seconds=120).output


def example(page, word):
    """The Python example on a page of the manual that holds a word."""
    (code,) = (
        code for code in re.findall(r"```python\n(.*?)```", (SUITE / "docs" / page).read_text(), re.S) if word in code
    )
    return code
