"""Fixtures that open the page of rls-report --html in Chromium."""

import shutil

import pytest
from report.pictures import write_page


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(rls, browser):
    """Opens the report. The test fails if the page asks for any other address, or logs anything."""
    visits = []

    def open_page(*words, **options):
        write_page(rls, *words)
        page, address, seen = browser.new_page(**options), (rls.folder / "r.html").as_uri(), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(str(error)))
        page.goto(address)
        visits.append((page, address, seen))
        return page

    yield open_page
    for page, address, seen in visits:
        page.close()
        assert seen == [address]
