"""Talking to us as a coding agent does: through a hook, or over MCP."""

import json
import os

import anyio
import jsonschema
from mcp import Client, StdioServerParameters


def send(repo, agent, given):
    text = given if isinstance(given, bytes) else json.dumps(given).encode()
    outcome = repo.run("hook", "agent", *agent.split(), stdin=text)
    assert outcome.status == 0
    return json.loads(outcome.out)


def session(repo, talk, *words, command=("git", "agentscm", "mcp"), **options):
    async def main():
        server = StdioServerParameters(
            command=command[0], args=[*command[1:], *words], cwd=repo.path, env=dict(os.environ)
        )
        async with Client(server, **options) as client:
            await talk(client)

    anyio.run(main)


def caller(client, said):
    """The client checks each success against the tool's output schema. Others check a failure too."""

    async def call(tool, /, **arguments):
        result = await client.call_tool(f"agentscm_{tool}", arguments)
        said[tool] = said.get(tool, "") + result.content[0].text
        assert json.loads(result.content[1].text.partition("\n")[2]) == result.structured_content
        assert result.is_error == ("error" in result.structured_content)
        if result.is_error:
            (listed,) = (e for e in (await client.list_tools()).tools if e.name == f"agentscm_{tool}")
            jsonschema.validate(result.structured_content, listed.output_schema)
        return result.structured_content.get("error", result.structured_content)

    return call


def fire(repo, event, session="one", **fields):
    """One of Claude Code's events, in this process. Returns what the agent is told."""
    message = {"hook_event_name": event, "session_id": session, "cwd": str(repo.path), **fields}
    outcome = repo.run("hook", "agent", "claude", stdin=json.dumps(message).encode())
    assert outcome.err == ""
    reply = json.loads(outcome.out)
    specific = reply.get("hookSpecificOutput", {})
    return (
        reply.get("reason")
        or specific.get("additionalContext")
        or specific.get("permissionDecisionReason", "")
    )


def write(repo, file, text, session="one", **fields):
    """Returns the refusal, if there is one."""
    given = {"file_path": str(repo.path / file)}
    if not (refusal := fire(repo, "PreToolUse", session, tool_name="Write", tool_input=given, **fields)):
        repo.write(file, text)
    return refusal


def shell(repo, command, session="one", **fields):
    fire(repo, "PreToolUse", session, tool_name="Bash", tool_input={"command": command}, **fields)
    assert repo.process("sh", "-c", command).status == 0
    return fire(repo, "PostToolUse", session, tool_name="Bash", tool_input={"command": command}, **fields)
