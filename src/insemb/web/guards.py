"""What keeps other web sites, and text that looks like markup, from using the explorer."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
# A site can point a name of its own at this computer, so other names are refused.
HOSTS = (LOOPBACK, "localhost")
MAX_BODY_BYTES = 1 << 20
MAX_ADDRESS_BYTES = 16 << 10

# Trusted Types make the browser refuse every call that would parse a string as HTML.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str, **more: object) -> JSONResponse:
    return JSONResponse({"error": message.encode(errors="replace").decode(), **more}, status)


class Guard:
    """Refuses other sites' questions and overlong addresses, and tells the browser to load only from here."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            site = Headers(scope=scope).get("sec-fetch-site", "none")
            if scope["path"].startswith("/api/") and site not in ("none", "same-origin"):
                app = refusal(403, "Only the explorer's own page may ask this.")
            elif len(scope["path"]) + len(scope["query_string"]) > MAX_ADDRESS_BYTES:
                app = refusal(414, f"The address is longer than {MAX_ADDRESS_BYTES:,} bytes. Ask for a shorter term.")
        await app(scope, receive, send_with_headers)
