"""Certificates, users and keys for the broker's guarded listeners, and the servers that those depend on."""

import base64
import contextlib
import http.server
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from live_support import free_port, wait_until

from scripts.kafka_broker import QUICK_START

USER, PASSWORD = "ingest", "correct-horse"
OLD_USER = "archive"  # Has a password only for SCRAM-SHA-256.
CONNECTION_STRING = "Endpoint=sb://127.0.0.1/;SharedAccessKeyName=send;SharedAccessKey=c2VjcmV0a2V5=;EntityPath=hub"
REALM = "EXAMPLE.TEST"

LISTENERS = {
    "SCRAM": "SASL_SSL",
    "PLAIN": "SASL_SSL",
    "OAUTH": "SASL_SSL",
    "MUTUAL": "SSL",
    "CLEAR_SCRAM": "SASL_PLAINTEXT",
    "CLEAR_PLAIN": "SASL_PLAINTEXT",
    "KERBEROS": "SASL_PLAINTEXT",
}


class Credentials:
    def __init__(self, folder):
        self.folder = folder
        self.ca_file, self.keytab = str(folder / "ca.crt"), str(folder / "user.keytab")
        self._kdc_port = free_port()
        self.kerberos_env = {"KRB5_CONFIG": str(folder / "krb5.conf"), "KRB5_KDC_PROFILE": str(folder / "krb5.conf")}
        self._make_certificates()
        self._make_realm()

    def _run(self, line):
        path = f"{os.environ['CONDA_PREFIX']}/sbin:{os.environ['PATH']}"
        env = os.environ | self.kerberos_env | {"PATH": path}
        subprocess.run(line.split(), cwd=self.folder, env=env, check=True, capture_output=True)

    def _make_certificates(self):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2"
        signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1"
        for name, options in [
            ("ca", "-noenc"),
            ("broker", f"-noenc {signed}"),
            ("client", f"-passout pass:k3y! {signed}"),
        ]:
            self._run(f"{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {options}")
        parts = [(self.folder / name).read_text() for name in ("broker.key", "broker.crt")]
        (self.folder / "broker.pem").write_text("".join(parts))

    def _make_realm(self):
        kdc = f"127.0.0.1:{self._kdc_port}"
        Path(self.kerberos_env["KRB5_CONFIG"]).write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\ndns_lookup_kdc = false\ndns_lookup_realm = false\n"
            'dns_canonicalize_hostname = false\nqualify_shortname = ""\nrdns = false\n'
            f"[kdcdefaults]\nkdc_listen = {kdc}\nkdc_tcp_listen = {kdc}\n"
            f"[realms]\n{REALM} = {{\nkdc = {kdc}\ndatabase_name = {self.folder}/principals\n"
            f"key_stash_file = {self.folder}/stash\n}}\n[logging]\ndefault = STDERR\n"
        )
        self._run("kdb5_util create -s -P master")
        for principal, keytab in [("kafka/127.0.0.1", "broker.keytab"), (USER, "user.keytab")]:
            self._run(f"kadmin.local -p admin addprinc -randkey {principal}")
            self._run(f"kadmin.local -p admin ktadd -k {keytab} {principal}")

    def java_options(self):
        return [*QUICK_START, f"-Djava.security.krb5.conf={self.kerberos_env['KRB5_CONFIG']}"]

    def broker_settings(self):
        modules = "org.apache.kafka.common.security"
        scram = f"{modules}.scram.ScramLoginModule required;"
        scrams = {"SCRAM-SHA-256": scram, "SCRAM-SHA-512": scram}
        users = f'user_{USER}="{PASSWORD}" user_$ConnectionString="{CONNECTION_STRING}"'
        plain = {"PLAIN": f"{modules}.plain.PlainLoginModule required {users};"}
        oauth = f'{modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        kerberos = (
            "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true isInitiator=false "
            f'keyTab="{self.folder}/broker.keytab" principal="kafka/127.0.0.1@{REALM}";'
        )
        settings = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.kerberos.service.name": "kafka",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        for listener, logins in {
            "scram": scrams,
            "clear_scram": scrams,
            "plain": plain,
            "clear_plain": plain,
            "oauth": {"OAUTHBEARER": oauth},
            "kerberos": {"GSSAPI": kerberos},
        }.items():
            settings[f"listener.name.{listener}.sasl.enabled.mechanisms"] = ",".join(logins)
            for mechanism, login in logins.items():
                settings[f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"] = login
        return settings

    @staticmethod
    def add_users(broker):
        for user, mechanism in [(USER, ScramMechanism.SCRAM_SHA_512), (OLD_USER, ScramMechanism.SCRAM_SHA_256)]:
            change = UserScramCredentialUpsertion(user, ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
            broker.admin.alter_user_scram_credentials([change])[user].result(60)

    @contextlib.contextmanager
    def kdc(self):
        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._kdc_port)) == 0

        program = f"{os.environ['CONDA_PREFIX']}/sbin/krb5kdc"
        with subprocess.Popen([program, "-n"], env=os.environ | self.kerberos_env) as process:
            try:
                wait_until(listens)
                yield
            finally:
                process.kill()


class TokenHandler(http.server.BaseHTTPRequestHandler):
    """Grants unsigned tokens, which the broker takes, to the one client that it knows."""

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        claims = {"sub": USER, "iat": int(time.time()) - 5, "exp": int(time.time()) + 3600}
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in ({"alg": "none"}, claims)]
        granted = known and "grant_type=client_credentials" in form and "scope=events" in form
        body = json.dumps({"access_token": b".".join(parts).decode() + "."} if granted else {"error": "invalid_client"})
        self.send_response(200 if granted else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def token_server():
    """Yields its URL."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), TokenHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/token"
        finally:
            server.shutdown()
