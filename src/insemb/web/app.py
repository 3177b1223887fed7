"""The routes of the JSON API, and the page's files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from insemb import __version__
from insemb.errors import InsembError, UnknownTermError
from insemb.home import home_folder
from insemb.sources.files import as_list
from insemb.storage import DamagedError, PathLike
from insemb.web.guards import HOSTS, MAX_BODY_BYTES, Guard, refusal
from insemb.web.reports import Reports
from insemb.web.watching import Watched
from insemb.web.words import Json, Words, stored_files

MAX_TERM_LENGTH = 500
MAX_REPORT_LENGTH = 100_000
MAX_ANSWERS = 100

# Not from `mimetypes`: the Windows registry often calls a script plain text, and browsers then refuse it.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

Lang = Annotated[str, Query(max_length=20, description="A two-letter code, such as nl.")]
Term = Annotated[str, Query(max_length=MAX_TERM_LENGTH, pattern=r"\S")]
Name = Annotated[str | None, Query(max_length=64, description="Default: insurance, else general.")]
Count = Annotated[int, Query(ge=1, le=MAX_ANSWERS)]


class Report(BaseModel):
    text: str = Field(max_length=MAX_REPORT_LENGTH)
    model: str | None = Field(None, max_length=MAX_TERM_LENGTH, description="Default: the first.")


def _api(words: Watched[Words], reports: Reports) -> APIRouter:
    api = APIRouter(prefix="/api")

    @api.get("/models")
    def models() -> Json:
        """The languages with their models, and the severity models."""
        words.get(fresh=True)
        return {"version": __version__, "languages": words.ask(Words.languages), "severity": reports.models()}

    @api.get("/complete")
    def complete(
        lang: Lang, text: Annotated[str, Query(max_length=MAX_TERM_LENGTH)] = "", model: Name = None, n: Count = 8
    ) -> list[Json]:
        """Terms that start with the text, or have a word that does."""
        return words.ask(lambda now: now.complete(lang, text, model, n))

    @api.get("/similar")
    def similar(lang: Lang, term: Term, model: Name = None, n: Count = 10) -> Json:
        """The nearest words."""
        return words.ask(lambda now: now.similar(lang, term, model, n))

    @api.get("/analogy")
    def analogy(lang: Lang, a: Term, b: Term, c: Term, model: Name = None, n: Count = 10) -> Json:
        """A is to B as C is to what?"""
        return words.ask(lambda now: now.analogy(lang, a, b, c, model, n))

    @api.get("/map")
    def neighbourhood(lang: Lang, term: Term, model: Name = None, n: Count = 24) -> Json:
        """The term and its nearest words, on a plane."""
        return words.ask(lambda now: now.map(lang, term, model, n))

    @api.get("/translate")
    def translate(lang: Lang, term: Term, to: str | None = None, n: Count = 3) -> Json:
        """The term in the languages `to`, or in all that are aligned with this one."""
        return words.ask(lambda now: now.translate(lang, term, to, n))

    @api.post("/severity")
    def severity(report: Report) -> Json:
        """The predicted loss, and the words that raise or lower it."""
        return reports.explain(report.text, report.model)

    return api


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, UnknownTermError):
        return refusal(404, str(error), term=error.term, suggestions=error.suggestions)
    if isinstance(error, RequestValidationError):
        return refusal(422, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()))
    if isinstance(error, HTTPException):
        return refusal(error.status_code, f"{error.detail}.")
    return refusal(500 if isinstance(error, DamagedError) else 400, str(error))


def create_app(*, severity: PathLike | Iterable[PathLike] = (), home: PathLike | None = None) -> FastAPI:
    """The explorer as an ASGI application."""
    folder = home_folder(home)
    app = FastAPI(
        title="insemb",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's pages of documentation load their scripts from the internet.
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BODY_BYTES,
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=HOSTS), Middleware(Guard)],
        exception_handlers=dict.fromkeys((InsembError, RequestValidationError, HTTPException), _explain),
    )
    words = Watched(lambda: stored_files(folder), lambda: Words(folder))
    app.include_router(_api(words, Reports(as_list(severity), folder)))
    static = (path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _TYPES)
    files = {path.name: (path.read_bytes(), _TYPES[path.suffix]) for path in static}

    async def page(request: Request) -> Response:
        content, kind = files[request.url.path[1:] or "index.html"]
        return Response(content, media_type=kind)

    for name in "", *files:
        app.add_route(f"/{name}", page, include_in_schema=False)
    return app
