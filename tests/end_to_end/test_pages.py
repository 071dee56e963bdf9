"""The pages, in a real browser."""

import functools
import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from nner_jax import Document, Entity
from nner_jax.reports.pages import predictions_page
from tests.helpers import documents, write_corpus
from tests.processes import finish, serve

PHONE = {"width": 360, "height": 700}
PLACES = """() => {  // The left edge of each character, from that of the first.
  const walker = document.createTreeWalker(document.querySelector(".text"), NodeFilter.SHOW_TEXT);
  const range = new Range(), lefts = [];
  while (walker.nextNode()) for (let at = 0; at < walker.currentNode.length; at++) {
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + 1);
    lefts.push(range.getBoundingClientRect().left);
  }
  return lefts.map(left => left - lefts[0]);
}"""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    quiet = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="module")
def url(trained):
    process, address = serve(trained)
    yield f"http://{address}/"
    process.terminate()
    finish(process)


def test_the_page_draws_nested_entities_and_keeps_markup_as_text(url, browser):
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    expect(page.locator("p").first).to_contain_text("This is trained.")
    page.fill("#text", text := f"😀 <img src=x>.\n\n{documents()[0].text}")
    expect(page.locator("#view [data-label=DNA] [data-label=protein]").last).to_contain_text("IL")
    assert (page.text_content("#view .text"), page.locator("img").count()) == (text, 0)
    with page.expect_request("**/view") as asked:
        page.press("#text", "End")
        page.type("#text", " ")
    assert asked.value.post_data_json["threshold"] is None  # Each model keeps its own.
    page.fill("#threshold", "1")
    expect(page.locator("#view [data-label]")).to_have_count(0)
    page.goto(f"{url}health")
    page.go_back()
    expect(page.locator("#value")).to_have_text(page.input_value("#threshold"))
    assert all(each.startswith(url) for each in requested)


def test_an_old_answer_is_marked_as_waiting_and_silence_is_reported(url, browser):
    page = browser.new_page()
    page.clock.install()
    page.goto(url)
    page.fill("#text", "Tax")
    expect(page.locator("#view:not(.waiting) [data-label]")).to_have_text("Tax")
    page.route("**/view", lambda route: None)
    with page.expect_request("**/view"):
        page.fill("#text", "Other")
    expect(page.locator("#view.waiting")).to_have_text("Tax")
    expect(page.locator("#status")).to_contain_text("Working")
    page.clock.fast_forward(11_000)
    expect(page.locator("#status")).to_contain_text("has not answered")


@pytest.mark.parametrize(
    "line",
    ["زار [P Tim Cook] [O جامعة [L تكساس]] أمس", "[A_LONG_LABEL a] met [O جامعة [L تكساس]] now"],
)
def test_entities_move_no_character_and_hinder_neither_find_nor_copy(browser, line):
    (marked,), page, places = documents([line]), browser.new_page(), []
    for each in (Document(marked.text), marked):
        page.set_content("".join(predictions_page([each])))
        places.append(page.evaluate(PLACES))
    assert places[1] == pytest.approx(places[0], abs=1.5)
    assert page.evaluate("text => window.find(text)", marked.text)
    assert page.evaluate("getSelection().toString()") == marked.text


def test_a_label_has_one_colour_and_a_score_and_a_tree_their_entity(browser):
    page, entity = browser.new_page(), Entity(2, 5, "X", "b c", 0.5, (4, 5), ((2, 3), (4, 5)))
    styles = []
    for entities in ([entity], [Entity(0, 1, "Y", "a"), entity]):
        page.set_content("".join(predictions_page([Document("a b c", tuple(entities))])))
        bar = page.locator("[data-label=X]")
        styles.append(bar.evaluate("x => getComputedStyle(x).backgroundImage"))
    assert styles[0] == styles[1]
    assert bar.evaluate("x => getComputedStyle(x, '::before').content") == '"X .50 #1"'
    expect(page.locator(".parse small")).to_have_text("#1 X")


