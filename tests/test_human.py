"""A person as the agent."""

import os
import pty
import select
import subprocess
import sys

from tests.project import Run
from tests.system import eventually

COMMAND = [sys.executable, "-m", "pytest", "--agent=human", "--setting=L1", "--archeval-dir=run"]
TYPED = """\
cd evidence; export WIDTH=8
ls
cat >../design.json <<END
{"width": $WIDTH}
END
connector submit_and_wait
edit design.json
connector submit_and_wait
exit
"""


def test_what_a_person_types_runs_in_the_workspace_and_is_recorded(project):
    project.challenge()
    variables = os.environ | {"EDITOR": "sed -i s/8/16/"}
    done = subprocess.run(COMMAND, input=TYPED, capture_output=True, text=True, env=variables)
    run = Run(None, project.path / "run")
    assert "Choose `width`." in done.stdout and "notes.md" in done.stdout
    assert [submission["score"] for submission in run.result["submissions"]] == [2, 4]
    assert [event["command"] for event in run.events("command")][:2] == TYPED.splitlines()[:2]


def test_in_a_terminal_ctrl_c_stops_the_command_and_not_the_trial(project):
    project.challenge()
    ours, theirs = pty.openpty()

    def wait_for(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 300)[0], seen
            seen += os.read(ours, 4096)

    with subprocess.Popen(COMMAND, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True) as process:
        try:
            wait_for(b"min left] $")
            os.write(ours, b"connector submit; sleep 600\n")
            assert eventually(lambda: list(project.path.glob("run/trials/*/submissions/1.json")))
            os.write(ours, b"\x03")
            wait_for(b"it was stopped")
            os.write(ours, b"exit\n")
            wait_for(b"1 passed")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
