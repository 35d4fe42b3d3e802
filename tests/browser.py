"""Driving pages in Chromium."""

from contextlib import contextmanager

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.installation import PASSWORD

PHONE = {"viewport": {"width": 375, "height": 667}, "device_scale_factor": 2, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=60_000)


@contextmanager
def launch_chromium(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def sign_in(page, url, username="researcher", password=PASSWORD):
    page.goto(f"{url}/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()


def shown(page, place):
    """Wait until the rating page has painted the picture at `place`, such as "2 of 14"."""
    picture = page.locator("#frame[aria-busy=false]").get_by_alt_text(f"Picture {place}", exact=True)
    expect(picture).to_be_visible()
    return picture


def rate(page, scores, total, start=1):
    for place, score in enumerate(scores, start):
        shown(page, f"{place} of {total}")
        page.keyboard.press(str(score))


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def faults_of(page):
    """What axe-core finds at a phone's width, where tables scroll and controls crowd, and any overflow there."""
    desktop = page.viewport_size
    page.wait_for_load_state()
    page.set_viewport_size(PHONE["viewport"])
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    violations = page.evaluate("""async () => {
        await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
        // Preloading fetches style sheets in a way that the security policy forbids.
        const options = { resultTypes: ["violations"], preload: false, rules: { "target-size": { enabled: true } } };
        return (await axe.run(options)).violations;
    }""")
    faults = [f"{rule['id']}: {node['html'][:150]}" for rule in violations for node in rule["nodes"]]
    if not fits_the_window(page):
        faults.append("wider than a phone")
    page.set_viewport_size(desktop)
    return faults
