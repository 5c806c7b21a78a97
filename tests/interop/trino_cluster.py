"""A real Trino on loopback: a coordinator and a separate worker, over Iceberg.

Plain HTTP takes anyone's word for who they are. HTTPS asks for a password, a JWT or a certificate.
"""

import base64
import hashlib
import hmac
import json
import os
import secrets
import subprocess
import time
import urllib.request
from contextlib import ExitStack

from environments import installed
from ports import reserved_port

PASSWORD = "correct horse"
# For a short life, most of which is the start.
QUICK = [
    "-Xms1G",
    "-XX:MetaspaceSize=400M",
    "-XX:+UseSerialGC",
    "-XX:+UseTransparentHugePages",
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=200M",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Dguice_include_stack_traces=OFF",
    "-Dguice_bytecode_gen_option=DISABLED",
]
JVM = [
    *QUICK,
    "-Xmx1G",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=America/Los_Angeles",  # So that a session that names no zone goes wrong.
]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_properties(path, properties):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def self_signed(folder, name):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        + ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        + ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"],
        check=True,
        capture_output=True,
    )


def get(port, path):
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", None, {"X-Trino-User": "me"})
    with DIRECT.open(request, timeout=120) as reply:
        return json.load(reply)


def query(port, sql):
    """The rows, as tuples, through a client that shares nothing with mbplan's."""
    headers = {"X-Trino-User": "tester", "X-Trino-Catalog": "ice", "X-Trino-Time-Zone": "UTC"}
    url, body, rows = f"http://127.0.0.1:{port}/v1/statement", sql.encode(), []
    while url:
        with DIRECT.open(urllib.request.Request(url, body, headers), timeout=120) as reply:
            page = json.load(reply)
        if "error" in page:
            raise RuntimeError(f"{page['error']['message']} in: {sql}")
        rows += map(tuple, page.get("data", []))
        url, body = page.get("nextUri"), None
    return rows


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.java = installed("trino") / "bin/java"
        self.server = installed("trino") / "opt/trino-server"
        self.reservations = ExitStack()
        self.port, self.tls_port, self.worker_port = (
            self.reservations.enter_context(reserved_port()) for _ in range(3)
        )
        self.secret = secrets.token_hex(32)
        self.nodes = {}

    def start(self):
        (self.folder / "tables").mkdir()
        (self.folder / "plugin").mkdir()
        for plugin in ("iceberg", "password-authenticators"):
            (self.folder / "plugin" / plugin).symlink_to(self.server / "plugin" / plugin)
        coordinator = {
            "node-scheduler.include-coordinator": "false",
            "web-ui.enabled": "false",
            "query.max-history": 2000,
        }
        self.launch("coordinator", self.port, coordinator | self.sign_in_methods())
        self.start_worker()

    def start_worker(self):
        self.launch("worker", self.worker_port, {"coordinator": "false"})

    def sign_in_methods(self):
        folder = self.folder
        self_signed(folder, "server")
        self_signed(folder, "carol")
        pair = [(folder / f"server.{part}").read_text() for part in ("key", "crt")]
        (folder / "server.pem").write_text("".join(pair))
        (folder / "jwt.key").write_bytes(base64.b64encode(self.secret.encode()))
        digest = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"saltsalt", 1000)
        (folder / "passwords").write_text(f"alice:1000:{b'saltsalt'.hex()}:{digest.hex()}\n")
        write_properties(
            folder / "coordinator/etc/password-authenticator.properties",
            {"password-authenticator.name": "file", "file.password-file": folder / "passwords"},
        )
        return {
            "http-server.https.enabled": "true",
            "http-server.https.port": self.tls_port,
            "http-server.https.keystore.path": folder / "server.pem",
            "http-server.https.truststore.path": folder / "carol.crt",
            "http-server.authentication.type": "CERTIFICATE,PASSWORD,JWT",
            "http-server.authentication.allow-insecure-over-http": "true",
            "http-server.authentication.jwt.key-file": folder / "jwt.key",
            "http-server.authentication.certificate.user-mapping.pattern": "CN=(.*)",
        }

    def token(self, user):
        def encode(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        text = b".".join(encode(json.dumps(p).encode()) for p in ({"alg": "HS256"}, {"sub": user}))
        return (text + b"." + encode(hmac.digest(self.secret.encode(), text, "sha256"))).decode()

    def launch(self, name, port, properties):
        home = self.folder / name
        catalog = {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "hive.metastore.catalog.dir": f"file://{self.folder}/tables",
            "iceberg.extended-statistics.collect-on-write": "false",
            "iceberg.max-partitions-per-writer": 8,  # Within a test's reach.
        }
        common = {
            "node.environment": "test",
            "node.id": f"{name}-{port}",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{self.port}",
            "internal-communication.shared-secret": self.secret,
            "plugin.dir": self.folder / "plugin",
        }
        write_properties(home / "etc/catalog/ice.properties", catalog)
        write_properties(home / "etc/config.properties", common | properties)
        with (home / "log").open("w") as log:
            self.nodes[name] = subprocess.Popen(
                ["nice", self.java, *JVM, "-cp", f"{self.server}/lib/*"]
                + ["-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"],
                cwd=home,
                env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true", "LC_ALL": "C.UTF-8"},
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self):
        deadline = time.monotonic() + 900
        for name, node in self.nodes.items():
            log = self.folder / name / "log"
            while "SERVER STARTED" not in log.read_text():
                if node.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Trino's {name} did not start:\n{log.read_text()[-4000:]}")
                time.sleep(0.2)

    def kill(self, name):
        node = self.nodes.pop(name)
        node.kill()
        node.wait()

    def stop(self):
        for name in list(self.nodes):
            self.kill(name)
        self.reservations.close()
