"""The vendors' own command-line agents. The sandbox confines them, so their own sandboxes and questions are off."""

import json
import re
import shlex

from ..gateway.apis import Call
from ..gateway.apis.gemini import thinking_configuration
from ..gateway.model import Model
from ..gateway.providers import ANTHROPIC, GEMINI, OPENAI, Provider
from ..schema.errors import BadInput
from .npm import CPU, NPM_MOUNT
from .program import HOME, PROXY, Program
from .transcript import CommandLog, Transcript

CODEX, CLAUDE_CODE, GEMINI_CLI = "0.177.4", "2.1.358", "0.72.0"
_MCP = {"command": "/opt/archeval/bin/connector", "args": ["mcp"]}
_TIMEOUT_SECONDS = 86_400
"""A verdict may queue for long, and a model call may be retried by the proxy."""
_MEMORY_MB = 2048


def _parse(provider: Provider, text: str | None) -> tuple[Model, str]:
    """The model with its effort, which is the program's to set, and the rest of the text, which is the proxy's."""
    spelt = provider.model(text)
    model = Model.parse(spelt, ("effort", "header", "body"))
    model.check_abilities()
    return model, re.sub(r",\s*effort=[^,]*", "", spelt)


def codex(text: str | None) -> Program:
    """`text` is what follows the agent's colon, here and for the others."""
    model, proxied = _parse(OPENAI, text)
    effort = f'model_reasoning_effort = "{model.effort}"\n' if model.effort else ""
    configuration = f"""\
{effort}model_provider = "proxy"
web_search = "disabled"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.proxy]
name = "proxy"
base_url = "{PROXY}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = {1000 * _TIMEOUT_SECONDS}

[mcp_servers.connector]
command = "{_MCP["command"]}"
args = ["mcp"]
required = true
startup_timeout_sec = 300
tool_timeout_sec = {_TIMEOUT_SECONDS}
"""
    return Program(
        "codex exec --json --skip-git-repo-check --ephemeral --dangerously-bypass-approvals-and-sandbox"
        ' --model "$ARCHEVAL_MODEL" -',
        proxied,
        npm=[f"@openai/codex@{CODEX}"],
        # Codex makes its helper commands only in a home that is outside the temporary directory.
        env={"TMPDIR": f"{HOME}/tmp"},
        home={".codex/config.toml": configuration, "tmp/.keep": ""},
        memory_mb=_MEMORY_MB,
        version=CODEX,
        command_log=CommandLog(("exec_command", "write_stdin"), _read_codex_line),
        built_in=True,
        effort=model.effort or "default",
    )


def _read_codex_line(transcript: Transcript, line: object) -> None:
    """Newer models write scripts that run the commands, so their tool calls do not show them."""
    match line:
        case {"type": stage, "item": {"type": "command_execution", "id": str(id), "command": str(command)} as item}:
            if stage == "item.started":
                transcript.expect([Call(id, "shell", json.dumps({"command": "".join(shlex.split(command)[-1:])}))])
            elif stage == "item.completed":
                transcript.answer([(id, f"Exit code {item.get('exit_code')}\n{item.get('aggregated_output')}")])


def claude_code(text: str | None) -> Program:
    model, proxied = _parse(ANTHROPIC, text)
    if model.effort in ("none", "minimal"):
        raise BadInput(f"Claude Code has no effort `{model.effort}`: its lowest is `low`")
    effort = f" --effort {model.effort}" if model.effort else ""
    tools = "Bash,Read,Write,Edit,Glob,Grep"
    # The package's install script would link this file.
    binary = f"{NPM_MOUNT}/node_modules/@anthropic-ai/claude-code-linux-{CPU}/claude"
    helpers = (f"ANTHROPIC_DEFAULT_{size}_MODEL" for size in ("HAIKU", "SONNET", "OPUS"))
    timeouts = ("API_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS")
    return Program(
        f'{binary} -p --model "$ARCHEVAL_MODEL" --output-format stream-json --verbose --no-session-persistence'
        f" --permission-mode dontAsk --strict-mcp-config --mcp-config ~/mcp.json --tools {tools}{effort}",
        proxied,
        npm=[f"@anthropic-ai/claude-code@{CLAUDE_CODE}"],
        env={
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **dict.fromkeys(timeouts, str(1000 * _TIMEOUT_SECONDS)),
            "MCP_TIMEOUT": "300000",
            **dict.fromkeys(helpers, model.name),
        },
        home={
            "mcp.json": json.dumps({"mcpServers": {"connector": _MCP}}),
            ".claude/settings.json": json.dumps({"permissions": {"allow": [*tools.split(","), "mcp__connector"]}}),
        },
        memory_mb=_MEMORY_MB,
        version=CLAUDE_CODE,
        built_in=True,
        effort=model.effort or "default",
    )


def gemini_cli(text: str | None) -> Program:
    model, proxied = _parse(GEMINI, text)
    # Its helpers and sub-agents would call other models.
    scopes = ("core", "codebase_investigator", "cli_help", "generalist")
    overrides: list[object] = [
        {"match": {"overrideScope": scope}, "modelConfig": {"model": model.name}} for scope in scopes
    ]
    if model.effort:
        thinking = {"generateContentConfig": {"thinkingConfig": thinking_configuration(model)}}
        overrides.append({"match": {"model": model.name}, "modelConfig": thinking})
    settings = {
        "modelConfigs": {"customOverrides": overrides},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
        "mcpServers": {"connector": _MCP | {"timeout": 1000 * _TIMEOUT_SECONDS, "trust": True}},
    }
    return Program(
        'gemini --model "$ARCHEVAL_MODEL" --output-format stream-json --approval-mode yolo --skip-trust',
        proxied,
        npm=[f"@google/gemini-cli@{GEMINI_CLI}"],
        env={"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_API_HEADERS_TIMEOUT_MS": str(1000 * _TIMEOUT_SECONDS)},
        home={".gemini/settings.json": json.dumps(settings)},
        memory_mb=_MEMORY_MB,
        version=GEMINI_CLI,
        built_in=True,
        effort=model.effort or "default",
    )
