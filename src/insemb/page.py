"""Self-contained HTML pages with tables and plots. Whatever is put into one stays text."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from insemb.storage import atomic_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY = "#1f5fa8", "#d9662b", "#2e8b57", "#8a8f98"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2330; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #dde1e7 }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3rem .9rem .3rem 0; border-bottom: 1px solid #e8ebef; vertical-align: top }
td { overflow-wrap: anywhere }
figure { display: inline-block; margin: .5rem 1rem .5rem 0; vertical-align: top; max-width: 100% }
figcaption { color: #596070; font-size: 13px; width: 0; min-width: 100% }
img { max-width: 100% }
"""
_DOTS_PER_INCH = 150


def literal(text: str) -> str:
    """A label that matplotlib draws as it is, and not as mathematics."""
    return text.replace("$", r"\$")


def canvas(width: float = 5, height: float = 3.8) -> tuple["Figure", Any]:
    """A figure of so many inches and its axes, in the pages' style. It needs no screen and no global state."""
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    return figure, axes


def picture(figure: "Figure", kind: str = "png") -> bytes:
    drawn = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A glyph that the font lacks.
        figure.savefig(drawn, format=kind, dpi=_DOTS_PER_INCH)
    return drawn.getvalue()


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), list[str]()

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def items(self, texts: Iterable[str]) -> None:
        self._parts.append("<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>")

    def table(self, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
        def line(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

        self._parts += ["<table>", line("th", header), *(line("td", row) for row in rows), "</table>"]

    @contextmanager
    def plot(self, caption: str, width: float = 5, height: float = 3.8) -> Iterator[Any]:
        """Yield matplotlib axes, and add what was drawn on them. Pass users' text through `literal`."""
        figure, axes = canvas(width, height)
        yield axes
        source = "data:image/png;base64," + base64.b64encode(picture(figure)).decode()
        self._parts.append(
            f'<figure><img src="{source}" width="{round(width * 96)}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def write(self, path: Path) -> None:
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            f"<title>{self._title}</title><style>{_STYLE}</style><h1>{self._title}</h1>"
        )
        with atomic_file(path) as file:
            file.write("\n".join([head, *self._parts, "</html>"]).encode(errors="replace"))
