"""In Chromium: from starting the server to a customer's card, and from a click to the next card."""

import shutil
import subprocess
import time
from statistics import median

import psutil
from common import CHURN, MAVEN, fresh_workspace, shared
from playwright.sync_api import sync_playwright

import churn_core
from churn_core.workflows.population import Population
from churn_core.workspace import models
from churn_core.workspace.store import Workspace

PORT, ROW_HEIGHT = 8597, 35

with fresh_workspace(), sync_playwright() as playwright:
    churn_core.train(shared("data", MAVEN), name="m")
    people = Population(models.find(Workspace.open(), "m"))
    customers = [people.ids[row] for row in people.by_risk[:7]]
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu"]
    )
    page = browser.new_page(viewport={"width": 1366, "height": 768})

    def card_shown(customer: str) -> float:
        page.wait_for_function(
            "id => document.querySelector('h3')?.innerText.replaceAll('\u2060', '').includes(id)"
            " && document.querySelector('[data-test-script-state=notRunning]')",
            arg=customer,
        )
        return time.perf_counter()

    started = time.perf_counter()
    server = psutil.Popen([CHURN, "app", "--headless", f"--port={PORT}"], stdout=subprocess.DEVNULL)
    try:
        while not server.net_connections():
            time.sleep(0.05)
        page.goto(f"http://127.0.0.1:{PORT}/Customers?customer={customers[0]}")
        print(f"first card: {card_shown(customers[0]) - started:.1f} s after the start")
        clicks = []
        for row, customer in enumerate(customers[1:], start=1):
            page.wait_for_timeout(2000)
            grid = page.get_by_test_id("stDataFrame").first
            grid.click(position={"x": 40, "y": ROW_HEIGHT * (row + 1.4)})
            clicked = time.perf_counter()
            clicks.append(card_shown(customer) - clicked)
        print(f"click to card: median {median(clicks):.2f} s, slowest {max(clicks):.2f} s")
    finally:
        server.kill()
