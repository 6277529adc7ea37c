"""A node with one GPU that stands in for the kubelet: it runs each pod's command as a process, with no container."""

import base64
import os
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.cluster.control_plane import HOST, ControlPlane

NAME = "test-node"
LABELS = {"pool": "clinical"}
TAINT = {"key": "dedicated", "value": "clinical", "effect": "NoSchedule"}
CAPACITY = {"cpu": "2", "memory": "64Gi", "pods": "20", "nvidia.com/gpu": "1"}
POLL_SECONDS = 0.1


def now() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@dataclass
class PodRun:
    pod: dict
    process: subprocess.Popen
    log: list[tuple[str, str]] = field(default_factory=list)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def container(self) -> dict:
        return self.pod["spec"]["containers"][0]

    @property
    def path(self) -> str:
        return "/api/v1/namespaces/{namespace}/pods/{name}".format(**self.pod["metadata"])


class Node:
    def __init__(self, plane: ControlPlane, scratch: Path) -> None:
        self.plane, self.scratch = plane, scratch
        self.runs: dict[str, PodRun] = {}

    def pods(self) -> list[dict]:
        return self.plane.send("GET", "/api/v1/pods")["items"]

    def sync(self) -> None:
        for pod in self.pods():
            name = pod["metadata"]["name"]
            if pod["spec"].get("nodeName") == NAME and name not in self.runs:
                self._start(pod)
            if pod["metadata"].get("deletionTimestamp") and name in self.runs:
                self.runs[name].process.kill()
                self.runs[name].ended.wait()
                with self.plane.client(self.plane.token) as client:  # it may be gone already
                    client.delete(self.runs[name].path, params={"gracePeriodSeconds": 0})

    def _start(self, pod: dict) -> None:
        (container,) = pod["spec"]["containers"]
        process = subprocess.Popen(
            container["command"] + container.get("args", []),
            env=self._environment(pod["metadata"]["namespace"], container),
            cwd=self.scratch,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        run = self.runs[pod["metadata"]["name"]] = PodRun(pod, process)
        self._report(run, "Running", {"running": {"startedAt": now()}})
        threading.Thread(target=self._follow, args=[run], daemon=True).start()

    def _environment(self, namespace: str, container: dict) -> dict[str, str]:
        """Only what the spec gives, and what an image would."""
        environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "CUDA_VISIBLE_DEVICES": ""}
        for source in container["envFrom"]:
            secret = self.plane.send("GET", f"/api/v1/namespaces/{namespace}/secrets/{source['secretRef']['name']}")
            environment |= {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
        mounts = {mount["mountPath"]: str(self.scratch) for mount in container["volumeMounts"]}
        return environment | {item["name"]: mounts.get(item["value"], item["value"]) for item in container["env"]}

    def _follow(self, run: PodRun) -> None:
        with run.process:
            run.log.extend((now(), line) for line in run.process.stdout)
        state = {"exitCode": run.process.returncode, "finishedAt": now()}
        if run.process.returncode and run.container["terminationMessagePolicy"] == "FallbackToLogsOnError":
            state["message"] = "".join(line for _, line in run.log[-80:])[-2048:]
        try:
            self._report(run, "Failed" if run.process.returncode else "Succeeded", {"terminated": state})
        finally:
            run.ended.set()

    def _report(self, run: PodRun, phase: str, state: dict) -> None:
        status = {"name": run.container["name"], "image": run.container["image"], "imageID": "", "state": state}
        statuses = [status | {"ready": phase == "Running", "restartCount": 0}]
        self.plane.send("PATCH", f"{run.path}/status", {"status": {"phase": phase, "containerStatuses": statuses}})


def log_server(node: Node) -> ThreadingHTTPServer:
    class Logs(BaseHTTPRequestHandler):
        def do_GET(self) -> None:  # /containerLogs/<namespace>/<pod>/<container>
            run = node.runs[self.path.split("/")[3]]
            self.send_response(200)
            self.end_headers()
            sent, ended = 0, False
            with suppress(OSError):  # the reader may go away
                while not ended:
                    ended = run.ended.wait(POLL_SECONDS) or "follow=true" not in self.path
                    lines = run.log[sent:]
                    self.wfile.write("".join(f"{stamp} {line}" for stamp, line in lines).encode())
                    sent += len(lines)

        def log_message(self, *_: object) -> None:
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(node.plane.certificate, node.plane.certificate.with_suffix(".key"))
    server = ThreadingHTTPServer((HOST, 0), Logs)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    return server


@contextmanager
def running_node(plane: ControlPlane, scratch: Path) -> Iterator[Node]:
    node = Node(plane, scratch)
    stopping = threading.Event()

    def keep_in_sync() -> None:
        while not stopping.is_set():
            node.sync()
            time.sleep(2 * POLL_SECONDS)

    with log_server(node) as server:
        status = {
            "capacity": CAPACITY,
            "addresses": [{"type": "InternalIP", "address": HOST}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        metadata = {"name": NAME, "labels": LABELS}
        plane.create({"kind": "Node", "metadata": metadata, "spec": {"taints": [TAINT]}, "status": status})
        threads = [threading.Thread(target=work, daemon=True) for work in (server.serve_forever, keep_in_sync)]
        for thread in threads:
            thread.start()
        try:
            yield node
        finally:
            stopping.set()
            server.shutdown()
            for thread in threads:
                thread.join()
            for run in node.runs.values():
                run.process.kill()
                run.ended.wait()
