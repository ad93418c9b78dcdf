"""In Chromium: from starting the server to a customer's card, and from a click to the next card.

``python benchmarks/first_card.py [CHECKOUT]`` also times another checkout, in turns with this one,
and gives the ratios. Each trains its own model.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import pandas as pd
import psutil
from common import MAVEN, ROOT, shared
from playwright.sync_api import Browser, Page, sync_playwright

ROUNDS, CLICKS, ROW_HEIGHT = 3, 5, 35
NEW_CARD = """before => {
    const title = document.querySelector('h3')?.innerText;
    const idle = document.querySelector('[data-test-script-state=notRunning]');
    return idle && title && title != before && title;
}"""


def churn(checkout: Path, workspace: Path, *arguments: object) -> psutil.Popen:
    main = "from churn_core.cli.main import main; main()"
    return psutil.Popen(
        [sys.executable, "-c", main, *map(str, arguments)],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout), "CHURN_WORKSPACE": str(workspace)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def wait_until_listening(port: int) -> None:
    while True:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)


def next_card(page: Page, before: str = "") -> str:
    """Wait for a card with another title, and return that."""
    return page.wait_for_function(NEW_CARD, arg=before, timeout=120_000).json_value()


def measure(browser: Browser, checkout: Path, workspace: Path) -> dict[str, float]:
    """Seconds, with a new server and an empty browser cache."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    started = time.perf_counter()
    server = churn(checkout, workspace, "app", "--headless", f"--port={port}")
    try:
        wait_until_listening(port)
        page.goto(f"http://127.0.0.1:{port}/Customers")
        title = next_card(page)
        first, busy, clicks = time.perf_counter() - started, sum(server.cpu_times()[:2]), []
        for row in range(1, CLICKS + 1):
            page.wait_for_timeout(2000)
            grid = page.get_by_test_id("stDataFrame").first
            grid.click(position={"x": 40, "y": ROW_HEIGHT * (row + 1.4)})
            clicked = time.perf_counter()
            title = next_card(page, title)
            clicks.append(time.perf_counter() - clicked)
    finally:
        server.kill()
        page.close()
    return {
        "start to first card": first,
        "server CPU by then": busy,
        "click to card": median(clicks),
    }


checkouts = {"this": ROOT}
if sys.argv[1:]:
    checkouts["other"] = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    for name, checkout in checkouts.items():
        if churn(checkout, Path(folder, name), "train", shared("data", MAVEN), "--name=m").wait():
            sys.exit(f"Training failed in {checkout}.")
    chromium = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu"]
    )
    runs = [
        {"checkout": name, **measure(chromium, checkout, Path(folder, name))}
        for _ in range(ROUNDS)
        for name, checkout in checkouts.items()
    ]
medians = pd.DataFrame(runs).groupby("checkout", sort=False).median().T
if "other" in medians:
    medians["ratio"] = medians.this / medians.other
print(medians.round(2))
