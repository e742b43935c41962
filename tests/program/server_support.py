"""A running `penstock serve`, and calls to it."""

import http.client
import json
import re
import signal
import subprocess
import urllib.parse
from dataclasses import dataclass

W = "/api/workspaces/default"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


class Client:
    """Calls with one credential. A path that does not start with /api is in the default workspace."""

    def __init__(self, server, headers):
        self.server = server
        self.headers = headers

    def send(self, method, path, body=None, query=None, headers=None):
        """A body of bytes goes as it is, and any other as JSON."""
        target = path if path.startswith("/api") else W + path
        if query:
            values = {key: json.dumps(value) if isinstance(value, bool) else value for key, value in query.items()}
            target += "?" + urllib.parse.urlencode(values)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return self.server.request(method, target, data, self.headers | (headers or {}))

    def call(self, method, path, body=None, /, *, status=None, **query):
        """Returns the JSON answer. The status must be the given one, or else one of success."""
        reply = self.send(method, path, body, query)
        is_right = reply.status == status if status else 200 <= reply.status < 300
        assert is_right, f"{method} {path}: {reply.status} {reply.body[:2000]}"
        return reply.json

    def get(self, path, /, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, /, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None, /, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body=None, /, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, /, **options):
        return self.call("DELETE", path, **options)

    def draft(self, text, name="flow"):
        """Makes a draft and returns its id."""
        return self.post("/drafts", {"name": name, "text": text})["id"]


class Server(Client):
    """The server, and a client that is logged in as its owner. `replies` keeps all that any client was told."""

    def __init__(self, penstock, *args):
        super().__init__(self, {})
        self.penstock = penstock
        self.args = args
        self.data = penstock.folder / "data"
        self.files = self.data / "workspaces/default/files"
        self.log_path = penstock.folder / "server.log"
        self.replies = []
        self.connect = lambda: http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = self.penstock.start(
                "serve", "--data", self.data, "--port", "0", *self.args, stdout=subprocess.PIPE, stderr=log
            )
        greeting = self.process.stdout.readline().decode()
        assert "Penstock is at" in greeting, self.log
        self.url, port = re.search(r"(https?://\S+:(\d+)),", greeting).groups()
        self.port = int(port)
        if not self.headers:
            self.headers = self.log_in(code=self.process.stdout.readline().decode().split("#code=")[1].strip()).headers
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=120)
        assert self.process.returncode == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        self.stop()
        self.start()

    def finish(self):
        """Also fails if a sanitizer has found fault with a worker."""
        if self.process.returncode is None:
            self.stop()
        assert not re.search("Sanitizer|runtime error:", self.log), self.log

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def request(self, method, target, data=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, target, data, headers or {})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        self.replies.append(reply)
        return reply

    @property
    def anonymous(self):
        return Client(self, {})

    def bearer(self, secret):
        return Client(self, {"Authorization": f"Bearer {secret}"})

    def log_in(self, **body):
        reply = self.anonymous.send("POST", "/api/login", body)
        assert reply.status == 200, reply.body
        return Client(self, {"Cookie": reply.headers["Set-Cookie"].split(";")[0]})

    def member(self, role, name=None, workspace="default"):
        """A new user who has this role, logged in."""
        name = name or role
        link = self.post("/api/users", {"name": name})["link"]
        self.put(f"/api/workspaces/{workspace}/members/{name}", {"role": role})
        return self.log_in(code=link.split("#code=")[1])

    def write(self, name, content):
        """Writes into the default workspace's files, as `penstock.write` does."""
        return self.penstock.write(self.files / name, content)
