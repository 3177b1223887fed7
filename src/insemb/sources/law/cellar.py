"""Downloading acts from Cellar, the repository of the EU's Publications Office."""

import html
import io
import json
import os
import re
import time
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urljoin

from insemb import progress, storage
from insemb.errors import InsembError, UnreadableError
from insemb.sources import web
from insemb.sources.documents import MAX_BYTES, is_challenge
from insemb.text.languages import language

CELLAR = "https://publications.europa.eu"
PAUSE = 0.5  # Seconds between acts. Cellar publishes no limit.

_CELEX = re.compile(r"(?:CELEX:? ?)?(\d)(\d{4}[A-Z]{1,2}\d{3,4}(?:\(\d\d\))?)(?:-(\d{4})-?(\d\d)-?(\d\d))?")
_CODES = dict(
    pair.split(":")
    for pair in """bg:bul cs:ces da:dan de:deu el:ell en:eng es:spa et:est fi:fin fr:fra ga:gle hr:hrv hu:hun it:ita
    lt:lit lv:lav mt:mlt nl:nld pl:pol pt:por ro:ron sk:slk sl:slv sv:swe""".split()
)
_FORMATS = ("application/xhtml+xml, text/html;q=0.9", "application/xml;type=fmx4", "application/pdf")
_VERSIONS = """PREFIX cdm: <http://publications.europa.eu/ontology/cdm#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
SELECT DISTINCT ?celex WHERE {{
  ?act cdm:resource_legal_id_celex "{celex}"^^xsd:string .
  ?version cdm:act_consolidated_based_on_resource_legal ?act ; cdm:resource_legal_id_celex ?celex .
}}"""
_MOST_PARTS = 200
_MOST_VERSIONS_TRIED = 3


class Celex(NamedTuple):
    """An act, and which text of it: a consolidation's date, `original`, or None for the latest."""

    act: str
    version: str | None

    @classmethod
    def parse(cls, text: str) -> "Celex":
        name, original = text.strip().upper().removesuffix("-ORIGINAL"), text.strip().upper().endswith("-ORIGINAL")
        found = _CELEX.fullmatch(name)
        if not found:
            raise InsembError(f"{text!r} is not a CELEX number. Give one such as 32015R0035 or 02015R0035-20241114.")
        version = "-".join(found.groups()[2:]) if found[3] else "original" if original else None
        return cls(f"{found[1].replace('0', '3')}{found[2]}", version)

    def is_older(self, other: "Celex") -> bool:
        return str(self.version).replace("original", "") < str(other.version).replace("original", "")

    def __str__(self) -> str:
        if self.version in (None, "original"):
            return self.act
        return f"0{self.act[1:]}-{str(self.version).replace('-', '')}"


def is_celex(text: str) -> bool:
    return bool(_CELEX.fullmatch(text.strip().upper().removesuffix("-ORIGINAL")))


