"""The gate, in Chromium: sign-in against a local provider, read-only mode and Host headers."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from churn_core.workflows.population import Population
from churn_core.workspace.store import Workspace
from tests.driving import (
    PAGES,
    click,
    free_port,
    new_page,
    server,
    settled,
    visit,
)
from tests.provider import identity_provider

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


def sign_in(page, url):
    visit(page, url).get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()
    return settled(page)


def test_sign_in_holds_on_every_page_and_names_the_author(browser, stored, tmp_path):
    port = free_port()
    (tmp_path / ".streamlit").mkdir()
    with identity_provider() as provider, ExitStack() as stack:
        (tmp_path / ".streamlit" / "secrets.toml").write_text(
            SECRETS.format(port=port, provider=provider.url)
        )
        url = stack.enter_context(server(port=port, cwd=tmp_path))
        page = new_page(browser)
        for name in reversed(PAGES):
            visit(page, f"{url}/{name}").get_by_role("button", name="Sign in").wait_for()
            assert page.get_by_test_id("stMain").inner_text().split() == [
                "Churn",
                "Workbench",
                "Sign",
                "in",
            ]

        for provider.person in (
            {"email": "eve@example.com"},
            {"email": "ann@example.com", "email_verified": False},
        ):
            visit(sign_in(page, url), f"{url}/Customers")
            expect(page.get_by_text("not on the allow-list")).to_be_visible()
            assert page.get_by_test_id("stDataFrame").count() == 0
            page.context.clear_cookies()

        provider.person = {"email": "ann@example.com", "email_verified": True}
        click(visit(sign_in(page, url), f"{url}/Settings"), "Save")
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
