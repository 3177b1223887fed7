"""Seeded mutations of dumps, wikitext and acts. A reader may refuse its input, but not crash, hang or leave a buffer.

A case depends only on its reader, the seed and its number, so `--start N --cases 1` repeats one.
"""

import argparse
import faulthandler
import io
import os
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, unescape

from harness import DATA, table

from insemb import InsembError, set_quiet
from insemb.text.languages import LANGUAGES

HANG_SECONDS = 120
SLOW_SECONDS = 10
_LONGEST_RUN = 100_000

WIKITEXT = """
[[ ]] [ ] {{ }} {{{ }}} {| |} |- | || ! = == '' ''' ''''' <!-- --> <ref> </ref> <ref/> <nowiki> </nowiki> <math>
</math> <table> </table> <br> <sup> </sup> <gallery> < > / : :: * # ; __ __NOTOC__ ISBN &amp; &nbsp; &#x1F600; &#0;
&#xD800; &#1114112; &# & [[File: [[de: [[: .jpg [http:// http:// www. // a a' l’ A. 1, 1.5 _ Σ İ ǅ Ⱥ ß ﬃ é ́ ­ nA
#REDIRECT 😀
"""
XML = """
<page> </page> <page/> <title> </title> <ns>0</ns> <ns> <revision> </revision> <text> </text> <text/> <redirect/>
<mediawiki> </mediawiki> <![CDATA[ ]]> <!-- --> <? ?> <!DOCTYPE &lt; &#10; &#x; &bad; &amp < > </ /> " :
</mediawiki><!--
"""
FORMEX = """
<ARTICLE~IDENTIFIER="001"> </ARTICLE> <ARTICLE/> <PARAG~IDENTIFIER="001.002"/> <TITLE><TI><P>A</P></TI></TITLE>
<TI.ART>Article</TI.ART> <STI.ART>Title</STI.ART> <NO.PARAG>1.</NO.PARAG> <NOTE>note</NOTE> <TERM>term</TERM> <TBL/>
<QUOT.START~CODE="2018"/> <QUOT.END~CODE="D800"/> <QUOT.END~CODE="0000"/> <QUOT.S><P>a</P></QUOT.S> <ANNEX/>
<!--a--> <?CLG.MDFO~ID="O1"~ACTION="DELETED"?> <?CLG.MDFC~IDREF="O1"?> <?a?> <INFO.CONSLEG/> <LG.DOC>XX</LG.DOC>
&amp; &a; (1)
"""
HTML = """
<p> </p> <div> </div> <table><tr><td> </table> <li> <br> <sup> </sup> <sup>1</sup>) <a~href="#1"><span>1</span></a>
<p~class="oj-ti-art">Article~2</p> <p~class="oj-sti-art"> <p~class="oj-doc-ti">ANNEX~I</p> <div~id="art_3a">
<txt_te> <p~class="reference"> <p~hidden> <script> <!-- --> <?xml <meta~charset="utf-16"> ►M1 ◄ — (a) 1. &#xFFFC;
&#0; &#xD800;
"""
TEXT = """
Article~1 Article~2a Artikel~3 4~artikla ANNEX~I CHAPTER~II TITLE (1) (2) 1. 2. (a) • - | |---| # ## * ** _ [ ]( ) <
> ` . ; : … 12 Page~3 ­ ﬁ the~risk- margin ‘term’~means A ² ¶(¶1¶)~Note ---¶ key:~1:2¶ ~~-~item¶
"""


class Target(NamedTuple):
    """`read` takes a file that holds `wrap(content)`."""

    name: str
    suffix: str
    pieces: list[bytes]
    seeds: list[bytes]
    read: Callable[[Path, str], object]
    wrap: Callable[[bytes], bytes] = bytes


def _pieces(listed: str) -> list[bytes]:
    """In a list, ~ stands for a space and ¶ for a line break."""
    return [each.replace("~", " ").replace("¶", "\n").encode() for each in listed.split()] + [
        b" ",
        b"\n",
        b"\n\n",
        b"\r",
        b"\t",
        b"\f",
    ]


