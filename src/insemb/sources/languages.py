"""Sorting a document's paragraphs by language."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from insemb.errors import UnreadableError
from insemb.sources.documents import Document, word_count
from insemb.text.identify import identify
from insemb.text.languages import language

# Less than this of a second language in a document is a quotation, unless that language was asked for.
_FEWEST_WORDS = 200


def by_language(document: Document, expected: str | None = None) -> dict[str | None, list[str]]:
    """The paragraphs in each language. Those in none are garbage in a PDF, and elsewhere headings and lists."""
    if document.act and document.act.lang:
        return {document.act.lang: document.paragraphs}
    codes = identify(document.paragraphs, expected)
    sizes: Counter[str] = Counter()
    for code, paragraph in zip(codes, document.paragraphs, strict=True):
        if code:
            sizes[code] += len(paragraph)
    default = None if document.is_pdf else max(sizes, key=sizes.__getitem__, default=expected)
    groups = defaultdict(list)
    for code, paragraph in zip(codes, document.paragraphs, strict=True):
        groups[code or default].append(paragraph)
    if word_count(groups.get(None, [])) > 9 * sum(word_count(group) for code, group in groups.items() if code):
        return {None: document.paragraphs}
    return dict(groups)


def describe(words: Counter[str | None]) -> str:
    """Such as "1,200 words in English, 30 in no known language"."""
    parts = [
        f"{count:,}{'' if at else ' words'} in {language(code).name if code else 'no known language'}"
        for at, (code, count) in enumerate(words.most_common())
    ]
    return ", ".join(parts)


def _unusable(document: Document, found: str | None, wanted: str | None) -> UnreadableError:
    """Why a document that is mainly in the language `found` serves no model."""
    if found is None:
        cause = "garbled, or not prose: it has no sentences in an EU language"
        return UnreadableError(document.name, cause, "Run OCR on it, or leave it out")
    remedy = f"Read it with --lang {found}" if wanted else f"Train a model first: insemb train-wiki --lang {found}"
    return UnreadableError(document.name, f"in {language(found).name}", remedy)


@dataclass
class Sorter:
    """Takes the text in `langs` from documents. `asked` is the one language that the user named, if any."""

    langs: list[str]
    asked: str | None
    problems: list[UnreadableError] = field(default_factory=list)
    left_out: Counter[str | None] = field(default_factory=Counter)

    def take(self, document: Document) -> dict[str, list[str]]:
        """The paragraphs of each language. A document without any becomes a problem."""
        groups = by_language(document, self.asked)
        sizes = Counter({code: word_count(paragraphs) for code, paragraphs in groups.items()})
        main = sizes.most_common(1)[0][0]
        used = {
            code: groups[code]
            for code in self.langs
            if code in groups and (code in (main, self.asked) or sizes[code] >= _FEWEST_WORDS)
        }
        if not used:
            self.problems.append(_unusable(document, main, self.asked))
        self.left_out.update({code: size for code, size in sizes.items() if code not in used})
        return used
