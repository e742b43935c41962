"""A schema registry for tests. It serves Confluent's API at its root and Cloudera's below /api/v1."""

import io
import json
import re
import struct
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import fastavro

CLOUDERA = "/api/v1/schemaregistry"


def datum(schema, record):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, fastavro.parse_schema(schema), record)
    return out.getvalue()


@dataclass
class Version:
    """Its three numbers all differ, so that a client which confuses them fails."""

    subject: str
    text: str
    id: int
    metadata_id: int
    number: int
    references: list = field(default_factory=list)  # Versions whose types it uses.

    @property
    def schema(self):
        return json.loads(self.text)

    @property
    def guid(self):
        return uuid.uuid5(uuid.NAMESPACE_OID, self.text)

    def content(self):
        used = [{"name": each.subject, "subject": each.subject, "version": each.number} for each in self.references]
        return {"schema": self.text} | ({"references": used} if used else {})

    def prefix(self, framing="confluent"):
        return {
            "confluent": struct.pack(">bi", 0, self.id),
            "guid": b"\1" + self.guid.bytes,
            "cloudera_1": struct.pack(">bqi", 1, self.metadata_id, self.number),
            "cloudera_2": struct.pack(">bq", 2, self.id),
            "cloudera_3": struct.pack(">bi", 3, self.id),
            "bare": b"",
        }[framing]

    def encode(self, record, framing="confluent"):
        return self.prefix(framing) + datum(self.schema, record)


class Registry:
    """A context that serves on 127.0.0.1, over TLS if it is given a server's ssl.SSLContext."""

    def __init__(self, tls=None):
        self.versions = []
        self.subjects = {}  # The metadata id of each.
        self.requests = []  # The method and path of each.
        self.authorization = None  # If set, what that header must be.
        self.answer = None  # If set, the status and body for every request.
        self.frozen = False  # If set, new versions are refused as incompatible.
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.registry = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        self.cloudera_url = self.url + "/api/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def register(self, subject, schema):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        with self._lock:
            if known := self._lookup(subject, text):
                return known
            metadata_id = self.subjects.setdefault(subject, 500 + len(self.subjects))
            self.versions.append(
                Version(subject, text, 100 + len(self.versions), metadata_id, len(self.of(subject)) + 1)
            )
            return self.versions[-1]

    def of(self, subject):
        return [version for version in self.versions if version.subject == subject]

    def decode(self, value, framing="confluent"):
        (version,) = (version for version in self.versions if value.startswith(version.prefix(framing)))
        rest = io.BytesIO(value[len(version.prefix(framing)) :])
        record = fastavro.schemaless_reader(rest, version.schema)
        assert not rest.read()
        return record

    def _lookup(self, subject, text):
        return next((version for version in self.of(subject) if version.schema == json.loads(text)), None)

    def _numbered(self, subject, number):
        found = [version for version in self.of(unquote(subject)) if number in ("latest", str(version.number))]
        return found[-1] if found else None

    def _by_id(self, text):
        return next((version for version in self.versions if text in (str(version.id), str(version.guid))), None)

    def _add(self, subject, text):
        return self._lookup(subject, text) if self.frozen else self.register(subject, text)

    def serve(self, method, path, authorization, body):
        with self._lock:
            self.requests.append((method, path))
            if self.answer:
                return self.answer
            if self.authorization and authorization != self.authorization:
                return 401, {"error_code": 401, "message": "Unauthorized"}
            api = self._cloudera if path.startswith(CLOUDERA) else self._confluent
            unknown_path = 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
            return api(f"{method} {path.removeprefix(CLOUDERA)}", body) or unknown_path

    def _confluent(self, request, body):
        def described(version, missing):
            if not version:
                return 404, {"error_code": missing, "message": "Not found"}
            return 200, {"subject": version.subject, "id": version.id, "version": version.number} | version.content()

        if request == "GET /subjects":
            return 200, list(self.subjects)
        if match := re.fullmatch("GET /schemas/(?:ids|guids)/([^/]+)", request):
            version = self._by_id(match[1])
            return (200, version.content()) if version else described(None, 40403)
        if match := re.fullmatch("GET /subjects/([^/]+)/versions/([^/]+)", request):
            return described(self._numbered(*match.groups()), 40401)
        if match := re.fullmatch("POST /subjects/([^/]+)", request):
            return described(self._lookup(unquote(match[1]), body["schema"]), 40403)
        if match := re.fullmatch("POST /subjects/([^/]+)/versions", request):
            version = self._add(unquote(match[1]), body["schema"])
            return (200, {"id": version.id}) if version else (409, {"error_code": 409, "message": "Incompatible"})
        return None

    def _cloudera(self, request, body):
        missing = 404, {"responseCode": 1101, "responseMessage": "Entity not found"}

        def described(version):
            if not version:
                return missing
            numbers = {"id": version.id, "schemaMetadataId": version.metadata_id, "version": version.number}
            return 200, numbers | {"name": version.subject, "schemaText": version.text}

        def metadata(matches):
            found = [
                {"id": id, "schemaMetadata": {"name": name}} for name, id in self.subjects.items() if matches(name, id)
            ]
            return (200, found[0]) if found else missing

        if request == "GET /schemas":
            return 200, {"entities": [{"schemaMetadata": {"name": name}} for name in self.subjects]}
        if match := re.fullmatch("GET /schemas/versionsById/([^/]+)", request):
            return described(self._by_id(match[1]))
        if match := re.fullmatch("GET /schemas/([^/]+)/versions/([^/]+)", request):
            return described(self._numbered(*match.groups()))
        if match := re.fullmatch("GET /schemas/([^/]+)", request):
            return metadata(lambda name, _: name == unquote(match[1]))
        if match := re.fullmatch("GET /schemasById/([^/]+)", request):
            return metadata(lambda _, id: str(id) == match[1])
        if request == "POST /schemas":
            return 201, self.subjects.setdefault(body["name"], 500 + len(self.subjects))
        if match := re.fullmatch("POST /schemas/([^/]+)/versions", request):
            if unquote(match[1]) not in self.subjects:
                return missing
            version = self._add(unquote(match[1]), body["schemaText"])
            return (
                (201, version.number) if version else (400, {"responseCode": 40001, "responseMessage": "Incompatible"})
            )
        return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.registry.serve(
            self.command, self.path, self.headers.get("Authorization"), json.loads(sent) if sent else None
        )
        content = json.dumps(answer).encode()
        self.send_response(status)
        if status // 100 == 3:
            self.send_header("Location", answer)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
