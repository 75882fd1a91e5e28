"""The vendors' own command-line agents. The sandbox confines them, so their own sandboxes and questions are off."""

import json
import shlex

from ..gateway.apis import Call
from ..gateway.providers import ANTHROPIC, GEMINI, OPENAI
from ..sandbox.environments import MACHINE
from .npm import NPM_MOUNT
from .program import HOME, PROXY, Program
from .transcript import CommandLog, Transcript

CODEX, CLAUDE_CODE, GEMINI_CLI = "0.177.4", "2.1.358", "0.72.0"
_MCP = {"command": "/opt/archeval/bin/connector", "args": ["mcp"]}
_PATIENCE = 86_400
"""Seconds. A verdict may queue for long, and a model call may be retried by the proxy."""
_MEMORY_MB = 2048


def codex(name: str | None) -> Program:
    model = OPENAI.model(name)
    configuration = f"""\
model_provider = "proxy"
web_search = "disabled"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.proxy]
name = "proxy"
base_url = "{PROXY}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = {1000 * _PATIENCE}

[mcp_servers.connector]
command = "{_MCP["command"]}"
args = ["mcp"]
required = true
startup_timeout_sec = 300
tool_timeout_sec = {_PATIENCE}
"""
    return Program(
        "codex exec --json --skip-git-repo-check --ephemeral --dangerously-bypass-approvals-and-sandbox"
        ' --model "$ARCHEVAL_MODEL" -',
        model,
        npm=[f"@openai/codex@{CODEX}"],
        # Codex makes its helper commands only in a home that is outside the temporary directory.
        env={"TMPDIR": f"{HOME}/tmp"},
        home={".codex/config.toml": configuration, "tmp/.keep": ""},
        memory_mb=_MEMORY_MB,
        version=CODEX,
        command_log=CommandLog(("exec_command", "write_stdin"), _tell_codex_commands),
        built_in=True,
    )


def _tell_codex_commands(transcript: Transcript, line: object) -> None:
    """Newer models write scripts that run the commands, so their tool calls do not show them."""
    match line:
        case {"type": stage, "item": {"type": "command_execution", "id": str(id), "command": str(command)} as item}:
            if stage == "item.started":
                transcript.expect([Call(id, "shell", json.dumps({"command": "".join(shlex.split(command)[-1:])}))])
            elif stage == "item.completed":
                transcript.answer([(id, f"Exit code {item.get('exit_code')}\n{item.get('aggregated_output')}")])


def claude_code(name: str | None) -> Program:
    model = ANTHROPIC.model(name)
    tools = "Bash,Read,Write,Edit,Glob,Grep"
    # The package's install script would link this file.
    binary = (
        f"{NPM_MOUNT}/node_modules/@anthropic-ai/claude-code-linux-{'x64' if MACHINE == 'x86_64' else 'arm64'}/claude"
    )
    helpers = (f"ANTHROPIC_DEFAULT_{size}_MODEL" for size in ("HAIKU", "SONNET", "OPUS"))
    return Program(
        f'{binary} -p --model "$ARCHEVAL_MODEL" --output-format stream-json --verbose --no-session-persistence'
        f" --permission-mode dontAsk --strict-mcp-config --mcp-config ~/mcp.json --tools {tools}",
        model,
        npm=[f"@anthropic-ai/claude-code@{CLAUDE_CODE}"],
        env={
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "API_TIMEOUT_MS": str(1000 * _PATIENCE),
            "MCP_TIMEOUT": "300000",
            **dict.fromkeys(helpers, model.partition("/")[2]),
        },
        home={
            "mcp.json": json.dumps({"mcpServers": {"connector": _MCP}}),
            ".claude/settings.json": json.dumps({"permissions": {"allow": [*tools.split(","), "mcp__connector"]}}),
        },
        memory_mb=_MEMORY_MB,
        version=CLAUDE_CODE,
        built_in=True,
    )


def gemini_cli(name: str | None) -> Program:
    model = GEMINI.model(name)
    chosen = {"model": model.partition("/")[2]}
    # Its helpers and sub-agents would call other models.
    scopes = ("core", "codebase_investigator", "cli_help", "generalist")
    settings = {
        "modelConfigs": {"customOverrides": [{"match": {"overrideScope": s}, "modelConfig": chosen} for s in scopes]},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "tools": {"exclude": ["google_web_search", "web_fetch"]},
        "mcpServers": {"connector": _MCP | {"timeout": 1000 * _PATIENCE, "trust": True}},
    }
    return Program(
        'gemini --model "$ARCHEVAL_MODEL" --output-format stream-json --approval-mode yolo --skip-trust',
        model,
        npm=[f"@google/gemini-cli@{GEMINI_CLI}"],
        env={"GEMINI_CLI_NO_RELAUNCH": "true"},
        home={".gemini/settings.json": json.dumps(settings)},
        memory_mb=_MEMORY_MB,
        version=GEMINI_CLI,
        built_in=True,
    )
