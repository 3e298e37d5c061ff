"""A model on loopback that says what a test has written for it, in the APIs of Claude Code and of Codex."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


class Call(NamedTuple):
    """Of a tool. For Codex, a text as `given` is the input of a custom tool."""

    tool: str
    given: dict | str
    namespace: str | None = None


class Search(NamedTuple):
    """Codex shows a model only the MCP tools that it has searched for."""

    query: str


class ScriptedModel(ThreadingHTTPServer):
    """`script` is a generator. It yields a Call, a Search or a reply, and is sent what the client says
    next, as text.
    """

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.answers, self.failure = f"http://127.0.0.1:{self.server_port}", 0, None
        self._script, self._lock = script, threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        if not request.get("tools"):  # Such as a request for the session's title.
            return "ok"
        with self._lock:
            self.answers += 1
            said = json.dumps(request.get("messages") or request["input"])
            try:
                return self._script.send(said if self.answers > 1 else None)
            except StopIteration:
                return "There is nothing left to do."
            except Exception as error:
                self.failure = error
                return "The test has failed."


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step, number = self.server.answer(request), self.server.answers
        events = _message(step, number, request) if "/messages" in self.path else _response(step, number)
        rows = (f"event: {kind}\ndata: {json.dumps(data | {'type': kind})}\n\n" for kind, data in events)
        body = "".join(rows).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _message(step, number, request):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.given)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    head = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
    }
    return [
        ("message_start", {"message": head | {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        ("message_stop", {}),
    ]


def _response(step, number):
    if isinstance(step, Search):
        item = {"type": "tool_search_call", "call_id": f"call_{number}", "execution": "client"}
        item["arguments"] = {"query": step.query}
    elif not isinstance(step, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.given, str):
        item = {"type": "custom_tool_call", "input": step.given}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.given), "namespace": step.namespace}
    if isinstance(step, Call):
        item |= {"name": step.tool, "call_id": f"call_{number}"}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        ("response.created", {"response": {"id": f"resp_{number}"}}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {"id": f"resp_{number}", "usage": usage}}),
    ]
