import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import report, write_pdf

import insemb
from insemb import InsembError, UnreadableError
from insemb.sources import workers
from insemb.sources.collection import _listed, _rows
from insemb.sources.documents import read_document
from insemb.sources.typeset.paragraphs import paragraphs
from insemb.sources.typeset.text_files import text_pages

SENTENCES = list(dict.fromkeys(report(60).splitlines()))
PROSE = " ".join(SENTENCES)
DUTCH = "De verzekeraar is niet verplicht om de schade te vergoeden die door het gebruik van een auto is ontstaan."


def text_of(path):
    return " ".join(read_document(path).paragraphs)


def in_pages(lines, size):
    return [lines[at : at + size] for at in range(0, len(lines), size)]


def test_headers_page_numbers_contents_and_figures_go(tmp_path):
    contents = ["Summary . . . . . . . . 2", "Risk profile ............ 3"]
    figures = ["Gross premiums 1,204 1,310", "Claims (812) (790)", "Ratio 67.4% 60.3%"]
    body = [contents, *in_pages(textwrap.wrap(PROSE, 90), 12), figures]
    pages = [["Example NV | SFCR 2025", *lines, f"Page {number} of 9"] for number, lines in enumerate(body, 1)]
    assert text_of(write_pdf(tmp_path / "r.pdf", pages)) == PROSE


@pytest.mark.parametrize("order", ["by column", "by row", "by row, out of step"])
def test_two_columns_read_as_printed(tmp_path, order):
    lines = textwrap.wrap(PROSE, 45)
    half, drop = (len(lines) + 1) // 2, 6 * order.endswith("step")
    placed = [
        (50 + 260 * (at >= half), 800 - 12 * (at % half) - drop * (at >= half), line) for at, line in enumerate(lines)
    ]
    drawn = placed if order == "by column" else sorted(placed, key=lambda line: -line[1])
    assert text_of(write_pdf(tmp_path / "r.pdf", [drawn])) == PROSE


def test_bold_drawn_twice_is_read_once(tmp_path):
    line = "The board is in charge of the risk policy."
    assert text_of(write_pdf(tmp_path / "r.pdf", [[(60, 700, line), (60.3, 700, line)]])) == line


@pytest.mark.parametrize(
    ("printed", "meant"),
    [
        ("De verze-\nkering is duur.", "De verzekering is duur."),
        ("Een levens-\nen schadeverzekering.", "Een levens- en schadeverzekering."),
        ("The cost-of-\ncapital is long-\nterm capital3.", "The cost-of-capital is long-term capital."),
        ("Non-life is non-\nlife.", "Non-life is non-life."),
        ("The ﬁnancial beneﬁt of rein\xad\nsurance.", "The financial benefit of reinsurance."),
        (
            "A sub\x19module is a module, as a non\x19life risk is life.",
            "A sub-module is a module, as a non-life risk is life.",
        ),
    ],
)
def test_words_are_mended(printed, meant):
    assert paragraphs([printed]).paragraphs == [meant]


def test_a_footnote_does_not_part_a_sentence():
    pages = ["The board has decided that the margin for each of the risks\n1 See the annual report.", "must be raised."]
    assert paragraphs(pages).paragraphs == [
        "The board has decided that the margin for each of the risks must be raised."
    ]


@given(st.lists(st.text("ab A1.-–()\n\r\f\xad\ufffe\x19•*_|[]$", max_size=60), max_size=5))
def test_any_pages_give_single_lines(pages):
    for each in pages, text_pages("\f".join(pages), markdown=True):
        assert all(line and "\n" not in line and "\ufffe" not in line for line in paragraphs(each).paragraphs)


def test_every_format_gives_the_same_sentences(tmp_path):
    wrapped = "\n".join(textwrap.wrap(PROSE, 80))
    files = {
        "r.html": f"<html><nav>Home</nav><script>x()</script><p>{wrapped.replace('risk', '<b>ri</b>sk')}</p></html>",
        "r.md": "---\ntitle: x\n---\n" + wrapped.replace("margin", "[**margin**](http://x.test)"),
        "r.TXT": wrapped.replace("\n", "\r\n"),
    }
    (tmp_path / "plain.txt").write_text("\n".join(SENTENCES), "utf-8")
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
        assert list(insemb.sentences("en", tmp_path / name)) == list(insemb.sentences("en", tmp_path / "plain.txt"))


