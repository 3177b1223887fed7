"""One request to an address that a stranger chose: kept out of private networks, and limited in size and time."""

import ipaddress
import socket
import threading
import zlib
from collections.abc import Container
from contextlib import suppress
from email.message import Message
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPRedirectHandler, HTTPSHandler, Request

from insemb.errors import InsembError
from insemb.sources import web

REDIRECTS = (301, 302, 303, 307, 308)
PRIVATE = "it is in a private network"
_CONNECT_SECONDS = 10
_INTERNAL_ENDINGS = (".localhost", ".local", ".internal", ".intranet", ".lan", ".corp", ".home", ".home.arpa")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class DeclinedError(InsembError):
    """A page that is not to be fetched, now or later."""


class Reply(NamedTuple):
    url: str
    status: int
    headers: Message
    content: bytes


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. One that wraps an IPv4 address is judged by that."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False))


def is_internal_name(host: str) -> bool:
    """Whether a name that only a proxy can resolve may mean something inside the proxy's own network."""
    name = host.rstrip(".")
    return "." not in name or name.endswith(_INTERNAL_ENDINGS) or not name.rpartition(".")[2][:1].isalpha()


def host_of(url: str) -> str:
    """The host of a web address; nothing for anything else."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.port != 0:
            return parts.hostname or ""
    return ""


def _addresses(host: str, port: int | None, public: bool) -> list[str]:
    found = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if public and not all(map(is_public, found)):
        raise DeclinedError(PRIVATE)
    return found


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        return None


class _Guarded(HTTPHandler, HTTPSHandler):
    """Connects to the very address that it checked, and can cut the connection from another thread."""

    def __init__(self, public: bool) -> None:
        HTTPHandler.__init__(self)
        self._public, self._sockets, self.late = public, list[socket.socket](), False

    def http_open(self, req: Request) -> HTTPResponse:
        return self._open(HTTPConnection, req)

    def https_open(self, req: Request) -> HTTPResponse:
        return self._open(HTTPSConnection, req, context=web.system_trust())

    def _open(self, kind: type[HTTPConnection], req: Request, **options: Any) -> HTTPResponse:
        proxied = req.has_proxy() or bool(getattr(req, "_tunnel_host", None))
        if proxied and self._public:
            host = host_of(req.full_url)
            try:
                _addresses(host, None, public=True)
            except socket.gaierror:  # Behind a proxy, outside names often do not resolve.
                if is_internal_name(host):
                    raise DeclinedError(PRIVATE) from None

        def connection(host: str, **settings: Any) -> HTTPConnection:
            made = kind(host, **settings)
            public = self._public and not proxied
            made._create_connection = lambda to, *_: self._connect(to[0], to[1], public)  # type: ignore[attr-defined]
            return made

        return self.do_open(connection, req, **options)

    def _connect(self, host: str, port: int, public: bool) -> socket.socket:
        fault: OSError = TimeoutError("timed out")
        for address in _addresses(host, port, public):
            try:
                made = socket.create_connection((address, port), _CONNECT_SECONDS)
            except OSError as error:
                fault = error
            else:
                made.settimeout(web.TIMEOUT)
                self._sockets.append(made.dup())  # TLS takes the original over.
                if not self.late:
                    return made
                made.close()
            if self.late:
                break
        raise fault

    def cut(self) -> None:
        self.late = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        for each in self._sockets:
            each.close()


def _content(response: HTTPResponse, limit: int) -> bytes:
    try:
        content = web.read_all(response, limit)
        if response.headers.get("Content-Encoding", "").lower() == "gzip" and content:
            content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, limit + 1)
        if len(content) <= limit:
            return content
    except zlib.error:
        raise web.TransientError("the reply is corrupt") from None
    except InsembError:
        pass
    raise DeclinedError(f"it is over {limit >> 20} MB")


def get(url: str, named: Container[str], limit: int, seconds: float) -> Reply:
    """One try, which follows no redirect. Only the hosts that the user `named` may be private."""
    if not (host := host_of(url)):
        raise DeclinedError("it is no web address")
    guard = _Guarded(public=host not in named)
    timer = threading.Timer(seconds, guard.cut)
    timer.daemon = True
    timer.start()
    try:
        response = web.request(url, {"Accept-Encoding": "gzip"}, accept=REDIRECTS, handlers=(guard, _NoRedirects()))
        reply = Reply(url, response.status, response.headers, _content(response, limit))
        if not guard.late:
            return reply
    except web.TransientError:
        if not guard.late:
            raise
    finally:
        timer.cancel()
        guard.release()
    raise web.UnreachableError(url, web.TransientError(f"it took over {seconds:g} s"))
