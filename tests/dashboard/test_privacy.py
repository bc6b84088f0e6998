"""Without the token, nothing of the study or the disk is served, however the dashboard was started."""

import http.client
import re
import stat
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import (
    assert_private,
    downloaded,
    fill,
    go_to,
    handshake,
    open_tab,
    press,
    settled,
)
from tests.studies import Cli, needs_unix, wait_for

ROOT = Path(__file__).parents[2]
PLAIN_STREAMLIT = (sys.executable, "-m", "streamlit", "run", ROOT / "dashboard" / "app.py", "--server.port")


def assert_a_stranger_gets_nothing(page, stranger):
    """Of the upload and the download that `page` makes. Its study must hold an apple."""
    go_to(page, "Import")
    open_tab(page, "Sheet")
    with page.expect_response(re.compile("upload_file")) as upload:
        page.locator("input[type=file]").set_input_files(
            {"name": "a.csv", "mimeType": "", "buffer": b"id\n1"}
        )
    assert upload.value.ok
    refused = stranger.request.put(upload.value.url, data=b"b")
    assert refused.status == 403 and "private" in refused.text()
    go_to(page, "Overview")
    expect(page.get_by_text("Working out the findings")).to_have_count(0)  # Their coming redraws the page.
    file = downloaded(page, "Download")
    assert b"apple_id" in file.path().read_bytes() and stranger.request.get(file.url).status == 403
    assert "token" not in page.url
    assert stranger.goto(page.url).status == 403
    assert "Overview" not in stranger.content() and stranger.locator("script").count() == 0


@pytest.fixture
def stranger(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_a_second_browser_gets_nothing_until_it_has_the_token(page, visit, dashboard, stranger, measured):
    visit(measured.folder, "apple?apple=002&tab=Score+and+photograph")
    picture = page.get_by_test_id("stImageContainer").locator("img").evaluate("image => image.src")
    assert (page.request.get(picture).status, stranger.request.get(picture).status) == (200, 403)
    assert_a_stranger_gets_nothing(page, stranger)
    assert_private(dashboard)

    stranger.get_by_label("Token").fill("é" + dashboard.token)
    stranger.keyboard.press("Enter")
    expect(stranger.get_by_text("That is not its token")).to_be_visible()
    stranger.get_by_label("Token").fill(dashboard.token)
    with stranger.expect_navigation(wait_until="commit") as arrival:
        stranger.keyboard.press("Enter")
    assert arrival.value.status == 200 and "study=" in stranger.url and "token" not in stranger.url


def test_the_cookie_serves_only_the_dashboard_s_own_pages(window, dashboard):
    window.request.get(dashboard.address, params={"token": dashboard.token})
    (cookie,) = (each for each in window.cookies() if each["name"] == f"pomescope-{dashboard.port}")
    assert cookie["httpOnly"] and dashboard.token not in cookie["value"]
    sent = f"{cookie['name']}={cookie['value']}"
    assert handshake(dashboard.port, Cookie=sent) == 101
    assert handshake(dashboard.port, Cookie=sent, Origin=f"http://localhost:{dashboard.port + 1}") == 403
    assert handshake(dashboard.port, Cookie=sent[:-1]) == 403


@pytest.mark.parametrize(
    "path", ["/?token=", "/_stcore/metrics", "/_stcore/health/../metrics", "/favicon.png"]
)
def test_no_other_path_is_open(dashboard, path):
    connection = http.client.HTTPConnection("127.0.0.1", dashboard.port)
    connection.request("GET", path)
    assert connection.getresponse().status == 403


@needs_unix
def test_plain_streamlit_opens_the_browser_without_showing_the_token(page, serve, stranger, tmp_path):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/arguments"\n')
    opener.chmod(0o700)
    serve(
        tmp_path, PLAIN_STREAMLIT, BROWSER=str(opener), STREAMLIT_SERVER_HEADLESS="false", HOME=str(tmp_path)
    )
    (served,) = serve.servers
    assert_private(served)
    given = wait_for(
        lambda: (tmp_path / "arguments").exists() and (tmp_path / "arguments").read_text().strip()
    )
    assert served.token not in given
    file = Path(url2pathname(urlsplit(given).path))
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file.parent, file)] == [0o700, 0o600]

    page.goto(given)
    fill(page, "Study folder", tmp_path / "new study")
    press(page, "Create study")
    page.get_by_role("link", name="Go to Import").click()
    settled(page)
    page.reload()
    expect(page.get_by_text("Study: new study")).to_be_visible()
    Cli(tmp_path / "new study").sheet("apple_id\nA1\n")
    assert_a_stranger_gets_nothing(page, stranger)
    served.process.terminate()
    wait_for(lambda: not file.parent.exists())


@needs_unix
def test_honcho_takes_a_fixed_token_and_stops_everything(page, serve, stranger, cli):
    cli.sheet("apple_id\nA1\n")
    honcho = (sys.executable, "-m", "honcho", "start", "--port")
    serve(ROOT, honcho, POMESCOPE_STUDY=str(cli.folder), POMESCOPE_TOKEN="a b&c=é")
    (served,) = serve.servers
    assert served.token == "a b&c=é"
    assert_private(served)
    page.goto(served.address)
    assert_a_stranger_gets_nothing(page, stranger)
    children = served.process.children(recursive=True)
    served.process.terminate()
    assert psutil.wait_procs(children, timeout=20)[1] == []
