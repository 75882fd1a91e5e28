"""The `evolve` agent: propose, evaluate, and keep or reject, until the card's acceptance rule holds.

A session only ever grows at its end, so a provider can cache all but the last exchange. The workspace's git history
is the memory: it is the model's feedback, and when a session overflows the context, the next one starts from it.
"""

from contextlib import suppress
from typing import Any

from markdown_it import MarkdownIt

from ..schema.verdict import Verdict
from ..trial.trial import Trial
from .llm import Unanswerable, complete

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


def evolve(model: str, trial: Trial) -> None:
    session = _Session(model, trial)
    best: tuple[Verdict, dict[str, str]] | None = None
    iteration = 0
    while not trial.over and (proposal := session.propose()):
        reason, files = proposal
        iteration += 1
        start = trial.commit(f"Begin iteration {iteration}")
        for name, text in files.items():
            trial.write(name, text)
        verdict = trial.submit_and_wait()
        kept = verdict.outcome.valid and (not best or bool(verdict.accepted) or verdict.merit > best[0].merit)
        trial.commit(f"{'Keep' if kept else 'Reject'} iteration {iteration}\n\n{reason:.{MAX_REASON}}")
        session.tell(trial.history(since=start))
        if kept:
            best = verdict, _read(trial, trial.deliverables)
        elif best:
            for name in files:
                trial.write(name, best[1][name])
        if verdict.accepted:
            trial.end("the acceptance rule holds")


class _Session:
    def __init__(self, model: str, trial: Trial) -> None:
        self._model, self._trial = model, trial
        names = trial.run("find * -type f -size -128k | sort").output.splitlines()
        material = _show(_read(trial, [name for name in names if name not in trial.deliverables]))
        self._prefix = f"{trial.prompt}\n\n# The workspace\n\n{material:.{MAX_MATERIAL}}"
        self._messages = self._opening()

    def tell(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def propose(self) -> tuple[str, dict[str, str]] | None:
        """The model's reason and its new files. None, with the trial ended, if it gives none."""
        try:
            for _ in range(MAX_EMPTY_REPLIES):
                reason, files = parse_proposal(self._ask(), self._trial.deliverables)
                if files:
                    return reason, files
                self.tell(f"Give a fenced code block that names one of: {', '.join(self._trial.deliverables)}")
            self._trial.end(f"the model proposed no file in {MAX_EMPTY_REPLIES} replies in a row")
        except Unanswerable as refusal:
            self._trial.end(f"the model cannot go on: {refusal}")
        return None

    def _ask(self) -> str:
        # Anthropic caches only up to a mark. The other providers find the common prefix themselves.
        marks = {"cache_control_injection_points": [{"location": "message", "index": -1}]}
        options: dict[str, Any] = marks if "claude" in self._model.lower() else {}
        try:
            reply = complete(self._model, self._messages, self._trial, **options)
        except Unanswerable:
            self._messages = self._opening()
            reply = complete(self._model, self._messages, self._trial, **options)
        self._messages.append({"role": "assistant", "content": reply.message.text or "(nothing)"})
        return reply.message.text

    def _opening(self) -> list[dict[str, str]]:
        trial = self._trial
        design, history = _show(_read(trial, trial.deliverables)), trial.history()[-MAX_MEMORY:]
        return [
            {"role": "system", "content": SYSTEM.format(example=trial.deliverables[0])},
            {"role": "user", "content": f"{self._prefix}\n\n# The design\n\n{design}\n\n# The history\n\n{history}"},
        ]


def parse_proposal(reply: str, deliverables: list[str]) -> tuple[str, dict[str, str]]:
    """The prose, and the deliverables in fenced blocks. Where there is only one, its block need not name it."""
    tokens = MarkdownIt().parse(reply)
    blocks = [token for token in tokens if token.type == "fence"]
    files = {name: block.content for block in blocks for name in deliverables if name in block.info.split()}
    if unnamed := [block for block in blocks if "." not in block.info and len(deliverables) == 1 and not files]:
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
