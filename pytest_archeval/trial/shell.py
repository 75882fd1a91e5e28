"""The connector as a shell command: the host's end of `connector TOOL` and `connector mcp`."""

import io

from ..guest.connector import ADDRESS, MCP_ADDRESS
from ..sandbox.client import Sandbox
from ..sandbox.ports import Connection, serve
from ..schema.errors import Refused, TrialOver
from .connector import Connector, describe, render

MAX_REQUEST = 16 * 1024


def serve_shell(sandbox: Sandbox, connector: Connector) -> None:
    def answer(tool: str, arguments: list[str]) -> str:
        if tool in ("", "help") or {"-h", "--help"} & {tool, *arguments}:
            return describe(connector.tools)
        return render(connector.call(tool.replace("-", "_"), *arguments))

    def handle(connection: Connection) -> None:
        request = io.BufferedReader(connection)
        tool, *arguments = request.read(MAX_REQUEST).decode(errors="replace").split("\0")
        try:
            status, text = 0, answer(tool, arguments)
        except (Refused, TrialOver) as refusal:
            status, text = 1, str(refusal)
        connection.write(bytes([status]) + text.removesuffix("\n").encode(errors="replace") + b"\n")

    def handle_mcp(connection: Connection) -> None:
        from .mcp import serve_client

        serve_client(connector, connection)

    serve(sandbox, ADDRESS, handle)
    serve(sandbox, MCP_ADDRESS, handle_mcp)
