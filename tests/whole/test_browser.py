import signal

from playwright.sync_api import expect

from tests.browser import PHONE, fits_the_window, press, rate, shown
from tests.factories import photos
from tests.whole.test_crowd import visit


def open_small_study(installation, scenes, *options):
    installation.run("import", "pool", *photos(installation.folder / "photos", scenes))
    installation.run("study", "create", "s", "--pool", "pool", *options)
    installation.run("study", "open", "s")


def begin(page, installation):
    page.goto(f"{installation.url}/rate/s/")
    press(page, "I agree to take part")
    press(page, "Start")


def test_a_phone_loses_nothing_to_a_dropped_connection_a_second_tab_or_a_crash(installation, new_page):
    open_small_study(installation, 6, "--training", "0", "--per-visit", "6")
    with installation.serving():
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
        installation.start()
        expect(phone.locator(".code")).to_be_visible()

    votes = installation.export("s")["votes.csv"]
    assert [(vote["score"], float(vote["pixel_ratio"])) for vote in votes] == [(score, 2) for score in "123451"]
    assert all(int(vote["shown_width"]) <= 375 for vote in votes)


def test_no_vote_is_taken_on_a_picture_that_is_not_shown(installation, new_page):
    open_small_study(installation, 7, "--training", "0", "--per-visit", "7")
    with installation.serving():
        page = new_page()
        page.route("**/visit/images/*/2", lambda route: route.abort())
        begin(page, installation)
        rate(page, [1], 7)
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        page.keyboard.press("5")
        page.unroute("**/visit/images/*/2")

        shown(page, "2 of 7")
    assert [vote["score"] for vote in installation.export("s")["votes.csv"]] == ["1"]


def test_a_class_goes_from_twenty_photos_to_scores(installation, new_page):
    open_small_study(installation, 20, "--design", "class")
    with installation.serving():
        begin(student := new_page(), installation)
        rate(student, [5] * 20, 20)
        press(student, "Finish")
        expect(student.locator(".code")).to_be_visible()
        expect(student.get_by_role("button", name="Rate more pictures")).to_be_hidden()
        assert [visit(installation.url, "s", lambda: 4) for _ in range(24)] == ["done"] * 24

    scores = installation.export("s")["scores.csv"]
    assert [(row["n"], row["c4"], row["c5"], row["mean"]) for row in scores] == [("25", "24", "1", "4.040000")] * 20


def test_a_visit_longer_than_one_lease_runs_on_without_a_break(installation, new_page):
    open_small_study(installation, 27, "--training", "0", "--per-visit", "27")
    with installation.serving():
        begin(page := new_page(), installation)
        rate(page, [3] * 27, 27)
        press(page, "Finish")
        expect(page.locator(".code")).to_be_visible()

    assert len(installation.export("s")["votes.csv"]) == 27
