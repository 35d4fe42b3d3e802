import io
import re
import signal
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import PHONE, fits_the_window, follow, press, shown
from tests.factories import photos
from tests.installation import PASSWORD
from tests.whole.test_crowd import visit


def open_small_study(installation, scenes, *options):
    installation.run("import", "pool", *photos(installation.folder / "photos", scenes))
    installation.run("study", "create", "s", "--pool", "pool", *options)
    installation.run("study", "open", "s")


def begin(page, installation):
    page.goto(f"{installation.url}/rate/s/")
    press(page, "I agree to take part")
    press(page, "Start")


def rate(page, scores, total, start=1):
    for place, score in enumerate(scores, start):
        shown(page, f"{place} of {total}")
        page.keyboard.press(str(score))


def test_from_uploaded_photos_to_votes_in_the_export(installation, new_page):
    files = photos(installation.folder / "photos", 8)
    (broken := installation.folder / "broken.jpg").write_bytes(files[0].read_bytes()[:5000])
    with installation.serving():
        researcher = new_page()
        researcher.goto(re.search(r"http\S+/welcome/\S+", installation.output)[0])
        researcher.get_by_label("Username").fill("researcher")
        for label in ("Password", "Password confirmation"):
            researcher.get_by_label(label, exact=True).fill(PASSWORD)
        press(researcher, "Create account")
        researcher.get_by_label("Name of a new pool").fill("Nature")
        press(researcher, "Create pool")
        with researcher.expect_file_chooser() as chooser:
            press(researcher, "Choose files")
        chooser.value.set_files([*files[:6], broken])
        expect(researcher.get_by_role("heading", name="6 images")).to_be_visible()
        drag = {"items": [], "files": [str(file) for file in files[6:]], "dragOperationsMask": 1}
        devtools = researcher.context.new_cdp_session(researcher)
        for event in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": event, "x": 600, "y": 250, "data": drag})
        expect(researcher.get_by_role("heading", name="8 images")).to_be_visible()
        expect(researcher.get_by_role("row", name=re.compile("broken.jpg.*damaged"))).to_be_visible()

        follow(researcher, "Create a study")
        researcher.get_by_label("Name").fill("s")
        press(researcher, "Save draft")
        expect(researcher.get_by_role("alert")).to_contain_text("Too few scenes")
        for label, value in (("Training images", "2"), ("Images per visit", "5"), ("Votes per image", "2")):
            researcher.get_by_label(label).fill(value)
        press(researcher, "Save draft")
        press(researcher, "Preview")
        press(researcher, "I agree to take part")
        press(researcher, "Start")
        rate(researcher, [1], 2)
        follow(researcher, "Back to the study")
        press(researcher, "Open to raters")
        assert researcher.get_by_label("Link for raters").input_value() == f"{installation.url}/rate/s/"

        begin(rater := new_page(), installation)
        rate(rater, [1, 5], 2)
        press(rater, "Continue")
        rate(rater, [1, 2], 5)
        shown(rater, "3 of 5")
        press(rater, "← Back")
        shown(rater, "2 of 5")
        expect(rater.get_by_role("button", name="2", exact=True)).to_have_attribute("aria-pressed", "true")
        press(rater, "4")
        before = shown(rater, "3 of 5").get_attribute("src")
        rater.reload()
        assert shown(rater, "3 of 5").get_attribute("src") == before
        rate(rater, [3, 5, 5], 5, start=3)
        press(rater, "Change a rating")
        rate(rater, [2], 5, start=5)
        press(rater, "Finish")
        code = rater.locator(".code").inner_text()

        expect(researcher.get_by_role("heading", name="5 of 12 votes")).to_be_visible()
        follow(researcher, "Raters")
        expect(researcher.get_by_text(code)).to_be_visible()
        follow(researcher, "Results")
        expect(researcher.get_by_text("Includes every vote")).to_be_visible()
        expect(researcher.get_by_text("mean 4.00")).to_be_visible()
        follow(researcher, "Export")
        press(researcher, "Export everything")
        with researcher.expect_download() as download:
            researcher.get_by_role("link", name="Download").click()
        archive = zipfile.ZipFile(io.BytesIO(Path(download.value.path()).read_bytes()))

        tables = installation.export("s")
        assert archive.read("votes.csv") == (installation.folder / "export-s" / "votes.csv").read_bytes()
        assert [vote["score"] for vote in tables["votes.csv"]] == list("14352")
        assert [(vote["score"], vote["reason"]) for vote in tables["votes_other.csv"]] == [
            ("1", "training"),
            ("5", "training"),
        ]
        assert all(vote["response_ms"] and int(vote["shown_width"]) > 300 for vote in tables["votes.csv"])
        assert sum(name.startswith("images/") for name in archive.namelist()) == 8

        press(rater, "Rate more pictures")
        rate(rater, [3], 1)
        press(rater, "Finish")
        expect(rater.locator(".code")).to_have_count(2)
        votes = installation.export("s")["votes.csv"]
        assert (len({vote["rater"] for vote in votes}), len({vote["image"] for vote in votes})) == (1, 6)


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
