"""NOAA's Storm Events, downloaded a year at a time."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from insemb import progress, storage
from insemb.errors import InsembError
from insemb.home import home_folder
from insemb.sources import web
from insemb.storage import PathLike

SERVER = "https://www.ncei.noaa.gov/pub/data/swdi/stormevents/csvfiles"
_NAME = re.compile(r"StormEvents_details-ftp_v[\d.]{1,8}_d(\d{4})_c(\d{8})\.csv\.gz")
_MAX_BYTES = 256 << 20
_MAX_UNPACKED_BYTES = 2 << 30


def _newest(text: str) -> dict[int, str]:
    """Of the files named in a text, each year's latest revision."""
    return {int(found[1]): found[0] for found in sorted(_NAME.finditer(text), key=lambda found: found[2])}


def _download(url: str) -> bytes:
    content = web.read_all(web.request(url), _MAX_BYTES)
    try:
        with gzip.open(io.BytesIO(content)) as file:
            if b"EVENT_ID" not in file.read(1 << 12):
                raise web.TransientError("the reply is no Storm Events table")
            while file.read(1 << 20):
                if file.tell() > _MAX_UNPACKED_BYTES:
                    raise InsembError(f"{url} unpacks to over {_MAX_UNPACKED_BYTES >> 30} GB. Use another mirror.")
    except (OSError, EOFError, zlib.error) as error:
        raise web.TransientError("the reply is not a whole gzip file") from error
    return content


def _fetch(url: str, path: Path) -> None:
    progress.say(f"Downloading {path.name}")
    storage.write_bytes(path, web.persist(url, lambda: _download(url)))


def download_years(years: Iterable[int], *, mirror: str | None = None, home: PathLike | None = None) -> list[Path]:
    """Each year's file of event details, in its latest revision. Files already here serve when NOAA does not."""
    wanted, server = list(dict.fromkeys(years)), (mirror or SERVER).rstrip("/")
    folder = home_folder(home) / "downloads" / "noaa"
    here = _newest(" ".join(path.name for path in folder.glob("*.csv.gz") if _NAME.fullmatch(path.name)))
    all_here = all(year in here for year in wanted)
    try:
        listing = web.fetch(f"{server}/", attempts=1 if all_here else web.ATTEMPTS) if wanted else b""
    except (web.UnreachableError, web.RefusedError) as error:
        if not all_here:
            raise
        progress.say(f"NOAA did not answer ({web.short_cause(error)}), so the files downloaded earlier are used.")
        listing = b""
    known = _newest(" ".join([*here.values(), listing.decode(errors="replace")]))
    if absent := [year for year in wanted if year not in known]:
        remedy = f"Choose from {min(known)} to {max(known)}" if known else "Check the address, and your proxy"
        raise InsembError(f"{server} lists no Storm Events for {', '.join(map(str, absent[:10]))}. {remedy}.")
    for year in wanted:
        if known[year] != here.get(year):
            try:
                _fetch(f"{server}/{known[year]}", folder / known[year])
            except (web.UnreachableError, web.RefusedError) as error:
                if year not in here:
                    raise
                progress.say(f"{known[year]} did not arrive ({web.short_cause(error)}), so {here[year]} is used.")
                known[year] = here[year]
    return [folder / known[year] for year in wanted]
