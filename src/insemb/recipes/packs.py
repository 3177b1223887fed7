"""What a pack is: an uncompressed zip of files from the home folder, with a list of their sizes and SHA-256 digests."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from insemb.sources.files import Advance
from insemb.text.languages import LANGUAGES

FORMAT_VERSION = 1
LISTING = "pack.json"
MAX_FILES = 100_000
MAX_LISTING_BYTES = 32 << 20

# Names are in lower case and none is a Windows device, so no system reads two as one, or one as something else.
NAME = r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?![a-z0-9_-]))[a-z0-9][a-z0-9_-]{0,63}"
_LANG = f"(?:{'|'.join(LANGUAGES)})"
_SLOT = rf"{_LANG}/(?:(?:models|indexes)/{NAME}|maps/{NAME}\.{NAME}|bitext)|severity/{NAME}/severity"
_VERSION = r"(?P<id>[0-9a-f]{12})(?:/own|/pivot|/[0-9a-f]{16})?"  # The last holds a severity model's encoder.
_FILE = rf"{NAME}(?:\.{NAME})?\.(?:npy|json|tsv|txt|model|safetensors)"
_LIST = rf"(?P<list>corrections|{_LANG}/documents)/(?:manifest\.json|(?P<text>[0-9a-f]{{16}})\.txt)"
# Every name that a pack may hold: a file of one version of a slot, of a list that is merged with the home's own,
# or a severity model's report.
MEMBER = re.compile(rf"(?P<slot>{_SLOT})/{_VERSION}/{_FILE}|{_LIST}|(?P<report>severity/{NAME}/report\.html)", re.A)


def having(part: str, names: Iterable[str]) -> list[str]:
    """The names that have this part of `MEMBER`."""
    return [name for name in names if (found := MEMBER.fullmatch(name)) and found[part]]


def model_name(slot: str) -> str | None:
    """Such as nl/general or severity/storms, if the slot holds a model."""
    place, kind, *rest = slot.split("/")
    return f"{place}/{kind}" if place == "severity" else f"{place}/{rest[0]}" if kind == "models" else None


def lock_of(name: str) -> str:
    """The folder whose lock guards a file."""
    parts = name.split("/")
    return f"severity/{parts[1]}/severity" if parts[0] == "severity" else parts[0]


@dataclass
class Pack:
    """`checksum` covers every file in it, and is the same where it is packed and where it is unpacked."""

    file: str
    size: int
    checksum: str
    models: list[str]
    aligned: list[str]
    documents: int
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, path: Path, listing: bytes, names: list[str]) -> "Pack":
        slots = sorted({found["slot"] for name in names if (found := MEMBER.fullmatch(name)) and found["slot"]})
        return cls(
            str(path),
            path.stat().st_size,
            hashlib.sha256(listing).hexdigest(),
            list(filter(None, map(model_name, slots))),
            [slot[:2] for slot in slots if slot[2:] == "/bitext"],
            len(having("text", names)),
        )


def copy(source: IO[bytes], target: IO[bytes], advance: Advance) -> str:
    """Returns the SHA-256 of what was copied."""
    digest = hashlib.sha256()
    while block := source.read(1 << 20):
        digest.update(block)
        target.write(block)
        advance(len(block))
    return digest.hexdigest()