def mutate(content: bytes, target: Target, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        at = rng.randint(0, len(content))
        if rng.random() < 0.6:  # Between two tags, where XML stays well formed.
            at = content.find(b">", at) + 1 or at
        stop, new = min(at + rng.choice([1, 3, 30, 1000]), len(content)), b""
        match rng.choices(range(7), [8, 3, 1, 1, 2, 0.5, 0.3])[0]:
            case 0:
                stop, new = at, b"".join(rng.choices(target.pieces, k=rng.randint(1, 5)))
            case 1:  # Take out a whole element, or whatever follows.
                element = re.compile(rb"<([\w.]+)[^<>]*>.{0,2000}?</\1>", re.S).match(content, at)
                stop = element.end() if element else stop
            case 2:
                new = rng.randbytes(stop - at)
            case 3:
                stop = len(content)
            case 4:
                other = rng.choice(target.seeds)
                new = other[(start := rng.randint(0, len(other))) : start + rng.choice([10, 300])]
            case 5:  # Deep nesting.
                stop, new = at, rng.choice(target.pieces) * rng.choice([33, 257, 3000])
            case 6:  # A long run shows what takes quadratic time.
                run = b"".join(rng.choices(target.pieces, k=rng.randint(1, 3)))
                stop, new = at, run * (max(_LONGEST_RUN - len(content), 0) // len(run))
        content = content[:at] + new + content[stop:]
    return content


def case(target: Target, seed: int, number: int, longer: int = 1) -> tuple[bytes, str]:
    """Content and a language. Every tenth case has a long run of one piece, and they take their turns."""
    rng = random.Random(f"{target.name} {seed} {number}")
    content, lang = rng.choice(target.seeds), rng.choice(list(LANGUAGES))
    if number % 10:
        return mutate(content, target, rng), lang
    turn, piece = divmod(number // 10, len(target.pieces))
    run = target.pieces[piece] + [b"", b" ", b"\n", b"a", rng.choice(target.pieces)][min(turn, 4)]
    at = content.find(b">", len(content) // 2) + 1 or len(content) // 2
    return content[:at] + run * (longer * _LONGEST_RUN // len(run)) + content[at:], lang


def _as_dump(wikitext: bytes) -> bytes:
    page = f"<title>A</title><ns>0</ns><revision><text>{escape(wikitext.decode(errors='ignore'))}</text></revision>"
    return f"<mediawiki><page>{page}</page></mediawiki>".encode()


def _read_dump(path: Path, lang: str) -> object:
    from insemb.sources.corpus import Corpus, LocalFile

    return list(Corpus(lang, [LocalFile(path)], threads=1))


def _read_act(path: Path, lang: str) -> object:
    from insemb.sources.documents import read_document
    from insemb.sources.languages import by_language
    from insemb.text.definitions import defined_terms

    document = read_document(path)
    text = "\n".join(document.paragraphs)
    text.encode()  # Fails on half a character.
    return by_language(document, lang), list(defined_terms(text, lang))


def _real(pattern: str) -> list[bytes]:
    from insemb.sources.files import unpacked_blocks

    return [next(unpacked_blocks(path, 1 << 20)) for path in sorted(DATA.glob(pattern))]


def _stretches(files: list[bytes], opening: bytes, closing: bytes) -> list[bytes]:
    """Some short elements from each file."""
    found = [
        [each for each in re.findall(opening + b".*?" + closing, file, re.S) if len(each) < 9000] for file in files
    ]
    return [each for elements in found for each in elements[:: len(elements) // 15 + 1]]


def _zipped(content: bytes) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("act.xml"), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def targets() -> list[Target]:
    """Each starts from generated input, and from real input where the data is present."""
    rng, prose = random.Random(0), b"The insurer shall hold own funds, and it must report on them to the supervisor."
    wikitexts = [b"".join(rng.choices([*_pieces(WIKITEXT), prose], k=60)) for _ in range(20)]
    pages = _stretches(_real("wiki/*/*.xml*"), b"<page>", b"</page>")
    dumps = [*map(_as_dump, wikitexts), *(b"<mediawiki>%b</mediawiki>" % each for each in pages)]
    wikitexts += [unescape(each.decode()).encode() for page in pages for each in re.findall(b"<text.*?>([^<]+)", page)]

    article = b'<ARTICLE IDENTIFIER="001"><PARAG IDENTIFIER="001.001"><ALINEA>%b</ALINEA></PARAG></ARTICLE>' % prose
    articles = [article] * 20 + _stretches(_real("law/*/*.fmx.xml"), b"<ARTICLE ", b"</ARTICLE>")
    acts = [b"<ACT><ENACTING.TERMS>%b</ENACTING.TERMS></ACT>" % each for each in articles]
    html = [b'<html><p class="oj-ti-art">Article 1</p><p>1. %b</p></html>' % prose] * 5
    html += [b"<html><txt_te><p>Article 1</p><p>%b</p><p>Article 2</p><p>%b</p></html>" % (prose, prose)] * 5
    html += [each[start : start + 9000] for each in _real("law/*/*html") for start in range(0, len(each), 90_000)]
    texts = [b"".join(b"Article %d\nOwn funds\n1. %b\n" % (number, prose) for number in (1, 2, 3))] * 10
    texts += [b"---\ndate: 12:00\ntags:\n%b---\n%b" % (b"  - law\n" * 40, texts[0])] * 3
    texts += [each[start : start + 6000] for each in _real("law/*/*.md") for start in range(0, len(each), 30_000)]
    return [
        Target("wikitext", ".xml", _pieces(WIKITEXT), wikitexts, _read_dump, _as_dump),
        Target("dump", ".xml", _pieces(XML), dumps, _read_dump),
        Target("formex", ".xml", _pieces(FORMEX), acts, _read_act),
        Target("zip", ".zip", [b"PK\x01\x02", b"PK\x05\x06", b"\0", b"\xff" * 4], [*map(_zipped, acts)], _read_act),
        Target("html", ".html", _pieces(HTML), html, _read_act),
        Target("markdown", ".md", _pieces(TEXT), texts, _read_act),
        Target("text", ".txt", _pieces(TEXT), texts, _read_act),
    ]


def _require_bounds_checks() -> None:
    from numba import njit

    from insemb.compiled import as_bytes, inline

    peek = inline(lambda source: source[len(source)])
    try:
        njit(lambda source: peek(source))(as_bytes(b"ab")[:1])
    except IndexError:
        return
    sys.exit("Bounds checks are off in the compiled code.")


def _attempt(target: Target, path: Path, content: bytes, lang: str) -> tuple[Exception | None, float]:
    """What reading raises, and the processor time that it takes."""
    path.write_bytes(target.wrap(content))
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    started, raised = time.process_time(), None
    try:
        target.read(path, lang)
    except Exception as error:
        raised = error
    faulthandler.cancel_dump_traceback_later()
    return raised, time.process_time() - started


def fuzz(target: Target, options: argparse.Namespace, folder: Path, faults: list[str]) -> list[object]:
    """Run the cases, and keep the input of each that fails."""
    path, refused, slowest, before = folder / f"{target.name}{target.suffix}", 0, 0.0, len(faults)
    if error := _attempt(target, path, target.seeds[0], "en")[0]:  # This also compiles.
        raise error
    for number in range(options.start, options.start + options.cases):
        (error, seconds), fault = _attempt(target, path, *case(target, options.seed, number)), None
        refused, slowest = refused + isinstance(error, InsembError), max(slowest, seconds)
        if error and not isinstance(error, InsembError):
            last = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}: {error}"
        elif options.untimed:
            continue
        elif seconds > SLOW_SECONDS:
            fault = f"it took {seconds:.1f} s"
        elif number % 10 == 0 and seconds > 0.3:
            growth = _attempt(target, path, *case(target, options.seed, number, longer=3))[1] / seconds
            fault = f"three times the size took {growth:.1f} times as long" if growth > 6 else None
        if fault:
            faults.append(f"{path.replace(path.with_stem(f'{target.name}-{options.seed}-{number}'))}: {fault}")
    path.unlink(missing_ok=True)
    return [target.name, options.cases, options.cases - refused, refused, f"{slowest:.2f} s", len(faults) - before]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help="[default: all]")
    parser.add_argument("--cases", type=int, default=2000, help="for each reader")
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--untimed", action="store_true", help="do not count slow cases as faults")
    options = parser.parse_args()
    folder, faults = Path(tempfile.mkdtemp(prefix="insemb-fuzz-")), list[str]()
    print(f"After a crash or a hang, the input is in {folder}", file=sys.stderr)
    set_quiet()
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as cache:
        if os.environ.get("NUMBA_BOUNDSCHECK") != "1" or "NUMBA_CACHE_DIR" not in os.environ:
            os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=cache)  # The usual cache has no checks.
        _require_bounds_checks()
        known = {each.name: each for each in targets()}
        if unknown := set(options.readers) - set(known):
            parser.error(f"unknown reader: {', '.join(unknown)}. Choose from: {', '.join(known)}")
        rows = (fuzz(known[name], options, folder, faults) for name in options.readers or known)
        table("Fuzzing", ["reader", "cases", "read", "refused", "slowest", "faults"], rows)
    if faults:
        sys.exit("\n".join(faults))
    folder.rmdir()


if __name__ == "__main__":
    main()