class Cellar:
    """Acts by number and language. Each text is downloaded once into `folder`."""

    def __init__(self, folder: Path, mirror: str | None = None) -> None:
        self._folder = folder
        self._base = (mirror or os.environ.get("INSEMB_CELLAR", CELLAR)).rstrip("/")
        self._known: dict[str, list[Celex]] = {}
        self._last_download = -PAUSE

    def _path(self, celex: Celex, lang: str) -> Path:
        return self._folder / f"{celex}.{lang}"

    def _ask_versions(self, act: str) -> list[str]:
        url = f"{self._base}/webapi/rdf/sparql?{urlencode({'query': _VERSIONS.format(celex=act)})}"
        reply = web.fetch(url, {"Accept": "application/sparql-results+json"}, attempts=3)
        try:
            return [str(row["celex"]["value"]) for row in json.loads(reply)["results"]["bindings"]]
        except (ValueError, KeyError, TypeError):
            raise InsembError(f"{self._base} did not answer with a list of versions.") from None

    def versions(self, celex: Celex) -> list[Celex]:
        """The texts that may stand for `celex`, best first. Versions that are not yet in force do not."""
        if celex.version:
            return [celex]
        if celex.act not in self._known:
            try:
                names = self._ask_versions(celex.act)
            except InsembError as error:
                names = [path.stem for path in self._folder.glob(f"?{celex.act[1:]}*")]
                if not names:
                    cause = f"unavailable: its versions cannot be listed ({web.short_cause(error)})"
                    remedy = (
                        f"Check the connection, or name a version: {celex.act}-original, or 0{celex.act[1:]}-YYYYMMDD"
                    )
                    raise UnreadableError(celex, cause, remedy) from error
                progress.say(f"Cannot ask Cellar for the latest version of {celex}, so one downloaded earlier serves.")
            found = {Celex.parse(name) for name in names if is_celex(name)}
            today = time.strftime("%Y-%m-%d")
            dated = [each for each in found if each.act == celex.act and each.version and each.version <= today]
            self._known[celex.act] = sorted(dated, reverse=True)[:_MOST_VERSIONS_TRIED]
        return [*self._known[celex.act], Celex(celex.act, "original")]

    def _get(self, url: str, headers: dict[str, str]) -> tuple[bool, bytes]:
        """Whether the reply is a list of parts, and its content."""

        def attempt() -> tuple[bool, bytes]:
            response = web.request(url, headers, accept=(300,))
            content = web.read_all(response, MAX_BYTES)
            if is_challenge(content) or response.headers.get("x-amzn-waf-action"):
                raise InsembError(f"{url} answered with a check for robots.")
            if response.status == 202 or not content.strip():
                raise web.TransientError("the text is not ready")
            return response.status == 300, content

        return web.persist(url, attempt)

    def _download(self, celex: Celex, lang: str, accept: str) -> bytes:
        url = f"{self._base}/resource/celex/{quote(str(celex))}"
        headers = {"Accept": accept, "Accept-Language": _CODES[lang]}
        several, content = self._get(url, headers)
        if not several:
            return content
        links = re.findall(r"""href=["']([^"']*/DOC_(\d+))["']""", content.decode(errors="replace"))
        addresses = {int(number): web.secured(url, urljoin(url, html.unescape(link))) for link, number in links}
        if not 0 < len(addresses) <= _MOST_PARTS:
            raise web.RefusedError(url, 404)
        parts = [self._get(addresses[number], headers)[1] for number in sorted(addresses)]
        if parts[0].startswith(b"%PDF-"):
            return max(parts, key=len)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for number, part in enumerate(parts):
                archive.writestr(f"{number:03}.xml", part)
        return packed.getvalue()

    def _obtain(self, celex: Celex, lang: str) -> bool:
        """Have the text on disk. Returns whether Cellar has it."""
        if self._path(celex, lang).exists():
            return True
        time.sleep(max(0.0, self._last_download + PAUSE - time.monotonic()))
        self._last_download = time.monotonic()
        for accept in _FORMATS:
            try:
                content = self._download(celex, lang, accept)
            except web.RefusedError as error:
                if error.status in (404, 406):
                    continue
                raise
            storage.write_bytes(self._path(celex, lang), content)
            return True
        return False

    def fetch(self, celex: Celex, lang: str) -> tuple[Celex, Path]:
        """The version that was found, and its file."""
        candidates = self.versions(celex)
        for candidate in candidates:
            try:
                found = self._obtain(candidate, language(lang).code)
            except InsembError as error:
                raise UnreadableError(celex, f"unavailable: {web.short_cause(error)}", "Try again later") from error
            if found:
                if candidate != candidates[0]:
                    progress.say(f"Cellar lacks {candidates[0]} in {language(lang).name}; taking {candidate}.")
                return candidate, self._path(candidate, lang)
        raise UnreadableError(celex, f"not in Cellar in {language(lang).name}", "Check the number and the language")
