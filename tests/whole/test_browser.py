import signal

from playwright.sync_api import expect

from tests.browser import PHONE, fits_the_window, press, rate, shown
from tests.factories import photos
from tests.whole.test_crowd import visit


def open_small_study(installation, scenes, *options):
    installation.run("import", "pool", *photos(installation.folder / "photos", scenes))
    installation.run("study", "create", "s", "--pool", "pool", *options)
    installation.run("study", "open", "s")


def begin(page, installation, study="s"):
    page.goto(f"{installation.url}/rate/{study}/")
    press(page, "I agree to take part")
    press(page, "Start")


def test_a_phone_loses_nothing_to_a_dropped_connection_a_second_tab_or_a_crash(installation, new_page):
    open_small_study(installation, 6, "--training", "0", "--per-visit", "6")
    with installation.serving("serve", "--no-workers"):
        begin(phone := new_page(**PHONE), installation)
        shown(phone, "1 of 6")
        assert fits_the_window(phone)
        phone.get_by_role("button", name="1, very ugly").tap()
        shown(phone, "2 of 6")

        phone.context.route("**/visit/trials/*", lambda route: route.abort())
        rate(phone, [2], 6, start=2)
        expect(phone.get_by_text("Reconnecting")).to_be_visible()
        phone.reload()
        phone.context.unroute("**/visit/trials/*")
        shown(phone, "3 of 6")

        (tab := phone.context.new_page()).goto(phone.url)
        rate(tab, [3], 6, start=3)
        tab.close()
        shown(phone, "4 of 6")

        phone.wait_for_load_state("networkidle")
        installation.stop(signal.SIGKILL)
        rate(phone, [4, 5, 1], 6, start=4)
        press(phone, "Finish")
        expect(phone.get_by_role("heading", name="Saving your ratings")).to_be_visible()
        installation.start("serve", "--no-workers")
        expect(phone.locator(".code")).to_be_visible()

    votes = installation.export("s")["votes.csv"]
    assert [(vote["score"], float(vote["pixel_ratio"])) for vote in votes] == [(score, 2) for score in "123451"]
    assert all(int(vote["shown_width"]) <= 375 for vote in votes)


def test_a_class_and_a_crowd_rate_on_past_one_lease_and_never_on_a_picture_that_is_not_shown(installation, new_page):
    open_small_study(installation, 27, "--design", "class")
    installation.run("study", "create", "long", "--pool", "pool", "--training", 0, "--per-visit", 27)
    installation.run("study", "open", "long")
    with installation.serving("serve", "--no-workers"):
        student = new_page()
        student.route("**/visit/images/*/2", lambda route: route.abort())
        begin(student, installation)
        rate(student, [5], 27)
        expect(student.get_by_text("Reconnecting")).to_be_visible()
        student.keyboard.press("1")
        student.unroute("**/visit/images/*/2")
        rate(student, [5] * 26, 27, start=2)
        press(student, "Finish")
        expect(student.locator(".code")).to_be_visible()
        expect(student.get_by_role("button", name="Rate more pictures")).to_be_hidden()
        assert [visit(installation.url, "s", lambda: 4) for _ in range(4)] == ["done"] * 4

        begin(rater := new_page(), installation, "long")
        rate(rater, [3] * 27, 27)
        press(rater, "Finish")
        expect(rater.locator(".code")).to_be_visible()

    scores = installation.export("s")["scores.csv"]
    assert [(row["n"], row["c4"], row["c5"], row["mean"]) for row in scores] == [("5", "4", "1", "4.200000")] * 27
    assert len(installation.export("long")["votes.csv"]) == 27
