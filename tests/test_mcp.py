"""The connector over MCP."""

import json


def test_the_sdks_client_uses_the_connector_from_the_host(project):
    run = project.play("""
        import asyncio
        from mcp import Client

        async def talk():
            async with Client(trial.mcp_server()) as client:
                tools = {tool.name: tool for tool in (await client.list_tools()).tools}
                assert tools["read_simulator_file"].input_schema["required"] == ["path"]
                assert "return the verdict" in tools["submit_and_wait"].description
                verdict = await client.call_tool("submit_and_wait")
                assert json.loads(verdict.content[0].text)["score"] == 0.5
                assert (await client.call_tool("check_submission", {"id": 1})).content == verdict.content
                for arguments in ({"id": 2}, {}, {"id": 1, "tool": "submit"}):
                    assert (await client.call_tool("check_submission", arguments)).is_error

        asyncio.run(talk())
    """)
    assert [call["refused"] for call in run.events("tool")] == [False, False, True, True, True]


def test_connector_mcp_serves_standard_input_and_outlives_a_bad_line(project):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "browse_simulator"}},
    ]
    lines = "not json\n" + "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
    talk = (
        """(cat lines; until grep -qs '"id":2' replies; do sleep 0.05; done) | connector mcp > replies; cat replies"""
    )
    run = project.play(f"trial.write('lines', {lines!r}); trial.run({talk!r}, 60)", "L3")
    (command,) = run.events("command")
    result = json.loads(command["output"].splitlines()[-1])["result"]
    assert command["exit_code"] == 0
    assert result["isError"] and "cannot be read in this setting" in result["content"][0]["text"]
