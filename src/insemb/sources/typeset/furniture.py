"""What a page has besides its prose: running headers, page numbers, footnotes, contents and tables of figures."""

import re
from collections import defaultdict
from collections.abc import Iterable

from insemb.sources.law.numbering import article_number
from insemb.sources.typeset.mending import BREAK

_EDGE_LINES = 6
_LONGEST_NOTE = 6000  # A whole page of the Journal.
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:p[a-z]{0,5}|seite|blz|sid[ae]|str[a-z]*)\W*)?(?:\d{1,4}(?:\D{1,5}\d{1,4})?|[ivx]{1,5})\W*", re.I
)
_LEADER = re.compile(r"(?:\. ?){5}|…{2}|_{5}|·{4}")
_FIGURE = re.compile(r"[-–+(€$£]*\d[\d.,']*(?:[%)€]|[kmKM]|bn|pp|pts?)*|[-–—%€]|n[./]?a\.?|[RC]\d{4}", re.I)
_FIGURE_ENDS = frozenset("0123456789%)€-–—")
# The Official Journal raises the number between the brackets, which puts it on a line of its own.
_RAISED = re.compile(r"\(\n(\d{1,3}|\*+)\n?\)")
_NOTE_END = re.compile(r"[\d)’a-z]{2}\. *(?=\n)")
_FOOTNOTE = re.compile(r"\(?\d{1,2}\)? ?[^\W\d_]")


def without_journal_notes(page: str) -> str:
    """Leave out the Official Journal's footnotes and their calls. A note runs to its call, or else to its last stop."""
    parts, done = list[str](), 0
    while raised := _RAISED.search(page, done):
        before, done = page[done : raised.start()], raised.end()
        starts_line = before.endswith("\n") or not (before or parts)
        if starts_line and page[done : done + 20].lstrip(" \xa0")[:1].isupper():
            limit = done + _LONGEST_NOTE
            call = re.compile(rf"\n[^\S\n]*\({re.escape(raised[1])}\)").search(page, done, limit)
            end = call or _NOTE_END.search(page, done, limit)
            done = end.end() if end else min(limit, len(page))
        if kept := before.rstrip():
            parts.append(kept)
    return "".join(parts) + page[done:]


def _shape(line: str) -> str:
    return _DIGITS.sub("#", line).replace(" ", "").lower()


def _edges(lines: list[str]) -> tuple[list[int], list[int]]:
    """The places of the first lines and of the last, each from the edge inward."""
    top = [at for at, line in enumerate(lines[: 3 * _EDGE_LINES]) if line]
    bottom = [at for at in range(len(lines) - 1, max(len(lines) - 3 * _EDGE_LINES, 0) - 1, -1) if lines[at]]
    return top[:_EDGE_LINES], bottom[:_EDGE_LINES]


def _key(line: str) -> str:
    """Headers may differ in their numbers. Sentences that do are different sentences."""
    return line if line[-1] in ".;:," and len(line) > 40 else _shape(line)


def without_running_lines(pages: list[list[str]]) -> list[list[str]]:
    """Peel off each page's edges the page numbers, and the lines that nearby pages have there too."""
    edges = list(map(_edges, pages))
    keys = [{at: _key(lines[at]) for at in {*top, *bottom}} for lines, (top, bottom) in zip(pages, edges, strict=True)]
    seen: defaultdict[str, set[int]] = defaultdict(set)
    for number, page_keys in enumerate(keys):
        for key in page_keys.values():
            seen[key].add(number)

    def is_running(line: str, key: str, number: int) -> bool:
        where = seen[key]
        if len(line) < 25 and _PAGE_NUMBER.fullmatch(line) and line[-1] not in ".)":
            return True
        if len(where) < min(3, max(len(pages), 2)) or where.isdisjoint(
            (number - 2, number - 1, number + 1, number + 2)
        ):
            return False
        like_prose = line[-1] in ".;:," or BREAK in line or (len(line) > 50 and len(where) < 6)
        return not article_number(line) and (not like_prose or 3 * len(where) > len(pages))

    result = []
    for number, (lines, sides) in enumerate(zip(pages, edges, strict=True)):
        dropped = set()
        for side in sides:
            misses = 0
            for at in side:
                key = keys[number][at]
                if (not misses or 2 * len(seen[key]) > len(pages) > 3) and is_running(lines[at], key, number):
                    dropped.add(at)
                else:
                    misses += 1
        kept = [line for at, line in enumerate(lines) if at not in dropped]
        filled = [at for at, line in enumerate(kept) if line]
        result.append(kept[filled[0] : filled[-1] + 1] if filled else [])
    return result


def without_footnotes(lines: list[str], following: list[str]) -> list[str]:
    """Leave out the notes that part a sentence from its end on the `following` page."""
    if following and following[0][:1].islower() and lines and lines[-1][-1:] in ".)":
        for at in range(max(len(lines) - 10, 1), len(lines)):
            note = _FOOTNOTE.match(lines[at])
            before = lines[at - 1] or lines[at - 2]
            if note and note[0][-1].isupper() and before[-1:] not in ".:;":
                return lines[: at - (not lines[at - 1])]
    return lines


def _final_figures(line: str) -> int:
    """How many cells at the end of a line are figures, up to three. Dot leaders count as two."""
    if line[-1] not in _FIGURE_ENDS:
        return 2 if ("...." in line or ". . ." in line or "……" in line) and _LEADER.search(line) else 0
    if _LEADER.search(line):
        return 3
    count = 0
    for cell in reversed(line.rsplit(None, 3)[-3:]):
        if cell[-1] == "," or not _FIGURE.fullmatch(cell):
            break
        count += 1
    return count


def _carries_on(before: str, line: str, after: str) -> bool:
    """Whether a line that ends in figures looks like the middle of a sentence."""
    wordy = sum(word.islower() for word in line.split())
    return wordy >= 5 and (after[:1].islower() or line[0].islower() or (len(before) > 60 and before[-1].islower()))


def _near(places: Iterable[int], reach: int) -> set[int]:
    return {at + step for at in places for step in range(-reach, reach + 1) if step}


def table_lines(lines: list[str]) -> set[int]:
    """The places of the rows of tables and of contents, and of the short labels among them."""
    filled = [at for at, line in enumerate(lines) if line]
    text = [lines[at] for at in filled]
    figures = {at: count for at, line in enumerate(text) if (count := _final_figures(line))}
    for at, count in list(figures.items()):
        prose = count < 3 and _carries_on(text[at - 1] if at else "", text[at], "".join(text[at + 1 : at + 2]))
        if prose or article_number(text[at]):
            del figures[at]
    neighbours = _near(figures, 2)
    rows = {at for at, count in figures.items() if at in neighbours or count > 2 or len(text[at]) < 12}
    # A lone number ends many a line of prose, and two such lines may meet. Three make a table.
    rows = {at for at in rows if figures[at] > 1 or len(rows.intersection(range(at - 4, at + 5))) > 2}
    for at in _near(rows, 2).intersection(range(len(text))) - rows:
        between = not rows.isdisjoint((at - 1, at - 2)) and not rows.isdisjoint((at + 1, at + 2))
        label = len(text[at]) < (90 if between else 40) and (between or at + 1 in rows)
        if label and text[at][-1] not in ".:;" and not article_number(text[at]):
            figures[at] = -1
    return {filled[at] for at, count in figures.items() if at in rows or count < 0}
