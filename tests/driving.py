"""Starting the real server and driving it in a real browser."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
PAGES = ["", *sorted(path.stem for path in (ROOT / "pages").glob("*.py"))]
CHURN = [str(Path(sys.executable).with_name("churn"))]
expect.set_options(timeout=90_000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=2):
        return True
    return False


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def server(*flags, port=None, command=CHURN, **options):
    port = port or free_port()
    with running([*command, "app", "--headless", "--port", str(port), *flags], **options):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/_stcore/health"))
        yield f"http://127.0.0.1:{port}"


def new_page(browser, **options):
    screen = {"viewport": {"width": 1366, "height": 768}, "reduced_motion": "reduce"}
    context = browser.new_context(**screen, **options)
    context.set_default_timeout(90_000)
    return context.new_page()


def settled(page):
    """Wait for the run that an action started to end, and check that it raised nothing."""
    page.wait_for_timeout(400)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert page.get_by_test_id("stException").count() == 0, page.url
    return page


def visit(page, url):
    page.goto(url)
    page.locator("h1, [data-testid=stAlert]").first.wait_for()
    return settled(page)


def go_to(page, name):
    page.get_by_test_id("stSidebar").get_by_role("link", name=name or "Overview").click()
    expect(page.locator("h1")).to_have_text(name or "Overview")
    return settled(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    return settled(page)


def click(page, name):
    page.get_by_role("button", name=name).first.click()
    return settled(page)


def upload(page, *paths):
    page.locator("input[type=file]").first.set_input_files([os.fspath(path) for path in paths])
    page.wait_for_timeout(600)
    return settled(page)


def jobs_done(page):
    page.get_by_role("button", name="Cancel").first.wait_for()
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=240_000)
    return settled(page)


def click_cell(page, row, x=40):
    """Tables are drawn on a canvas, so a cell is clicked by its position, ``x`` pixels in.

    A hidden copy of the table, kept for screen readers, says when the click has landed.
    """
    grid = page.get_by_test_id("stDataFrame").first

    def selected():
        grid.click(position={"x": x, "y": 35 * (row + 1.4)})
        page.wait_for_timeout(1500)
        return grid.locator("td[aria-selected=true]").count()

    grid.locator("td").first.wait_for(state="attached")
    wait_for(selected)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).first.click()
    return started.value.path()
