"""The `mini` agent: mini-swe-agent's loop on the host, with its one tool, bash, in the workspace.

`_Model` and `_Shell` implement its public protocols `Model` and `Environment`.
"""

from typing import Any

from ..gateway.apis import Call, Question
from ..gateway.apis.base import valid_text
from ..gateway.client import Client, Reply
from ..gateway.failures import Unanswerable
from ..trial.trial import Trial
from .mini_library import BASH, HABITUAL_END, OBSERVATION, VERSION, DefaultAgent, FormatError, Submitted
from .model_agent import ModelAgent

SYSTEM = """\
You are a computer architect who works in a Linux shell without a network. In every reply, say briefly what you \
conclude, and call the `bash` tool at least once. Each command runs in a new shell, in /workspace, and may take \
10 minutes. Of an output of 10,000 characters or more you see only the first and the last 5,000. \
When you have nothing more to try, run `connector session_end`."""
ADVICE = "Call the `bash` tool with a `command`. To stop, run `connector session_end`."
CUT = "Your reply was cut at its length limit, and nothing in it was run. Write less in one reply."


class Mini(ModelAgent):
    default_system = SYSTEM
    library_version = VERSION

    def __call__(self, trial: Trial) -> None:
        with Client(self._model, trial.account) as client:
            model = _Model(client, trial)
            # The trial keeps the limits. The texts go in as values, so that they are not read as templates.
            templates: dict[str, Any] = {"system_template": "{{ system }}", "instance_template": "{{ task }}"}
            agent = DefaultAgent(model, _Shell(trial), cost_limit=0, **templates)
            try:
                status = agent.run(trial.prompt, system=self._system)["exit_status"]
            except Unanswerable as refusal:
                trial.end(f"the model cannot go on: {refusal}")
                return
        if status == "RepeatedFormatError":
            replies = f"in {agent.config.max_consecutive_format_errors} replies in a row"
            problem = "was cut at its length limit" if model.was_cut else "made no valid tool call"
            trial.end(f"the model {problem} {replies}")


class _Unconfigured:
    config = None

    def get_template_vars(self, **_: Any) -> dict[str, Any]:
        return {}

    def serialize(self) -> dict[str, Any]:
        return {}


class _Model(_Unconfigured):
    def __init__(self, client: Client, trial: Trial) -> None:
        self._client, self._trial = client, trial
        self.was_cut = False
        """Of the latest reply."""

    def query(self, messages: list[dict[str, Any]], **_: Any) -> dict[str, Any]:
        reply = self._client.ask(Question(messages, tools=[BASH], continues=True))
        self.was_cut = reply.cut
        problem = _problem(reply)
        if problem:
            raise FormatError({"role": "user", "content": f"{problem} {ADVICE}\n\n{self._trial.budget_note()}"})
        actions = [{"command": _command(call), "call": call} for call in reply.calls]
        return {"role": "assistant", "content": reply.message.text, "turn": reply.turn, "extra": {"actions": actions}}

    def format_message(self, **message: Any) -> dict[str, Any]:
        return message

    def format_observation_messages(
        self, message: dict[str, Any], outputs: list[dict[str, Any]], template_vars: object = None
    ) -> list[dict[str, Any]]:
        results = [
            {"role": "tool", "call": action["call"], "content": OBSERVATION.render(output=output)}
            for action, output in zip(message["extra"]["actions"], outputs, strict=True)
        ]
        # Not in a message of the user's, after which providers drop the model's earlier reasoning.
        results[-1]["content"] += f"\n\n{self._trial.budget_note()}"
        return results


class _Shell(_Unconfigured):
    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def execute(self, action: dict[str, Any], cwd: str = "") -> dict[str, Any]:
        done = self._trial.run(action["command"])
        if done.output.strip() == HABITUAL_END:
            raise Submitted({"role": "exit", "content": "", "extra": {"exit_status": "Submitted"}})
        return {"output": done.output, "returncode": done.exit_code, "exception_info": ""}


def _command(call: Call) -> str | None:
    command = (call.parsed() or {}).get("command")
    return valid_text(command) if isinstance(command, str) else None


def _problem(reply: Reply) -> str | None:
    """Why a reply cannot be run, in words for the model."""
    if reply.cut:
        return CUT
    if not reply.calls:
        return "Your reply holds no tool call."
    for call in reply.calls:
        if call.name != "bash":
            return f"There is no tool `{call.name:.60}`."
        if _command(call) is None:
            return "The arguments of your call are not a JSON object with a text as its `command`."
    return None
