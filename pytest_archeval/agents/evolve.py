"""The `evolve` agent: propose, evaluate, and keep or reject, until the card's acceptance rule holds.

A session only ever grows at its end, so a provider can cache all but the last exchange. The workspace's git history
is the memory: it is the model's feedback, and when a session overflows the context, the next one starts from it.
"""

from contextlib import suppress
from typing import Any

from markdown_it import MarkdownIt

from ..gateway.apis import Question
from ..gateway.client import Client, Reply
from ..gateway.failures import Unanswerable
from ..schema.verdict import Verdict
from ..trial.trial import Trial
from .model_agent import ModelAgent

SYSTEM = """\
You are a computer architect who improves a design in iterations. You have no shell and no connector. In each reply, \
say briefly what you change and why. Then give the whole new text of each deliverable that you change, in a fenced \
code block whose first line names the file, like this:

```{example}
...
```

Your proposal is submitted for you, and you get its part of the git history, with the verdict as a note. A valid \
design that improves on the best one is kept. Otherwise the best one is restored, and your next change applies to it."""
MAX_MATERIAL = 200_000
MAX_MEMORY = 50_000
MAX_REASON = 2000
MAX_EMPTY_REPLIES = 3
CUT = "Your reply was cut at its length limit, and nothing in it was used. Write less in one reply."


class Evolve(ModelAgent):
    default_system = SYSTEM

    def __call__(self, trial: Trial) -> None:
        system = self._system.replace("{example}", trial.deliverables[0])
        with Client(self._model, trial.account) as client:
            _improve(_Session(client, system, trial), trial)


def _improve(session: "_Session", trial: Trial) -> None:
    best: Verdict | None = None
    best_files: dict[str, str] = {}
    iteration = 0
    while not trial.over:
        proposal = session.propose()
        if not proposal:
            return
        reason, files = proposal
        iteration += 1
        start = trial.commit(f"Begin iteration {iteration}")
        for name, text in files.items():
            trial.write(name, text)
        verdict = trial.submit_and_wait()
        improved = not best or bool(verdict.accepted) or verdict.merit > best.merit
        kept = verdict.outcome.valid and improved
        trial.commit(f"{'Keep' if kept else 'Reject'} iteration {iteration}\n\n{reason:.{MAX_REASON}}")
        session.tell(trial.history(since=start))
        if kept:
            best, best_files = verdict, _read(trial, trial.deliverables)
        elif best:
            for name in files:
                trial.write(name, best_files[name])
        if verdict.accepted:
            trial.end("the acceptance rule holds")


class _Session:
    def __init__(self, client: Client, system: str, trial: Trial) -> None:
        self._client, self._system, self._trial = client, system, trial
        names = trial.run("find * -type f -size -128k | sort").output.splitlines()
        material = _show(_read(trial, [name for name in names if name not in trial.deliverables]))
        self._prefix = f"{trial.prompt}\n\n# The workspace\n\n{material:.{MAX_MATERIAL}}"
        self._messages = self._opening()

    def tell(self, text: str) -> None:
        self._messages.append({"role": "user", "content": f"{text}\n\n{self._trial.budget_note()}"})

    def propose(self) -> tuple[str, dict[str, str]] | None:
        """The model's reason and its new files. None, with the trial ended, if it gives none."""
        deliverables = self._trial.deliverables
        try:
            for _ in range(MAX_EMPTY_REPLIES):
                reply = self._ask()
                reason, files = parse_proposal(reply.message.text, deliverables)
                if files and not reply.cut:
                    return reason, files
                demand = f"Give a fenced code block that names one of: {', '.join(deliverables)}"
                self.tell(CUT if reply.cut else demand)
        except Unanswerable as refusal:
            self._trial.end(f"the model cannot go on: {refusal}")
            return None
        problem = "was cut at its length limit" if reply.cut else "proposed no file"
        self._trial.end(f"the model {problem} in {MAX_EMPTY_REPLIES} replies in a row")
        return None

    def _ask(self) -> Reply:
        try:
            reply = self._client.ask(Question(self._messages, continues=True))
        except Unanswerable:
            self._messages = self._opening()
            reply = self._client.ask(Question(self._messages, continues=True))
        # Providers refuse a turn that is empty, or that ends in the middle of its reasoning.
        whole = {"turn": reply.turn} if reply.message.text.strip() and not (reply.cut or reply.calls) else {}
        self._messages.append({"role": "assistant", "content": reply.message.text.strip() or "(nothing)", **whole})
        return reply

    def _opening(self) -> list[dict[str, Any]]:
        trial = self._trial
        design, history = _show(_read(trial, trial.deliverables)), trial.history()[-MAX_MEMORY:]
        return [
            {"role": "system", "content": self._system},
            {"role": "user", "content": f"{self._prefix}\n\n# The design\n\n{design}\n\n# The history\n\n{history}"},
        ]


def parse_proposal(reply: str, deliverables: list[str]) -> tuple[str, dict[str, str]]:
    """The prose, and the deliverables in fenced blocks. Where there is only one, its block need not name it."""
    tokens = MarkdownIt().parse(reply)
    blocks = [token for token in tokens if token.type == "fence"]
    files = {name: block.content for block in blocks for name in deliverables if name in block.info.split()}
    unnamed = [block for block in blocks if "." not in block.info]
    if unnamed and len(deliverables) == 1 and not files:
        files = {deliverables[0]: unnamed[-1].content}
    return "\n".join(token.content for token in tokens if token.type == "inline"), files


def _read(trial: Trial, names: list[str]) -> dict[str, str]:
    """Those that exist, and are text."""
    files = {}
    for name in names:
        with suppress(OSError):
            files[name] = trial.read(name)
    return {name: text for name, text in files.items() if "\0" not in text or name in trial.deliverables}


def _show(files: dict[str, str]) -> str:
    return "\n\n".join(f"`````{name}\n{text.rstrip()}\n`````" for name, text in files.items())
