"""Who is connected. The middleware finds out, and tells the page script through a header."""

import hashlib
import math
import re
import secrets
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from starlette.requests import HTTPConnection

from churn_core.ui.server import local, settings
from churn_core.workflows.actor import Actor

HEADER = "x-churn-visitor"
# Streamlit's signed cookie with the identity, which it splits into numbered parts if it is long.
_IDENTITY = re.compile(r"_streamlit_user(_\d+)?")


class Kind(Enum):
    LOCAL = auto()
    PUBLIC = auto()
    SIGNED_IN = auto()


@dataclass
class Visitor:
    """The local user, the public of a demo, or one sign-in in one browser.

    ``email`` is filled in by the page script, which alone can read the identity.
    ``downloads`` are the names of the files that were made for this visitor.
    """

    kind: Kind
    key: str = field(default_factory=secrets.token_hex)
    ends: float = math.inf
    email: str = ""
    downloads: deque[str] = field(default_factory=lambda: deque(maxlen=1000))

    @property
    def ended(self) -> bool:
        return time.time() >= self.ends

    @property
    def actor(self) -> Actor | None:
        """``None`` for someone who is not admitted. Roles are looked up afresh each time."""
        if self.kind is not Kind.SIGNED_IN:
            return _DEMO if self.kind is Kind.PUBLIC else Actor.local()
        if self.ended or not (roles := settings.roles_of(self.email, settings.team())):
            return None
        return Actor(name=self.email, roles=_DEMO.roles if settings.is_read_only() else roles)


_DEMO = Actor(name="visitor", roles=("visitor",))
LOCAL, PUBLIC = Visitor(Kind.LOCAL), Visitor(Kind.PUBLIC)
# In memory alone, so no backup holds a sign-in, and a restart ends them all.
_known = {visitor.key: visitor for visitor in (LOCAL, PUBLIC)}


def of_request(request: HTTPConnection) -> Visitor | None:
    """``None`` for a stranger: not signed in, or using a foreign name for a local server."""
    if settings.asks_for_sign_in():
        return find(_key_of(request.cookies))
    if settings.is_read_only() or not local.is_direct(request):
        return PUBLIC
    return LOCAL if local.names_this_machine(request) else None


def find(key: str) -> Visitor | None:
    """``None`` if the key is unknown, or its sign-in has ended."""
    visitor = _known.get(key)
    return visitor if visitor and not visitor.ended else None


def sign_in(cookies: Mapping[str, str]) -> bool:
    """Begin a sign-in, if the cookies that are being set hold an identity."""
    for visitor in list(_known.values()):
        if visitor.ended:
            del _known[visitor.key]
    if key := _key_of(cookies):
        _known[key] = Visitor(Kind.SIGNED_IN, key, time.time() + settings.session_seconds())
    return bool(key)


def sign_out(cookies: Mapping[str, str]) -> None:
    """End a sign-in in all its tabs, and for any copy of its cookie."""
    if visitor := find(_key_of(cookies)):
        visitor.ends = 0


def _key_of(cookies: Mapping[str, str]) -> str:
    parts = [
        value for name, value in sorted(cookies.items()) if _IDENTITY.fullmatch(name) and value
    ]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest() if parts else ""
