"""Steps in a real browser."""

from playwright.sync_api import expect

WORK_MS = 600_000


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()


def finish(page):
    """Waits for the site's jobs, and gives what they say."""
    expect(page.locator("[data-unfinished]")).to_have_count(0, timeout=WORK_MS)
    expect(page.locator("[data-finished]").last).to_be_visible()
    page.wait_for_load_state()
    expect(page.locator("[data-failed]")).to_have_count(0)
    return page.locator("#jobs")


def refused(page, name, within):
    """Presses a button whose form is refused, and gives the refusal."""
    with page.expect_console_message(lambda said: "status of 4" in said.text) as logged:
        within.get_by_role("button", name=name, exact=True).click()
    # Chromium logs each refusal, and this one was asked for.
    page.faults.remove(logged.value.text)
    return within.get_by_role("alert")
