"""Markdown and text files, as pages of lines."""

import html
import re
from statistics import quantiles

_PAGE_BREAK = re.compile(r"\f|^[-=# <!\[]*page[ _]?(?:\d+|break)[-= >\]]*$", re.I | re.M)
_RULE = re.compile(r"^[ \t]*[-=_*]{3,}[ \t]*$", re.M)
_INNER_STOP = re.compile(r"[a-zà-ž]{2}[.,] [^\W\d]")
_MARKDOWN = [
    (re.compile(pattern, re.M), plain)
    for pattern, plain in (
        (r"\A---\n(?:\w[^\n:]*:[^\n]*\n(?>(?!---\n)[ -]+\S[^\n]*\n)*){1,100}\n*---\n", ""),  # front matter
        (r"^```[^`]{0,20000}^```|\$\$[^$]{0,5000}\$\$|<!--[^>]{0,5000}-->", "\n"),
        (r"\$[^$\s][^$\n]{0,200}(?<=[^$\s])\$(?!\d)|\$\w\$", " "),  # formulas
        (r"!\[[^\[\]\n]{0,500}\]\([^()\n]*\)|\[\^\w+\]|<sup>[^<\n]{0,20}</sup>", ""),
        (r"^[ \t]*(?:[-*+]|\d+\.) \[[^\[\]\n]*\]\(#[^()\n]*\)[ \t]*$", ""),  # contents
        (r"\[([^\[\]\n]{0,500})\]\([^()\n]*\)", r"\1"),
        (r"</?[a-zA-Z][^<>\n]{0,500}>", " "),
        (r"^ {0,3}#{1,6} +(.*)$", r"\n\1\n"),
        (r"^ {0,3}(?:> ?)+", ""),
        (r"^([ \t]*)[*+] ", r"\1- "),
        (r"\*+|`+|\\(?=[^\w\s])", ""),
        (r"_(?:(?<!\w_)_{0,2}|_{0,2}(?!\w))", ""),
        (r"^[ \t]*\|(.*)$", r"\n\1\n"),
        (r"[ :-]{0,200}\|[ :|-]*", " "),
    )
]


def is_typeset(text: str) -> bool:
    """Whether the start of a text file shows page breaks, or prose wrapped at a fixed width."""
    text = text[:200_000].replace("\r\n", "\n")
    if len(_PAGE_BREAK.findall(text)) > 1 or "\f" in text:
        return True
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if len(lines) < 2:
        return False
    width = quantiles(map(len, lines), n=10, method="inclusive")[-1]
    pairs = zip(lines, lines[1:], strict=False)  # noqa: RUF007
    wrapped = sum(len(line) > 0.7 * width and line[-1] not in ".:;!?" and after[0].islower() for line, after in pairs)
    return width < 200 and 4 * wrapped > len(lines) and 10 * len(_INNER_STOP.findall(text)) > wrapped


def text_pages(text: str, markdown: bool) -> list[str]:
    pages = _PAGE_BREAK.split(text.replace("\r\n", "\n"))
    for pattern, plain in _MARKDOWN if markdown else ():
        pages = [pattern.sub(plain, page) for page in pages]
    return [_RULE.sub("", html.unescape(page) if markdown else page) for page in pages]
