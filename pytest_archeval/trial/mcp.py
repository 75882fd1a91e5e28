"""The connector over MCP: the host's end of `connector mcp`."""

import io
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import TypeAdapter

from ..sandbox.ports import Connection
from ..schema.errors import Refused, TrialOver
from .connector import Connector, render

MAX_MESSAGE = 1 << 20


def make_server(connector: Connector) -> Server[Any]:
    methods = {name: getattr(connector, name) for name in connector.tools}
    tools = [
        types.Tool(name=name, description=method.__doc__, input_schema=TypeAdapter(method).json_schema())
        for name, method in methods.items()
    ]

    async def list_tools(context: object, request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        call = partial(connector.call, request.name, **request.arguments or {})
        try:
            text, refused = render(await anyio.to_thread.run_sync(call, abandon_on_cancel=True)), False
        except (Refused, TrialOver) as refusal:
            text, refused = str(refusal), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=refused)

    return Server("connector", on_list_tools=list_tools, on_call_tool=call_tool)


def serve_client(connector: Connector, connection: Connection) -> None:
    async def serve() -> None:
        server = make_server(connector)
        async with stdio_server(anyio.wrap_file(lines), anyio.wrap_file(lines)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    lines: Any = _Lines(connection)
    try:
        anyio.run(serve)
    except* OSError:
        pass


class _Lines:
    """A connection as the text file that the SDK expects, with a limit on the length of a line."""

    def __init__(self, connection: Connection) -> None:
        self._reader, self._connection = io.BufferedReader(connection), connection

    def readline(self) -> str:
        return self._reader.readline(MAX_MESSAGE).decode(errors="replace")

    def write(self, text: str) -> int:
        return self._connection.write(text.encode(errors="replace"))

    def flush(self) -> None:
        pass
