"""A real etcd, kube-apiserver and kube-scheduler on loopback, with RBAC and Pod Security admission on."""

import json
import os
import secrets
import socket
import ssl
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.docs.pages import shell
from tests.stack.harness import until

HOST = "127.0.0.1"
PACKAGES = ("kubernetes-server 1.34.*", "kubernetes-client 1.34.*", "etcd")


@dataclass
class ControlPlane:
    url: str
    certificate: Path
    token: str
    kubectl: Path

    def shell(self, script: str) -> str:
        """Runs commands in the cluster's folder, where kubectl reaches this cluster as its administrator."""
        folder = self.certificate.parent
        path = f"{self.kubectl.parent}{os.pathsep}{os.environ['PATH']}"
        return shell(script, folder, PATH=path, HOME=str(folder), KUBECONFIG=str(folder / "kubeconfig"), NO_PROXY=HOST)

    def client(self, token: str) -> httpx.Client:
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=self.certificate),
            trust_env=False,
            timeout=60,
        )

    def send(self, method: str, path: str, body: object = None) -> dict:
        """As the administrator. A field that the server does not know is an error."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        options = {"json": body, "params": {"fieldValidation": "Strict"}} if body else {}
        with self.client(self.token) as client:
            response = client.request(method, path, headers={"Content-Type": kind}, **options)
        assert response.is_success, response.text
        return response.json()

    def create(self, manifest: dict) -> dict:
        namespace = manifest["metadata"].get("namespace")
        scope = f"/namespaces/{namespace}" if namespace else ""
        return self.send("POST", f"/api/v1{scope}/{manifest['kind'].lower()}s", manifest | {"apiVersion": "v1"})

    def token_of(self, namespace: str, account: str) -> str:
        return self.shell(f"kubectl -n {namespace} create token {account}").strip()

    def kubeconfig(self, token: str) -> str:
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        return json.dumps(
            {
                "clusters": [{"name": "test", "cluster": cluster}],
                "users": [{"name": "test", "user": {"token": token}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
                "current-context": "test",
            }
        )

    def is_ready(self) -> bool:
        with suppress(OSError, httpx.TransportError), self.client(self.token) as client:
            return client.get("/readyz").is_success
        return False


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def control_plane(folder: Path, program: Callable[[str], Path]) -> Iterator[ControlPlane]:
    etcd_port, peer_port, api_port = free_ports(3)
    etcd, peer = f"http://{HOST}:{etcd_port}", f"http://{HOST}:{peer_port}"
    plane = ControlPlane(
        f"https://{HOST}:{api_port}", folder / "apiserver.crt", secrets.token_hex(), program("kubectl")
    )
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "accounts.key").write_bytes(key)
    (folder / "tokens.csv").write_text(f"{plane.token},admin,admin,system:masters\n")
    (folder / "kubeconfig").write_text(plane.kubeconfig(plane.token))

    with ExitStack() as stack:

        def start(name: str, flags: str) -> subprocess.Popen:
            log = stack.enter_context((folder / f"{name}.log").open("wb"))
            command = [program(name), *flags.split()]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        start(
            "etcd",
            f"""--listen-client-urls={etcd} --advertise-client-urls={etcd} --listen-peer-urls={peer}
            --initial-advertise-peer-urls={peer} --initial-cluster=default={peer} --unsafe-no-fsync""",
        )
        # No controller runs that would lift a new node's not-ready taint.
        server = start(
            "kube-apiserver",
            f"""--etcd-servers={etcd} --bind-address={HOST} --advertise-address={HOST} --secure-port={api_port}
            --cert-dir=. --token-auth-file=tokens.csv --authorization-mode=RBAC --endpoint-reconciler-type=none
            --service-account-issuer={plane.url} --service-account-key-file=accounts.key
            --service-account-signing-key-file=accounts.key --service-cluster-ip-range=10.0.0.0/24
            --disable-admission-plugins=TaintNodesByCondition --kubelet-preferred-address-types=InternalIP""",
        )
        until(lambda: server.poll() is not None or plane.is_ready())
        assert server.poll() is None, (folder / "kube-apiserver.log").read_text()
        start("kube-scheduler", "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false")
        yield plane
