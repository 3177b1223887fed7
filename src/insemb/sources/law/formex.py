"""Formex 4, the XML of the Official Journal and of consolidated acts."""

import re
from collections.abc import Iterator

from lxml import etree

from insemb.errors import UnreadableError
from insemb.sources.law.acts import Act, Block, Role, provisions
from insemb.sources.law.numbering import identifier_number

_SKIPPED = {
    *("BIB.INSTANCE", "BIB.DOC", "FAM.COMP", "INFO.CONSLEG", "GR.ANNOTATION", "GR.NOTES", "GR.CORRIG", "NOTE", "TOC"),
    *("TBL", "FORMULA", "FORMULA.S", "INCL.ELEMENT", "FINAL", "PREAMBLE.FINAL", "DOC"),
}
_INLINE = {"HT", "DATE", "FT", "QUOT.START", "QUOT.END", "REF.DOC.OJ", "LINK", "IE", "EXPR", "EXPONENT", "IND"}
# A number or a defined term shares its line with what follows.
_LEADING = {"NO.P", "NO.PARAG", "PREFIX", "TERM"}
_CHARACTER = re.compile("(?!00[01]|D[89A-F])[0-9A-F]{4}", re.I)  # Neither a control code nor half a character.


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._path: list[str] = []
        self._deletions: set[str] = set()
        self._waiting = False

    def _write(self, text: str | None) -> None:
        if text and not self._deletions and _SKIPPED.isdisjoint(self._path):
            self._pieces.append(text)
            self._waiting &= text.isspace()

    def _flush(self) -> None:
        text, path, self._pieces = " ".join("".join(self._pieces).split()), self._path, []
        if not text:
            return
        if "QUOT.S" in path:
            self.blocks.append(Block(text, Role.NESTED))
        elif path[-4:-1] in (["ANNEX", "TITLE", "TI"], ["CONS.ANNEX", "TITLE", "TI"]):
            self.blocks.append(Block(text, Role.ANNEX))
        elif "TI.ART" not in path:
            division = "DIVISION" in path and "TITLE" in path and "ARTICLE" not in path
            self.blocks.append(
                Block(text, Role.TITLE if "STI.ART" in path else Role.DIVISION if division else Role.NESTED)
            )

    def instruction(self, node: etree._Element) -> None:
        """A consolidated file keeps repealed text, between two processing instructions."""
        target = getattr(node, "target", None)
        if target == "CLG.MDFO" and node.get("ACTION") == "DELETED":
            self._deletions.add(node.get("ID", ""))
        elif target == "CLG.MDFC":
            self._deletions.discard(node.get("IDREF", ""))
        self._write(node.tail)

    def start(self, node: etree._Element) -> None:
        tag = node.tag
        if tag not in _INLINE and tag not in _SKIPPED and not self._waiting and _SKIPPED.isdisjoint(self._path):
            self._flush()
        if tag == "NOTE" and self._pieces:
            self._pieces[-1] = self._pieces[-1].rstrip()
        self._path.append(tag)
        own = not self._deletions and "QUOT.S" not in self._path and "ENACTING.TERMS" in self._path
        if tag in ("ARTICLE", "PARAG") and own and (number := identifier_number(node.get("IDENTIFIER", ""))):
            self.blocks.append(Block("", Role.ARTICLE if tag == "ARTICLE" else Role.PARAGRAPH, number))
        if tag.startswith("QUOT.") and _CHARACTER.fullmatch(code := node.get("CODE", "")):
            self._write(chr(int(code, 16)))
        if tag != "NO.PARAG" or not own:
            self._write(node.text)

    def end(self, node: etree._Element) -> None:
        tag = node.tag
        if _SKIPPED.isdisjoint(self._path):
            if tag in _LEADING:
                self._pieces.append(": " if tag == "TERM" and not self._deletions else " ")
                self._waiting = True
            elif tag not in _INLINE:
                self._flush()
        self._path.pop()
        self._write(node.tail)


def _blocks(root: etree._Element) -> Iterator[Block]:
    reader = _Reader()
    steps = {"start": reader.start, "end": reader.end, "pi": reader.instruction, "comment": reader.instruction}
    for event, node in etree.iterwalk(root, events=("start", "end", "pi", "comment")):
        if isinstance(node.tag, str) or event != "end":  # An entity comes twice, and only its tail counts.
            steps[event if isinstance(node.tag, str) else "pi"](node)
    yield from reader.blocks


def read_formex(parts: list[bytes], name: object) -> Act:
    """An act from its files: the main one, and one for each annex."""
    try:
        roots = [etree.fromstring(part, etree.XMLParser(resolve_entities=False, no_network=True)) for part in parts]
    except etree.XMLSyntaxError as error:
        raise UnreadableError(name, f"broken: its XML is not well formed ({error.msg})", "Download it again") from error
    roots.sort(key=lambda root: (root.tag == "DOC", root.tag.endswith("ANNEX")))
    act = Act(provisions(block for root in roots for block in _blocks(root)))
    act.lang = (roots[0].findtext(".//LG.DOC") or "").lower() or None
    facts = roots[0].find("INFO.CONSLEG")
    if facts is not None:
        act.celex = "3" + facts.get("CONSLEG.REF", "")
        act.version = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", facts.get("START.DATE", "")) or None
    return act
