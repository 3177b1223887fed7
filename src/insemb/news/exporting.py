"""The store as a table."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from insemb.news.store import NO_PAGE, READ, Store
from insemb.news.times import written
from insemb.sources.tables import write_table

_CELL = 32_000  # Excel spills what is over 32,767 characters into other cells, where it may run as a formula.
_HEADER = "published title source url text lang peril place event copies note".split()
# One of each story's articles: the first of those whose page was read.
_STORIES = f"""
SELECT published, title, source, url, text, lang, event, figures, page, copies,
    (SELECT group_concat(subject, char(10)) FROM links WHERE article = id AND kept)
FROM (SELECT id, row_number() OVER (story ORDER BY page != '{READ}', text = '', published, id) AS place,
          count(*) OVER story - 1 AS copies
      FROM kept WINDOW story AS (PARTITION BY coalesce(nullif(story, 0), id)))
JOIN articles USING (id) WHERE place = 1 ORDER BY published, id
"""


def _cell(text: str) -> str:
    return text.encode("utf-16-le")[: 2 * _CELL].decode("utf-16-le", "ignore") if len(text) > _CELL // 2 else text


def write_stories(store: Store, path: Path) -> None:
    """A row for each story, with the number of its other copies."""
    figures = store.rows("SELECT figures FROM kept WHERE figures != ''")
    names = [
        name for name in dict.fromkeys(name for row in figures for name in json.loads(row[0])) if name not in _HEADER
    ]
    subjects = {subject.key: subject for subject in store.subjects()}

    def rows() -> Iterator[Sequence[object]]:
        yield [*_HEADER, *names]
        for published, title, source, url, text, lang, event, stated, page, copies, keys in store.db.execute(_STORIES):
            about = [subjects[key] for key in sorted(keys.split("\n"))] if keys else []
            perils, places = ("; ".join(dict.fromkeys(each[part] for each in about)) for part in (0, 1))
            note = "" if page in (READ, NO_PAGE) else f"page not read: {page}"
            values = json.loads(stated or "{}")
            known = [
                written(published),
                title,
                source,
                url,
                _cell(text),
                lang,
                perils,
                _cell(places),
                event,
                copies,
                note,
            ]
            yield [*known, *(values.get(name, "") for name in names)]

    write_table(path, rows())
