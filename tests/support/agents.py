"""Talking to us as a coding agent does: through a hook, or over MCP."""

import json
import os

import anyio
from mcp import Client, StdioServerParameters


def send(repo, agent, given, **options):
    text = given if isinstance(given, bytes) else json.dumps(given).encode()
    outcome = repo.process("git", "agentscm", "hook", "agent", *agent.split(), stdin=text, **options)
    assert outcome.status == 0
    return json.loads(outcome.out)


def session(repo, talk, *words, command=("git", "agentscm", "mcp")):
    async def main():
        server = StdioServerParameters(
            command=command[0], args=[*command[1:], *words], cwd=repo.path, env=dict(os.environ)
        )
        async with Client(server) as client:
            await talk(client)

    anyio.run(main)


def caller(client, said):
    """The client checks each result against the tool's output schema."""

    async def call(tool, /, **arguments):
        result = await client.call_tool(f"agentscm_{tool}", arguments)
        said[tool] = said.get(tool, "") + "".join(each.text for each in result.content)
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content.get("error", result.structured_content)

    return call
