from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from genel import Alternative, Link
from genel.kb.titles import url_of

expect.set_options(timeout=30_000)


@pytest.fixture
def page(client, browser):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(str(client.base_url))
        yield page


@pytest.fixture
def answer_with(server, monkeypatch):
    return lambda links: monkeypatch.setattr(server.scheduler.linker, "link_chunks", lambda _: iter([[links]]))


def submit(page, text, status):
    page.fill("textarea", text)
    page.click("#submit")
    expect(page.get_by_role("status")).to_contain_text(status)


def test_links_are_shown_and_text_stays_text(page, client):
    submit(page, "😀 <img src=x> The zoo fed its [[python]] a rat .", "1 of 1 mentions linked")
    assert page.text_content("tbody td") == "python"
    assert page.text_content("#marked") == "😀 <img src=x> The zoo fed its python a rat ."
    assert page.get_attribute("mark a", "href").startswith("http://en.wikipedia.org/wiki/")
    assert page.locator("img").count() == 0
    assert page.text_content("pre").startswith(f"curl {client.base_url.join('link')} --json")


def test_odd_titles_open_their_own_pages_and_fit_a_phone(page, answer_with):
    titles = ["The 1% Club", "100%25", "Who? Me?", "C# (film)", '"Heroes"', "AC/DC", "a\\b", "Köln", "x" * 150]
    answer_with([Link(n, n + 1, title, url_of(title), 0.9, (), 0.9) for n, title in enumerate(titles)])
    submit(page, "y" * 300, "9 of 9")
    addresses = map(urlsplit, page.eval_on_selector_all("td a", "anchors => anchors.map((each) => each.href)"))
    assert [unquote(each.path) for each in addresses] == [f"/wiki/{title.replace(' ', '_')}" for title in titles]
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_own_entities_and_not_found(page, answer_with):
    own, doubtful = "https://example.org/a%20b?id=1#c", (Alternative("Acme", None, 0.54),)
    answer_with(
        [
            Link(0, 1, "Acme", None, 0.9, (), 0.9, description="<b>makes anvils"),
            Link(1, 2, "Zenith", own, 0.9, (), 0.9),
            Link(2, 3, None, None, 0.54, doubtful, 0.5),
        ]
    )
    submit(page, "abc", "2 of 3")
    unaddressed, _, missing = page.locator("tbody tr").all_text_contents()
    assert "Acme<b>makes anvils" in unaddressed and "under the server's threshold" in missing
    assert page.get_attribute("td a", "href", strict=True) == own


def test_failures_are_explained(page, server):
    submit(page, "[[Paris]] is nice but [[London is bigger.", "a [[ is not closed by ]], at character 23")
    submit(page, "a" * 650_000, "at most 640,000 characters")
    page.route("**/page/link", lambda route: route.fulfill(status=500, body="Internal Server Error"), times=1)
    submit(page, "Paris", "the server failed with status 500")
    page.route("**/page/link", lambda route: route.abort("connectionrefused"))
    submit(page, "Paris", "check that `genel serve` is running")


def test_long_work_shows_its_progress_and_can_be_cancelled(page, endless):
    submit(page, endless.text, "%")
    page.click("#cancel")
    expect(page.get_by_role("status")).to_have_text("Cancelled.")
    assert endless.ended.wait(30)
    submit(page, "[[Paris]]", "1 of 1")


def test_the_page_asks_for_the_chosen_kind(page):
    page.get_by_label("Find", exact=True).select_option("all")
    submit(page, "The zoo fed its python a rat .", "cannot find all")
