"""The three services of one `MSC_HOME`, started and stopped in order."""

import os

from msc_lib.errors import MscError
from msc_lib.stack import databases
from msc_lib.stack.access import AIRFLOW, AIRFLOW_OWNER, BUCKET, RESULTS, RESULTS_OWNER, SOURCE, Access
from msc_lib.stack.airflow import Airflow
from msc_lib.stack.home import ACCESS_FILE, Home
from msc_lib.stack.minio import Minio
from msc_lib.stack.postgres import Postgres
from msc_lib.store.s3_store import S3Store


class Stack:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.postgres = Postgres(home)
        self.minio = Minio(home)
        self.airflow = Airflow(home)
        self.services = (self.postgres, self.minio, self.airflow)

    def up(self) -> None:
        """Starts whatever is not running."""
        self.start_storage()
        with self.home.lock():
            databases.create_private_database(self.home.access(), AIRFLOW, AIRFLOW_OWNER)
            self.airflow.claim_port()  # the viewer's address is saved with the results
            self.prepare_results()  # before Airflow, which takes up interrupted tasks at once
            self.airflow.start()

    def start_storage(self) -> None:
        with self.home.lock():
            if not self.home.exists():
                self._create_home()
            ports = self.home.access().ports
            self.minio.launch()
            self.postgres.launch()
            if self.home.access().ports != ports:
                self.airflow.stop()  # it holds the old addresses
            self.postgres.wait()
            databases.create_roles(self.home.access())
            self.minio.wait()
            self.create_storage()

    def create_storage(self, source: str = SOURCE, results: str = RESULTS, bucket: str = BUCKET) -> None:
        access = self.home.access()
        databases.create_source(access, source)
        databases.create_database(access, results, RESULTS_OWNER)
        S3Store(access.connections(bucket=bucket)).create_bucket()

    def prepare_results(self) -> None:
        # Imported here, since `msc status` and `msc down` need neither Alembic nor Arrow.
        from msc_lib.results.migrations import migrate
        from msc_lib.results.site import set_viewer_url

        access = self.home.access()
        migrate(access.connections())
        set_viewer_url(access.connections(), access.viewer_url)

    def down(self) -> None:
        with self.home.lock():
            for service in reversed(self.services):
                service.stop()

    def _create_home(self) -> None:
        if os.path.expandvars(self.home.path) != str(self.home.path):
            raise MscError(
                f"Airflow would read the $ in {self.home.path} as a variable. Set MSC_HOME to another folder."
            )
        # Such a folder is an older stack's, which new secrets cannot open, or it belongs to another program.
        for service in self.services:
            if (self.home.path / service.name).exists():
                raise MscError(
                    f"{self.home.path} already holds {service.name}/, but no {ACCESS_FILE}. "
                    "Restore that file, or set MSC_HOME to an empty folder."
                )
        self.home.save(Access.generate())
