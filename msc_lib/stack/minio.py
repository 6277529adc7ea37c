"""The embedded MinIO server."""

import os

from msc_lib.stack.access import HOST, STORE_USER
from msc_lib.stack.programs import program
from msc_lib.stack.service import Service


class Minio(Service):
    name = "minio"

    def spawn(self) -> None:
        folder = self.home.folder("minio")
        environment = {
            "HOME": str(folder),
            "PATH": os.defpath,
            "MINIO_ROOT_USER": STORE_USER,
            "MINIO_ROOT_PASSWORD": self.home.access().secrets[STORE_USER],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        # Relative paths, since MinIO reads braces and dots in a path as a pattern of drives.
        options = ["--quiet", "--address", f"{HOST}:{self.port}", "--certs-dir", "certs"]
        self.processes.spawn([program(self.home, "minio"), "server", *options, "data"], environment, cwd=folder)

    def answers(self) -> bool:
        return self.fetch("/minio/health/cluster") is not None
