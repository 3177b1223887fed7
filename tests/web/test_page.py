import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import insemb
from insemb import severity

MARKUP = "<img/src=x/onerror=document.title='ran'>"
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS.split())


@pytest.fixture
def visit(browser, start):
    """Opens the page. No script may fail, nothing may be blocked, and every request goes to the explorer."""
    page, faults, requests = browser.new_page(locale="en-GB"), [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(*options):
        page.server = start(*options)
        page.goto(page.server.address)
        return page

    yield open_page
    page.close()
    assert faults == [] and all(url.startswith(page.server.address) for url in requests)


def look_up(page, term):
    page.get_by_role("combobox", name="Term", exact=True).fill(term)
    page.keyboard.press("Enter")


def test_from_three_letters_to_the_law(filled, visit):
    page = visit()
    page.locator("#term").press_sequentially("risk m")
    expect(page.locator("#term-options li").first).to_have_text("risk margin")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    for name in "general", "insurance":
        nearest = [each.term.replace("_", " ") for each in insemb.load("en", name).similar("risk margin")]
        expect(page.locator(f"#neighbours [data-model={name}] li a")).to_have_text(nearest)
    expect(page.locator("#map a")).to_have_count(21)
    expect(page.locator("#map .centre text")).to_have_text("risk margin")
    expect(page.locator(".translation .best")).to_have_text(["risicomarge", "marge de risque"])
    expect(page.locator("[data-lang=fr] mark")).to_have_text(["risk margin", "marge de risque"])

    page.locator("[data-lang=nl] .best").click()
    expect(page.locator("#lang")).to_have_value("nl")
    expect(page.locator("[data-lang=en] .best")).to_have_text("risk margin")
    page.go_back()
    expect(page.locator("#map .centre text")).to_have_text("risk margin")
    page.locator("#map text").nth(1).click()
    expect(page.locator("#term")).to_have_value(nearest[0])

    page.get_by_role("link", name="Analogies").click()
    for box, term in zip("abc", ("strom", "tiger", "claim"), strict=True):
        page.locator(f"#{box}").fill(term)
    page.keyboard.press("Enter")
    page.locator("#answers .chip", has_text="storm").first.click()
    expected = insemb.load("en", "general").analogy("storm", "tiger", "claim")[0].term
    expect(page.locator("#answers [data-model=general] li a").first).to_have_text(expected)

    page.get_by_role("link", name="Terms").click()
    page.locator("#lang").select_option("de")
    look_up(page, "storm")
    expect(page.locator("#neighbours [data-model=mine] li")).to_have_count(10)
    expect(page.locator("#translations")).to_contain_text("has not been linked")


def test_an_empty_home_fills_and_markup_stays_text(visit, add_words, tmp_path):
    page = visit()
    expect(page.get_by_text("There are no word models yet")).to_be_visible()
    page.get_by_role("link", name="Severity").click()
    expect(page.get_by_text("No severity model is open")).to_be_visible()
    page.get_by_role("link", name="Terms").click()

    add_words("en", ["storm", MARKUP])
    look_up(page, "storm")
    expect(page.locator("#neighbours li a")).to_have_text([MARKUP])
    expect(page.locator("#map text").last).to_contain_text(MARKUP[:30])
    page.locator("#term").fill("<im")
    expect(page.locator("#term-options li")).to_have_text([MARKUP])
    look_up(page, "<b>hail</b>")
    expect(page.locator("#neighbours")).to_contain_text("does not know “<b>hail</b>”")
    assert page.locator("main img, main b").count() == 0

    page.server.kill()
    look_up(page, "storm")
    expect(page.locator("#neighbours")).to_contain_text("The explorer has stopped")


def test_a_pasted_report_has_its_telling_words_marked(storms, visit):
    page, text = visit("--severity", storms), f"🌪️🏠 {MARKUP}\nThe roof collapsed, and the door was scratched."
    page.get_by_role("link", name="Severity").click()
    page.get_by_label("Paste a report").fill(text)
    page.get_by_role("button", name="Estimate").click()
    expect(page.locator(".marked mark.raises")).to_contain_text(["collapsed"])
    expect(page.locator(".marked mark.lowers")).to_contain_text(["scratched"])
    assert page.locator(".marked").text_content() == text and page.locator("main img").count() == 0
    shown = float(page.locator(".amount").inner_text().replace(",", ""))
    assert shown == pytest.approx(severity.load(storms).explain(text).prediction, rel=0.01)
