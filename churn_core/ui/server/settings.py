"""What the host has set up, in the secrets file and the environment."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st

from churn_core.errors import ChurnError
from churn_core.workflows.actor import TEAM_ROLES, Role

_SESSION_HOURS = 12


def asks_for_sign_in() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_read_only() -> bool:
    return os.environ.get("CHURN_READ_ONLY", "").lower() not in ("", "0", "false", "no")


def is_https() -> bool:
    return str(st.secrets["auth"].get("redirect_uri", "")).startswith("https:")


def session_seconds() -> int:
    """How long a sign-in lasts."""
    return round(3600 * float(team().get("session_hours", _SESSION_HOURS)))


def team() -> Mapping[str, Any]:
    """The ``[churn]`` section of the secrets."""
    return st.secrets.get("churn", {})


def roles_of(email: str, section: Mapping[str, Any]) -> tuple[Role, ...]:
    """Empty for an outsider. Entries for the address itself override those for its domain.

    ``allow`` is a list of administrators, as is ``roles.admin``.
    """
    named = section.get("roles", {})
    if unknown := set(named) - set(TEAM_ROLES):
        raise ChurnError(
            f'The secrets file names a role "{min(unknown)}". '
            f"The roles are {', '.join(TEAM_ROLES)}."
        )
    members = {role: _entries(named.get(role, ())) for role in TEAM_ROLES}
    members["admin"] |= _entries(section.get("allow", ()))
    _, at, domain = email.lower().rpartition("@")
    for entry in (email.lower(), at + domain) if at else ():
        if roles := tuple(role for role, entries in members.items() if entry in entries):
            return roles
    return ()


def _entries(listed: str | Iterable[str]) -> set[str]:
    return {entry.strip().lower() for entry in ([listed] if isinstance(listed, str) else listed)}
