"""Who may see what. Every page passes here first, however the server was started."""

import getpass
import ipaddress
import os
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

import streamlit as st

from churn_core.ui.widgets.text import plain

_PROXY_HEADERS = ("X-Forwarded-For", "X-Forwarded-Host", "Forwarded", "X-Real-IP")
_NO_SIGN_IN = (
    "Read-only demo. This server can be reached from other machines and has no sign-in, so it "
    "serves only the synthetic samples."
)


@dataclass(frozen=True)
class Access:
    user: str
    signed_in: bool = False
    read_only_because: str | None = None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_allowed(email: str, allowed: Iterable[str]) -> bool:
    """An entry is an address, or ``@example.com`` for everyone at that domain."""
    entries = {entry.strip().lower() for entry in allowed}
    return "@" in email and bool(entries & {email.lower(), "@" + email.lower().rpartition("@")[2]})


def admit() -> Access:
    """Returns only for someone who may go on."""
    asked = os.environ.get("CHURN_READ_ONLY", "").lower() not in ("", "0", "false", "no")
    demo = "Read-only demo on synthetic samples." if asked else None
    if st.secrets.load_if_toml_exists() and "auth" in st.secrets:
        return Access(_signed_in_user(), True, demo)
    headers = st.context.headers
    client = st.context.ip_address
    remote_client = isinstance(client, str) and not is_loopback(client)
    local = is_loopback(st.get_option("server.address")) and not remote_client
    if demo or not local or any(name in headers for name in _PROXY_HEADERS):
        return Access("visitor", False, demo or _NO_SIGN_IN)
    # Another site's page can point its own name at 127.0.0.1; its Host header gives it away.
    if not is_loopback(urlsplit("//" + headers.get("Host", "localhost")).hostname):
        st.error("This dashboard is local. Open it at localhost or 127.0.0.1, or set up sign-in.")
        st.stop()
    return Access(getpass.getuser())


def _signed_in_user() -> str:
    if not st.user.is_logged_in:
        st.title("Churn Workbench", anchor=False)
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    email = str(st.user.get("email") or "")
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    allowed = st.secrets.get("churn", {}).get("allow", [])
    if not (verified and is_allowed(email, [allowed] if isinstance(allowed, str) else allowed)):
        st.error(
            plain(
                f"{email or 'This account'} is not on the allow-list, or is not verified. "
                "Ask the host to add it."
            )
        )
        st.button("Sign out", on_click=st.logout)
        st.stop()
    return email