def test_the_evaluation_page_filters_counts_and_downloads(browser, cli, tmp_path):
    gold = write_corpus(tmp_path / "gold", documents(["[A x] [B y] z"]))
    guesses = Entity(2, 3, "C", "y", 0.6), Entity(4, 5, "A", "z", 0.9)
    found = write_corpus(tmp_path / "found", [Document("x y z", guesses)])
    cli("evaluate", f"--input={gold}", f"--predictions={found}", f"--output={tmp_path / 'a.html'}")
    page = browser.new_page(viewport=PHONE)
    page.goto((tmp_path / "a.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    expect(page.locator("#facts")).to_contain_text(f"Predictions: {found}Data: {gold}")
    titles = page.locator("article:visible h3")
    expect(titles).to_have_text(["spurious: 1, at 4", "wrong type: 1, at 2", "missed: 1, at 0"])
    page.click("[data-cell='1-2']")
    expect(titles).to_have_text(["wrong type: 1, at 2"])
    page.get_by_role("button", name="A", exact=True).click()
    expect(page.locator(".filters output")).to_have_text(["1", "1", "0", "0"])
    page.get_by_label("missed").uncheck()
    expect(titles).to_have_text(["spurious: 1, at 4"])
    with page.expect_download() as download:
        page.click("#download")
    content = download.value.path().read_text()
    assert (json.loads(content)["kind"], page.text_content("#mistakes")) == ("spurious", content)


def test_the_example_keeps_pasted_text_and_an_empty_result_is_said(url, browser):
    page = browser.new_page()
    page.route(url, lambda route: route.fulfill(body=with_example(route), content_type="text/html"))
    page.goto(url)
    page.fill("#text", "We saw no change.")
    expect(page.locator("#status")).to_have_text("No entities were found.")
    page.click("#example")
    expect(page.locator("#text")).to_have_value("We saw no change.\n\nTax")


def with_example(route):
    return route.fetch().text().replace("</p>", '<button id="example" value="Tax">Try</button>', 1)


def test_a_proxys_error_is_plain_and_can_be_retried(url, browser):
    page = browser.new_page()
    page.goto(url)
    page.route("**/view", lambda route: route.fulfill(status=502, body="<html>Bad Gateway</html>"))
    page.fill("#text", "Tax")
    expect(page.locator("#status.failed")).to_contain_text("HTTP status 502")
    page.unroute("**/view")
    page.click("#retry")
    expect(page.locator("#view [data-label]")).to_have_text("Tax")


def test_an_open_page_follows_a_restart_with_another_model(url, browser):
    page = browser.new_page()
    page.goto(url)
    page.evaluate("""() => {
      document.querySelector("#model").dataset.version = "old";
      document.querySelector("#model bdi").textContent = "an old model";
    }""")
    page.fill("#text", "Tax")
    expect(page.locator("#model")).to_contain_text("This is trained.")
    expect(page.locator("#view:not(.waiting) [data-label]")).to_have_text("Tax")


CAPTIONS = """() => [...document.querySelectorAll("[data-caption]")].map(bar => {
  const box = bar.getClientRects()[0], style = getComputedStyle(bar, "::before");
  const left = box.left + parseFloat(style.left), right = left + parseFloat(style.width) + 6;
  const text = bar.closest(".text").getBoundingClientRect();
  const offset = bar.classList.contains("rtl") ? right - box.right : left - box.left;
  return Math.abs(offset) < 2 && left >= text.left - 1 && right <= text.right + 1;
})"""


@pytest.mark.parametrize("line", ["a [A_LONG_LABEL b] ", "زار [PERSON Tim] ", "to [CITY تكساس] "])
def test_captions_start_at_their_entity_and_are_whole_on_a_phone(browser, line):
    page = browser.new_page(viewport=PHONE)
    page.set_content("".join(predictions_page(documents([line * 40]))))
    assert page.evaluate(CAPTIONS) == [True] * 40


def test_a_long_parse_and_a_table_of_things_fit_a_phone(browser):
    text = "transcription " * 8
    words = [(start, start + 13) for start in range(0, len(text), 14)]
    parse = functools.reduce(lambda left, right: (left, right), words)
    entity = Entity(0, len(text) - 1, "X", text.strip(), 1, words[0], parse, "D" * 60, "Tax", 0.8)
    page = browser.new_page(viewport=PHONE)
    page.set_content("".join(predictions_page([Document(text, (entity,))])))
    expect(page.locator(".things td").first).to_have_text("Tax")
    for part in (".parse", ".things", "html"):
        assert page.eval_on_selector(part, "x => x.scrollWidth") <= PHONE["width"]


def test_back_keeps_the_filters_of_the_evaluation_page(browser, cli, tmp_path):
    gold = write_corpus(tmp_path / "gold", documents(["[A x] [B y] z"]))
    found = write_corpus(tmp_path / "found", documents(["x [C y] [A z]"]))
    cli("evaluate", f"--input={gold}", f"--predictions={found}", f"--output={tmp_path / 'a.html'}")
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    page.click("[data-cell='1-2']")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("article:visible h3")).to_have_text(["wrong type: 1, at 2"])


def test_a_notebook_draws_a_document_and_keeps_its_own_styles(browser):
    (marked,) = documents(["<b> [O Bank of [L Cork]]"])
    page = browser.new_page()
    page.set_content(f'<p class="key">Mine</p>{marked._repr_html_()}')
    expect(page.locator(".text")).to_have_text(marked.text)
    assert "gradient" in page.eval_on_selector(
        "[data-label=L]", "x => getComputedStyle(x).background"
    )
    assert page.eval_on_selector("p", "x => getComputedStyle(x).fontSize") == "16px"
