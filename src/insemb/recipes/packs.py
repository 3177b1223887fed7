"""What a pack is: an uncompressed zip of files from the home folder, with a list of their sizes and SHA-256 digests."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from insemb.sources.files import Advance
from insemb.text.languages import LANGUAGES

FORMAT_VERSION = 1
LISTING = "pack.json"
MAX_FILES = 100_000
MAX_LISTING_BYTES = 32 << 20
# Marks a version that came from a pack, and that the next pack may therefore replace.
UNPACKED = "unpacked"

# Names are in lower case and none is a Windows device, so no system reads two as one, or one as something else.
_NAME = r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?![a-z0-9_-]))[a-z0-9][a-z0-9_-]{0,63}"
_LANG = f"(?:{'|'.join(LANGUAGES)})"
_SLOT = rf"{_LANG}/(?:(?:models|indexes)/{_NAME}|maps/{_NAME}\.{_NAME}|bitext)"
_VERSIONED = rf"(?P<slot>{_SLOT})/(?P<id>[0-9a-f]{{12}})/(?:own/|pivot/)?{_NAME}\.(?:npy|json|tsv)"
_LISTED = rf"(?P<list>corrections|{_LANG}/documents)/(?:manifest\.json|[0-9a-f]{{16}}\.txt)"
# Every name that a pack may hold. An artefact is one version of a slot; a list is merged with the home's own.
MEMBER = re.compile(f"{_VERSIONED}|{_LISTED}", re.A)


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
        slots = sorted({found["slot"] or "" for name in names if (found := MEMBER.fullmatch(name))})
        return cls(
            str(path),
            path.stat().st_size,
            hashlib.sha256(listing).hexdigest(),
            [slot.replace("/models/", "/") for slot in slots if slot[2:].startswith("/models/")],
            [slot[:2] for slot in slots if slot[2:] == "/bitext"],
            sum(name.endswith(".txt") for name in names),
        )


def copy(source: IO[bytes], target: IO[bytes], advance: Advance) -> str:
    """Returns the SHA-256 of what was copied."""
    digest = hashlib.sha256()
    while block := source.read(1 << 20):
        digest.update(block)
        target.write(block)
        advance(len(block))
    return digest.hexdigest()
