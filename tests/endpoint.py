"""A loopback server that speaks just enough of both providers' APIs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint:
    """Serves `replies` in turn, and the last for ever: a text, or (status, body), or a function."""

    def __init__(self):
        self.replies = ["Hello."]
        self.requests = []
        self.headers = {"retry-after-ms": "1"}
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                endpoint.requests.append(request)
                status, body = endpoint._next(self.path)
                data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
                self.send_response(status)
                headers = {"content-type": "application/json", "content-length": len(data)}
                for name, value in (headers | endpoint.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def _next(self, path):
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply() if callable(reply) else reply
        if isinstance(reply, tuple):
            return reply
        return 200, (anthropic_body if path.endswith("messages") else openai_body)(reply)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def openai_body(text, cut_off=False):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": "length" if cut_off else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


def anthropic_body(text, cut_off=False):
    return {
        "content": [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if cut_off else "end_turn",
        "usage": {"input_tokens": 7, "output_tokens": 3},
    }
