"""What the logged-in Airflow user may do here."""

from dataclasses import dataclass
from typing import Annotated

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import AccessView, ConnectionDetails, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.configuration import conf
from fastapi import Depends, HTTPException, Request

# In these, only the role Admin passes `_has_admin_role`. In Keycloak's, for example, Op does too.
_TESTED_MANAGERS = (
    "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager",
    "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
)


@dataclass(frozen=True)
class Visitor:
    name: str
    is_administrator: bool
    reads_notes: bool
    reads_models: bool
    edits_topics: bool
    edits_colors: bool


def identify(request: Request, user: GetUserDep) -> Visitor:
    manager = get_auth_manager()
    is_administrator = user.get_name() in _listed("administrators") or _has_admin_role(user)
    request.state.visitor = visitor = Visitor(
        name=user.get_name(),
        is_administrator=is_administrator,
        reads_notes=is_administrator or user.get_name() in _listed("note_readers"),
        reads_models=manager.is_authorized_dag(method="GET", user=user, details=DagDetails(id="msc_annotate")),
        edits_topics=manager.is_authorized_dag(method="PUT", user=user, details=DagDetails(id="msc_train_sections")),
        edits_colors=manager.is_authorized_dag(method="PUT", user=user, details=DagDetails(id="msc_annotate")),
    )
    return visitor


def _listed(option: str) -> set[str]:
    return {name.strip() for name in conf.get("msc", option, fallback="").split(",")} - {""}


def _has_admin_role(user: BaseUser) -> bool:
    """Airflow has no such question, so we ask for two rights. An auditor has only the first, and Op only the second."""
    manager = get_auth_manager()
    return (
        f"{type(manager).__module__}.{type(manager).__name__}" in _TESTED_MANAGERS
        and manager.authorize_view(access_view=AccessView.AUDIT_LOGS_ALL, user=user)
        and manager.is_authorized_connection(method="PUT", user=user, details=ConnectionDetails(conn_id="msc_results"))
    )


CurrentVisitor = Annotated[Visitor, Depends(identify)]


def require_note_reader(visitor: CurrentVisitor) -> None:
    if not visitor.reads_notes:
        raise HTTPException(
            403,
            "This page shows patient data, which your account may not read. An administrator can allow it by adding "
            f"{visitor.name} to note_readers in the [msc] section of Airflow's configuration.",
        )


def require_model_reader(visitor: CurrentVisitor) -> None:
    if not visitor.reads_models:
        raise HTTPException(403, "Model reports need a role that may view the DAG msc_annotate.")


def require_topic_editor(visitor: CurrentVisitor) -> None:
    if not visitor.edits_topics:
        raise HTTPException(403, "Setting a topic needs a role that may edit the DAG msc_train_sections.")


def require_color_editor(visitor: CurrentVisitor) -> None:
    if not visitor.edits_colors:
        raise HTTPException(403, "Mending a color needs a role that may edit the DAG msc_annotate.")


def require_administrator(visitor: CurrentVisitor) -> None:
    if not visitor.is_administrator:
        raise HTTPException(
            403,
            f"Only administrators may read the access log. To make {visitor.name} one, add the name to administrators "
            "in the [msc] section of Airflow's configuration.",
        )
