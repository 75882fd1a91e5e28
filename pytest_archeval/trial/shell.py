"""The connector as a shell command: the host's end of `connector TOOL` and `connector mcp`."""

import io

from ..guest.connector import ADDRESS, MCP_ADDRESS
from ..sandbox.client import Sandbox
from ..sandbox.ports import Connection, serve
from ..schema.errors import Refused, TrialOver
from .connector import TOOLS, Connector, render, usage

MAX_REQUEST = 16 * 1024
HELP = "\n".join(f"- `connector {usage(tool)}`: {getattr(Connector, tool).__doc__}" for tool in TOOLS)


def serve_shell(sandbox: Sandbox, connector: Connector) -> None:
    def handle(connection: Connection) -> None:
        request = io.BufferedReader(connection)
        tool, *arguments = request.read(MAX_REQUEST).decode(errors="replace").split("\0")
        try:
            asks_for_help = tool in ("", "-h", "--help", "help")
            status, text = 0, HELP if asks_for_help else render(connector.call(tool.replace("-", "_"), *arguments))
        except (Refused, TrialOver) as refusal:
            status, text = 1, str(refusal)
        connection.write(bytes([status]) + text.removesuffix("\n").encode(errors="replace") + b"\n")

    def handle_mcp(connection: Connection) -> None:
        from .mcp import serve_client

        serve_client(connector, connection)

    serve(sandbox, ADDRESS, handle)
    serve(sandbox, MCP_ADDRESS, handle_mcp)
