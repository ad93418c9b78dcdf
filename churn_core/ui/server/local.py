"""Telling this machine's own user from someone whom a proxy has passed on."""

import ipaddress
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import HTTPConnection

_PROXY_HEADERS = ("X-Forwarded-For", "X-Forwarded-Host", "Forwarded", "X-Real-IP", "Via")
_NOBODY = 65534


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listens_on_loopback() -> bool:
    return is_loopback(st.get_option("server.address"))


def is_direct(request: HTTPConnection) -> bool:
    """Whether a request came from a program on this machine, with nothing in between.

    A proxy that adds no headers still shows. The page's origin is then the proxy's and not ours,
    or the Host has the proxy's port, and the connection belongs to the proxy's account.
    """
    headers, client, server = request.headers, request.client, request.scope["server"]
    if not (listens_on_loopback() and client and is_loopback(client.host)):
        return False
    host = headers.get("Host", "")
    return (
        not any(name in headers for name in _PROXY_HEADERS)
        and urlsplit(headers.get("Origin", f"//{host}")).netloc == host
        and (request.url.port or _default_port(request)) == server[1]
        and not _opened_by_a_service(client.port, server[1])
    )


def names_this_machine(request: HTTPConnection) -> bool:
    """Another site's page can point its own name at 127.0.0.1; its Host header gives it away."""
    return is_loopback(request.url.hostname)


def _default_port(request: HTTPConnection) -> int:
    return 443 if request.url.is_secure else 80


def _opened_by_a_service(client_port: int, server_port: int) -> bool:
    """Whether the other end belongs to a system account other than ours. Only Linux says."""
    ports = [f"{client_port:04X}", f"{server_port:04X}"]
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines():
                fields = line.split()
                if [address[-4:] for address in fields[1:3]] == ports:
                    owner, own = int(fields[7]), Path("/proc/self").stat().st_uid
                    return owner != own and (0 < owner < 1000 or owner == _NOBODY)
    return False