def test_other_languages_and_repeats_are_left_out(tmp_path, capsys):
    last_year = [*SENTENCES[:20], "The ratio of the group was 180% in 2024, which is above the limit."]
    (tmp_path / "a.md").write_text("\n\n".join([*last_year, DUTCH, DUTCH.replace("auto", "fiets")]), "utf-8")
    (tmp_path / "b.md").write_text("\n\n".join(last_year).replace("180% in 2024", "195% in 2025"), "utf-8")
    assert len(list(insemb.sentences("en", tmp_path))) == len(last_year)
    assert "Left out 38 words in Dutch" in capsys.readouterr().err


def test_bad_files_are_named_with_their_cause(tmp_path):
    good = write_pdf(tmp_path / "good.pdf", [SENTENCES[:30]])
    write_pdf(tmp_path / "encrypted.pdf", [SENTENCES[:30]], encrypt="secret")
    write_pdf(tmp_path / "scanned.pdf", [[], []])
    write_pdf(tmp_path / "garbled.pdf", [["A informaÁ„o da polÌtica n„o est· disponÌvel para a gest„o."] * 9])
    write_pdf(tmp_path / "only tables.pdf", [[f"Assets R{row:04} {row},512 4,000" for row in range(40)]])
    (tmp_path / "broken.pdf").write_bytes(good.read_bytes()[:300])
    (tmp_path / "empty.pdf").touch()
    jobs = [workers.Job(path, path.stem) for path in sorted(tmp_path.iterdir())]
    for job, result in zip(jobs, workers.read_documents(jobs, 2), strict=True):
        assert result.paragraphs if job.name == "good" else result.cause.startswith(job.name)


def test_a_cipher_of_letters_is_garbage(tmp_path):
    shifted = [line.translate({code: code + 3 for code in range(97, 120)}) for line in SENTENCES[:40]]
    with pytest.raises(UnreadableError, match="garbled"):
        list(insemb.sentences("en", write_pdf(tmp_path / "r.pdf", [shifted])))


def test_a_file_that_hangs_costs_only_itself(tmp_path, monkeypatch):
    job = workers.Job(write_pdf(tmp_path / "r.pdf", [SENTENCES[:9]]), "r")
    monkeypatch.setattr(workers, "SECONDS_PER_FILE", 0.001)
    worker = workers._Worker()
    assert "took too long" in worker.read(job).cause
    monkeypatch.undo()
    assert worker.read(job).paragraphs
    worker.stop()


def test_a_list_of_addresses_is_downloaded_once(tmp_path, server, capsys):
    server.files["/a%20b.pdf"] = write_pdf(tmp_path / "r.pdf", [SENTENCES[:9]]).read_bytes()
    server.files["/wall.pdf"] = b"<html>Accept our cookies</html>"
    rows = [f"Mutualité;2025;{server.url}/{name}.pdf" for name in ("gone", "a b", "wall")]
    (tmp_path / "list.csv").write_text(
        "\n".join(["Our reports", "", "Name;Year;Url", *rows, "Other;2025;see site"]), "cp1252"
    )
    for _ in range(2):
        assert len(list(insemb.sentences("en", tmp_path / "list.csv"))) == 9
    assert [path for _, path, _ in server.requests].count("/a%20b.pdf") == 1
    messages = capsys.readouterr().err
    assert "line 7, is without an address" in messages
    assert "gone.pdf is a dead link: HTTP 404" in messages and "wall.pdf is a dead link" in messages


def test_real_hard_reports(data):
    causes = {"1020": "garbled", "2024": "only tables", "AVP_": "scanned", "Gene": "garbled"}
    for path in (data / "sfcr" / "hard").iterdir():
        with pytest.raises(InsembError, match=causes[path.name[:4]]):
            read_document(path)


def test_a_real_report_has_pdfplumbers_words(data):
    import pdfplumber

    path = data / "law" / "eiopa-guidelines" / "Guidelines_on_Own_Risk_Solvency_Assessment.pdf"
    with pdfplumber.open(path) as pdf:
        theirs = set(insemb.tokenise(" ".join(page.extract_text() for page in pdf.pages), "en"))
    ours = set(insemb.tokenise(text_of(path), "en"))
    assert len(ours & theirs) > 0.97 * len(ours | theirs)


def test_the_real_lists_of_addresses(data):
    for path in (data / "sfcr").glob("*.csv"):
        addresses, _, lacking = _listed(path, _rows(path, "utf-8"))
        assert len(addresses) == path.read_bytes().count(b",http") > 10 and not lacking
