"""An Airflow API server with the FAB auth manager and a user for each role, on the socket that it inherits."""

import sys

import uvicorn
from airflow.api_fastapi.app import create_app
from airflow.cli.cli_parser import get_parser
from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder

ROLE_OF_USER = {"admin": "Admin", "op": "Op", "user": "User", "viewer": "Viewer", "clinician": "Viewer"}

migrate = get_parser().parse_args(["db", "migrate"])
migrate.func(migrate)
with get_application_builder() as builder:
    builder.sm.sync_roles()
    for name, role in ROLE_OF_USER.items():
        builder.sm.add_user(name, name, name, f"{name}@example.org", builder.sm.find_role(role), sys.argv[2])
uvicorn.run(create_app("core"), fd=int(sys.argv[1]), log_level="warning")
