import json

from playwright.sync_api import expect

from tests.browser import PHONE, follow, press, shown, sign_in
from tests.whole.test_browser import open_small_study

EXITS = {"completed": "DONE", "no_consent": "NOPE", "wrong_device": "PHONE", "failed_checks": "FAIL", "full": "FULL"}


def leaves_with(page, outcome):
    """The exit is checked, and never followed."""
    url = f"https://app.prolific.com/submissions/complete?cc={EXITS[outcome]}"
    expect(page.get_by_role("link", name="Continue")).to_have_attribute("href", url)
    # A click that the page does not cancel would be followed, so it is cancelled here, last of all.
    page.evaluate(
        "addEventListener('click', e => { window.live = !e.defaultPrevented; e.preventDefault() }, {once: true})"
    )
    follow(page, "Continue")
    assert page.evaluate("window.live")


def rate_all(page, *, attentive, start=1):
    for place in range(start, 6):
        shown(page, f"{place} of 5")
        asked = [int(word) for word in page.locator("#check").inner_text().split() if word.isdigit()]
        page.keyboard.press(str(3 if not asked else asked[0] if attentive else asked[0] % 5 + 1))
    press(page, "Finish")


def test_each_prolific_outcome_has_its_exit(installation, new_page):
    settings = {f"exit_{outcome}": code for outcome, code in EXITS.items()}
    settings |= {"checks": 2, "min_window_width": 700, "questions": "Age: under 30 | 30 or over", "reward": "1.5"}
    settings |= {"colour_check": "record", "language": "es", "wording": json.dumps({"agree": "Acepto"})}
    options = [f"--set={name}={value}" for name, value in settings.items()]
    open_small_study(installation, 3, "--training=0", "--per-visit=3", "--votes=2", "--recruiting=prolific", *options)
    installation.add_researcher()

    def arrive(person, **device):
        query = f"PROLIFIC_PID=pid{person}&STUDY_ID=x&SESSION_ID=sub{person}&prolific_token=expired"
        (page := new_page(**device)).goto(f"{installation.url}/rate/s/?{query}")
        return page

    def admit(page):
        press(page, "Acepto")
        page.get_by_label("Age").select_option("under 30")
        press(page, "Continue")
        for number in range(7):
            expect(page.locator("#plate")).to_have_attribute("src", f"/rate/s/plates/{number}")
            page.wait_for_function("() => document.getElementById('plates').onclick")
            press(page, "None")
        return page

    with installation.serving():
        leaves_with(arrive("P", **PHONE), "wrong_device")
        press(page := arrive("N"), "No, thanks")
        leaves_with(page, "no_consent")

        press(first := admit(arrive("A")), "Start")
        assert first.locator("html").get_attribute("lang") == "es"
        shown(first, "1 of 5")
        first.keyboard.press("3")
        first.reload()
        shown(first, "2 of 5")
        rate_all(elsewhere := admit(arrive("A")), attentive=True, start=2)
        leaves_with(elsewhere, "completed")

        press(page := admit(arrive("B")), "Start")
        rate_all(page, attentive=False)
        leaves_with(page, "failed_checks")
        leaves_with(admit(arrive("C")), "full")

        with page.context.expect_page() as opened:
            follow(page, "Keep this link to withdraw your ratings later")
        press(opened.value, "Erase my data")
        expect(opened.value.get_by_role("heading", name="Your data is erased")).to_be_visible()

        sign_in(researcher := new_page(), installation.url)
        researcher.goto(f"{installation.url}/studies/s/payments/")
        press(researcher, "List 1 approval")
        assert (
            researcher.request.get(
                installation.url + researcher.get_by_role("link", name="approve-").get_attribute("href")
            ).text()
            == "subA\n"
        )

    tables = installation.export("s")
    assert len(tables["votes.csv"]) == 3
    assert [(row["colour_vision"], row["answer: Age"]) for row in tables["raters.csv"]] == [("false", "under 30")]
    assert "pidA" not in installation.output + str(tables)
