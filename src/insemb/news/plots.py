"""The pictures of the news report."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, font_manager, ticker
from scipy.stats import rankdata

from insemb.news.alerts import Alert
from insemb.news.history import Article
from insemb.news.times import DAY, Span, uncovered
from insemb.page import BLUE, GREEN, GREY, ORANGE, Page, literal

_CLOUD_WORDS = 60
_SHORTEST_GAP = DAY / 4
_LONGEST_TIMELINE = 20 * 365


def timeline(
    page: Page,
    title: str,
    articles: Sequence[Article],
    alerts: Sequence[Alert],
    covered: Collection[Span],
    failed: Sequence[Span],
) -> None:
    days = np.array([article.published // DAY for article in articles], int)
    first = max(days.min(), days.max() - _LONGEST_TIMELINE) - 1
    counts = np.bincount(days[days >= first] - first)
    edges = first + np.arange(len(counts) + 1)
    unknown = [*uncovered(days.min() * DAY + DAY, days.max() * DAY, covered), *failed]
    with page.plot(f"{title}: articles a day. Grey days are unknown, not quiet.", 10.5, 2.8) as axes:
        axes.stairs(counts, edges, fill=True, color=BLUE, linewidth=0.4, edgecolor=BLUE)
        spans = [(start / DAY, (end - start) / DAY) for start, end in unknown if end - start > _SHORTEST_GAP]
        axes.broken_barh(spans, (0, counts.max() * 1.15), color=GREY, alpha=0.25, linewidth=0, zorder=0)
        for kind, colour, height in (("anomaly", ORANGE, 1.12), ("warning", GREEN, 1.05)):
            if moments := [alert.time / DAY for alert in alerts if alert.kind == kind]:
                axes.plot(moments, [counts.max() * height] * len(moments), "v", color=colour, markersize=5, label=kind)
        if alerts:
            axes.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))
        axes.set(xlim=(edges[0], edges[-1] + 1), ylim=(0, counts.max() * 1.18))
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))


def cloud(page: Page, caption: str, weights: Mapping[str, float]) -> None:
    """In matplotlib's font, which has the Latin, Greek and Cyrillic letters of all EU languages."""
    if not weights:
        page.paragraph(f"{caption}: no words.")
        return
    from wordcloud import WordCloud

    drawn = WordCloud(
        font_manager.findfont("DejaVu Sans"),
        width=510,
        height=390,
        background_color="white",
        max_words=_CLOUD_WORDS,
        max_font_size=64,
        random_state=0,
        color_func=lambda *_, font_size, **__: ORANGE if font_size > 40 else BLUE if font_size > 22 else "#596070",
    ).generate_from_frequencies(dict(weights))
    with page.plot(caption, 3.4, 2.6) as axes:
        axes.imshow(drawn.to_image())
        axes.set_axis_off()


def _rank_correlation(one: Any, other: Any) -> float:
    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def _amounts(axes: Any, name: str, values: Any) -> None:
    axes.set_yscale("log" if np.min(values) > 0 else "symlog")
    axes.set_ylabel(literal(name), fontsize=9)
    few_decades = np.max(values) < 30 * np.min(values)
    axes.yaxis.set_major_formatter(plain := ticker.FuncFormatter(lambda value, _: f"{value:,.{int(value < 1)}f}"))
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    if few_decades:
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(plain)


def against(page: Page, label: str, counts: Any, name: str, values: Any) -> None:
    with page.plot(f"{label}: rank correlation {_rank_correlation(counts, values):.2f}", 3.4, 2.8) as axes:
        spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
        axes.scatter(np.add(counts, spread), values, 9, BLUE, alpha=0.45, linewidths=0)
        axes.set_xlabel(label.lower(), fontsize=9)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, min_n_ticks=1))
        _amounts(axes, name, values)


def topic_links(page: Page, names: Sequence[str], shares: Any, name: str, values: Any) -> None:
    with page.plot(f"Each topic's share of the lexicon's words: rank correlation with {name}", 3.4, 2.8) as axes:
        links = [_rank_correlation(share, values) for share in shares.T]
        axes.barh(names, links, color=[ORANGE if link > 0 else BLUE for link in links])
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.invert_yaxis()


def narrowing(page: Page, caption: str, name: str, path: pd.DataFrame) -> None:
    actual = path["actual"].dropna().to_numpy(float)[:1]
    with page.plot(caption + ". The dashed line is the outcome." * len(actual), 3.4, 2.4) as axes:
        axes.fill_between(path["days"], path["lower"], path["upper"], color=BLUE, alpha=0.18, linewidth=0)
        axes.vlines(path["days"], path["lower"], path["upper"], color=BLUE, alpha=0.4, linewidth=0.8)
        axes.plot(path["days"], path["prediction"], "o-", color=BLUE, markersize=3)
        for value in actual:
            axes.axhline(value, color=ORANGE, linestyle="--", linewidth=1)
        axes.set_xlabel("days since the start", fontsize=9)
        _amounts(axes, name, [*path["lower"], *path["upper"], *actual])
