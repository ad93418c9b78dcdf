"""The gate, in Chromium: sign-in against a local provider, read-only mode and Host headers."""

import shutil
import subprocess
import sys

import pytest
from driving import (
    PAGES,
    answers,
    click,
    free_port,
    new_page,
    running,
    server,
    settled,
    visit,
    wait_for,
)
from playwright.sync_api import expect

from churn_core.workflows.population import Population
from churn_core.workspace.store import Workspace

pytestmark = pytest.mark.browser
SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "only for this test, and long enough for it"
client_id = "churn"
client_secret = "secret"
server_metadata_url = "{provider}/.well-known/openid-configuration"

[churn]
allow = ["ann@example.com"]
"""


def only_local(page):
    """The mock provider's page links a style sheet on another host; it is never fetched."""
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    return page


def sign_in(page, url, email):
    visit(page, url).get_by_role("button", name="Sign in").click()
    page.locator("input[name=sub]").first.fill(email)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/**")
    page.get_by_role("button", name="Sign out").wait_for()
    return settled(page)


def test_sign_in_holds_on_every_page_and_names_the_author(browser, stored, tmp_path):
    port, provider_port = free_port(), free_port()
    provider = f"http://127.0.0.1:{provider_port}"
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(
        SECRETS.format(port=port, provider=provider)
    )
    mock = [sys.executable, "-m", "oidc_provider_mock", "--port", str(provider_port)]
    with running(mock, stderr=subprocess.DEVNULL), server(port=port, cwd=tmp_path) as url:
        wait_for(lambda: answers(f"{provider}/.well-known/openid-configuration"))
        page = only_local(new_page(browser))
        for name in reversed(PAGES):
            visit(page, f"{url}/{name}")
            assert page.get_by_test_id("stMain").inner_text().split("\n\n") == [
                "Churn Workbench",
                "Sign in",
            ]

        expect(
            sign_in(page, url, "eve@example.com").get_by_text("not on the allow-list")
        ).to_be_visible()
        assert visit(page, f"{url}/Customers").get_by_test_id("stDataFrame").count() == 0

        page = sign_in(only_local(new_page(browser)), url, "ann@example.com")
        click(visit(page, f"{url}/Settings"), "Save")
    assert tuple(stored.workspace.query("SELECT author, action FROM activity")[-1]) == (
        "ann@example.com",
        "Changed the settings",
    )


def test_an_open_address_without_sign_in_serves_only_the_samples(browser, stored, _demo_folder):
    shutil.copytree(_demo_folder, stored.workspace.root / "read-only")
    private = f"dataset={stored.dataset.id}&model={stored.id}&customer={Population(stored).ids[0]}"
    with server("--address", "0.0.0.0") as url:
        page = new_page(browser)
        for name in ("Customers", "Data", "Settings"):
            visit(page, f"{url}/{name}?{private}")
            expect(page.get_by_text("has no sign-in")).to_be_visible()
            expect(page.get_by_text("Synthetic data")).to_be_visible()
            assert page.locator("input[type=file]").count() == 0
        expect(page.get_by_role("button", name="Reset the demo")).to_be_disabled()
        assert page.get_by_role("button", name="Back up").count() == 0
    assert not Workspace.open(stored.workspace.root / "read-only").query("SELECT * FROM jobs")


def test_the_local_default_refuses_other_host_names(browser, stored):
    with server() as url:
        # Chromium resolves every name under .localhost to this machine.
        page = visit(new_page(browser), url.replace("127.0.0.1", "other.localhost") + "/Customers")
        assert page.get_by_test_id("stMain").inner_text().startswith("This dashboard is local")
        expect(visit(page, url.replace("127.0.0.1", "localhost")).locator("h3")).to_contain_text(
            "high risk"
        )
