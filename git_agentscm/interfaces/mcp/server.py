"""Answering a client over standard input and output."""

import functools
import gc
import sys
from pathlib import Path

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from git_agentscm import __version__
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces.mcp import listing
from git_agentscm.interfaces.mcp.requests import Lines
from git_agentscm.interfaces.mcp.tools import INSTRUCTIONS, TOOLS
from git_agentscm.interfaces.protocol.catalog import MAX_BYTES


def serve(*, read_only: bool, requests: bool) -> None:
    try:
        with Repository(Path.cwd()) as repo:
            root, every = repo.cwd, listing.described(repo)
    except Error:
        root, every = Path.cwd(), listing.described(None)
    offered = [
        (types.Tool.model_validate(described), tool)
        for described, tool in zip(every, TOOLS, strict=True)
        if described["annotations"]["readOnlyHint"] or not read_only
        if requests or not tool.on_forge
    ]
    tools = {described.name: tool for described, tool in offered}
    listed = types.ListToolsResult(tools=[described for described, _ in offered])

    @functools.cache
    def prepare() -> None:
        from git_agentscm.interfaces.protocol import registry

        registry.prepare(tool.declared for tool in tools.values())

    async def list_tools(_: object, params: object) -> types.ListToolsResult:
        return listed

    async def call_tool(
        request: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if not (tool := tools.get(params.name)):
            raise MCPError(
                types.INVALID_PARAMS, "there is no such tool" + (" under --read-only" if read_only else "")
            )
        from git_agentscm.interfaces.mcp import calls

        prepare()
        return await calls.answer(request, tool, params.arguments or {}, root)

    server = Server(
        "agentscm",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def main() -> None:
        def refuse(key: int | str | None) -> None:
            problem = f"the request is larger than the limit of {MAX_BYTES} bytes"
            error = types.ErrorData(code=types.INVALID_REQUEST, message=problem)
            reply = SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=key, error=error))
            anyio.from_thread.run(writing.send, reply)

        async with stdio_server(anyio.wrap_file(Lines(sys.stdin.buffer, refuse))) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    gc.freeze()
    gc.enable()
    anyio.run(main)
