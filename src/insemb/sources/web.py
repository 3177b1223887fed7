"""HTTP with the system's proxies and certificates, one connection at a time, patient with passing faults."""

import os
import ssl
import string
import time
from collections.abc import Callable, Container, Mapping, Sequence
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeVar, cast
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit
from urllib.request import BaseHandler, HTTPRedirectHandler, HTTPSHandler, Request, build_opener

import truststore

from insemb import __version__, progress
from insemb.errors import InsembError

TIMEOUT = 60
ATTEMPTS = 5
FIRST_WAIT = 1.0
LONGEST_WAIT = 600
MAX_PAGE_BYTES = 64 << 20

Result = TypeVar("Result")


class RefusedError(InsembError):
    """A reply that another try would not change."""

    def __init__(self, url: str, status: int) -> None:
        remedy = "Check the address, or try again later."
        if status in (401, 403, 407):
            remedy = "Set INSEMB_CONTACT to your e-mail address, check your proxy, or use a mirror."
        super().__init__(f"{url} answered with HTTP {status}. {remedy}")
        self.status = status


class TransientError(Exception):
    """A fault that may pass, perhaps with the seconds that the server asks us to wait."""

    def __init__(self, cause: object, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class UnreachableError(InsembError):
    """A fault that did not pass."""

    def __init__(self, url: str, fault: TransientError) -> None:
        super().__init__(
            f"Cannot fetch {url}: {fault}. Check the connection and the proxy (HTTPS_PROXY), "
            "and run the same command later: what has arrived is kept."
        )
        self.fault = fault


def short_cause(error: InsembError) -> str:
    """Why a request failed, without the address or the remedy."""
    if isinstance(error, RefusedError):
        return f"HTTP {error.status}"
    return str(error.fault if isinstance(error, UnreachableError) else error).removesuffix(".")


def secured(origin: str, url: str) -> str:
    """Cellar links from https to plain http on its own host. Stay on https."""
    old, new = urlsplit(origin), urlsplit(url)
    return new._replace(scheme="https").geturl() if old.scheme == "https" and old.netloc == new.netloc else url


class _Redirects(HTTPRedirectHandler):
    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Request | None:
        return super().redirect_request(req, fp, code, msg, headers, secured(req.full_url, newurl))


def _retry_after(value: str) -> float:
    try:
        return float(value) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


def system_trust() -> ssl.SSLContext:
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def request(
    url: str,
    headers: Mapping[str, str] = {},
    method: str = "GET",
    accept: Container[int] = (),
    handlers: Sequence[BaseHandler] = (),
) -> HTTPResponse:
    """One try, in which the statuses in `accept` are no error. `handlers` take over connections and redirects.

    Wikimedia asks for a User-Agent that names the tool and, if possible, a contact.
    """
    contact = quote(os.environ.get("INSEMB_CONTACT", "word vectors for insurance"), safe=" @:/+")
    opener = build_opener(*(handlers or (HTTPSHandler(context=system_trust()), _Redirects())))
    try:
        if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
            raise ValueError(url)
        sent = {"User-Agent": f"insemb/{__version__} ({contact})", **headers}
        address = quote(url, safe=string.punctuation)  # People list addresses with spaces and accents.
        response: HTTPResponse = opener.open(Request(address, headers=sent, method=method), timeout=TIMEOUT)
    except HTTPError as error:
        if error.code in accept:
            return cast(HTTPResponse, error)
        error.close()
        if error.code in (408, 429) or error.code >= 500:
            raise TransientError(f"HTTP {error.code}", _retry_after(error.headers.get("Retry-After", ""))) from error
        raise RefusedError(url, error.code) from error
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise InsembError(
                f"The certificate of {url} is not trusted ({cause}). If you are behind a proxy, "
                "add its certificate to the system's store."
            ) from error
        raise TransientError(cause) from error
    except ValueError as error:
        raise InsembError(f"{url!r} is not a web address. Give one that starts with https://.") from error
    return response


def read_some(response: HTTPResponse) -> bytes:
    """The next bytes of a reply; none at its end."""
    try:
        data = response.read1(1 << 18)
    except (OSError, HTTPException) as error:
        raise TransientError(error) from error
    if not data and response.length:
        raise TransientError("the connection was cut")
    return data


def wait_or_give_up(url: str, fault: TransientError, failures: int, attempts: int = ATTEMPTS) -> None:
    """Wait before another try, after so many `failures` in a row."""
    if failures >= attempts or fault.wait > LONGEST_WAIT:
        raise UnreachableError(url, fault) from fault
    wait = max(fault.wait, FIRST_WAIT * 2 ** (failures - 1))
    progress.say(f"{urlsplit(url).hostname}: {fault}; trying again in {wait:.0f} s.")
    time.sleep(wait)


def persist(url: str, attempt: Callable[[], Result], attempts: int = ATTEMPTS) -> Result:
    """Repeat `attempt` while it meets passing faults."""
    failures = 0
    while True:
        try:
            return attempt()
        except TransientError as fault:
            failures += 1
            wait_or_give_up(url, fault, failures, attempts)


def read_all(response: HTTPResponse, limit: int = MAX_PAGE_BYTES) -> bytes:
    with response:
        content = bytearray()
        while data := read_some(response):
            content += data
            if len(content) > limit:
                raise InsembError(f"{response.url} is over {limit >> 20} MB. Check the address.")
    return bytes(content)


def fetch(url: str, headers: Mapping[str, str] = {}, limit: int = MAX_PAGE_BYTES, attempts: int = ATTEMPTS) -> bytes:
    return persist(url, lambda: read_all(request(url, headers), limit), attempts)


def size_of(url: str) -> int:
    with persist(url, lambda: request(url, method="HEAD")) as response:
        length = response.headers.get("Content-Length", "")
    if not length.isdigit():
        raise InsembError(f"The server does not say how large {url} is. Use another mirror.")
    return int(length)
