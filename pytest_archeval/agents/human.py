"""The `human` agent: a person types the commands. Each runs in the workspace, and is recorded as any agent's is."""

import os
import select
import shlex
import subprocess
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..reporters.text import plain
from ..trial.trial import Trial

HELP = """\
Type bash commands. Their output is shown when they end, and they get no input. Ctrl-C stops one.
`edit FILE` opens a file of the workspace in your $EDITOR, `task` shows the task again, and `exit` ends the trial."""
_STARTUP = "/tmp/.startup"
# Each command has a shell of its own, which hands its directory and its variables on to the next.
_KEEP_STATE = """\
[ -f /tmp/.shell ] && . /tmp/.shell
unset BASH_ENV
trap '{ export -p; declare -f; printf "cd %q\\n" "$PWD"; } >/tmp/.shell' EXIT
"""
_CTRL_C = b"\x03"


def human(trial: Trial) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401 - importing it gives `input` its history and editing keys
    trial.write(_STARTUP, _KEEP_STATE)
    print(f"\n{trial.prompt}\n\n{HELP}")
    while not trial.over:
        command = _read_command(f"[{trial.challenge} {trial.setting}, {trial.seconds_left / 60:.0f} min left] $ ")
        match command.split():
            case ["exit"]:
                return
            case ["task"]:
                print(trial.prompt)
            case ["edit", path]:
                _edit(trial, path)
            case [_, *_]:
                with _watching_for_ctrl_c() as pressed:
                    done = trial.run(command, trial.seconds_left, env={"BASH_ENV": _STARTUP}, until=pressed)
                print(plain(done.output), end=f"[exit status {done.exit_code}]\n" if done.exit_code else "", flush=True)
    print("The trial is over.")


def _read_command(prompt: str) -> str:
    """Lines up to the end of a here-document, a quotation or a loop."""
    try:
        command = input(prompt)
        while _is_unfinished(command):
            command += "\n" + input("> ")
    except EOFError:
        return "exit"
    return command


def _is_unfinished(command: str) -> bool:
    """`bash -n` reads a command without running it."""
    checked = subprocess.run(["bash", "-n"], input=command + "\n", capture_output=True, text=True, env={"LC_ALL": "C"})
    return command.endswith("\\") or any(words in checked.stderr for words in ("end-of-file", "end of file", "EOF"))


def _edit(trial: Trial, path: str) -> None:
    try:
        with TemporaryDirectory() as scratch:
            copy = Path(scratch, Path(path).name)
            with suppress(FileNotFoundError):
                copy.write_text(trial.read(path))
            subprocess.run([*shlex.split(os.environ.get("EDITOR") or "vi"), copy])
            trial.write(path, copy.read_bytes())
    except OSError as error:
        print(f"cannot edit {path}: {error}")


@contextmanager
def _watching_for_ctrl_c() -> Iterator[Callable[[], bool]]:
    """Meanwhile Ctrl-C is a key like any other, and so stops the command and not the whole run."""
    if not sys.stdin.isatty():
        yield lambda: False
        return
    usual, keywise = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    keywise[3] &= ~(termios.ISIG | termios.ICANON)
    typed = bytearray()

    def pressed() -> bool:
        if select.select([sys.stdin], [], [], 0)[0]:
            typed.extend(os.read(sys.stdin.fileno(), 1024))
        return _CTRL_C in typed

    termios.tcsetattr(sys.stdin, termios.TCSANOW, keywise)
    try:
        yield pressed
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)
