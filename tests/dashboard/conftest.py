import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from day28.storage.workspace import Workspace
from tests.dashboard.visitor import Visitor


@pytest.fixture
def visitor(workspace):
    return Visitor(workspace)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The workspace of the server at `address`."""
    return Workspace(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def address(served):
    command = [Path(sys.executable).with_name("day28"), "serve", "--port", "0"]
    command += ["--workspace", served.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH; .ci/run installs Debian's"
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=options)


@pytest.fixture
def page(browser, address):
    """Fails its test on any console error, and on any request to another address."""
    page = browser.new_context(base_url=address, reduced_motion="reduce").new_page()
    page.set_default_timeout(60_000)
    expect.set_options(timeout=20_000)
    page.faults = []
    page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    inside = (f"{address}/", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(inside) or page.faults.append(request.url))
    page.on(
        "dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else page.faults.append("alert")
    )
    yield page
    page.context.close()
    assert page.faults == []
