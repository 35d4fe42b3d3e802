"""The tutorial's path, from a first account to a release, by clicking what each page offers.

Nothing runs on the command line after `beholder serve`. Every page on the way must satisfy axe-core and fit a phone.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from itertools import cycle

import pytest
from playwright.sync_api import expect

from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from tests import browser
from tests.browser import follow, press, rate, shown
from tests.installation import PASSWORD, Installation
from tests.whole.test_crowd import visit

MISHAPS = [
    lambda route: route.fulfill(status=429, headers={"Retry-After": "0"}, json={"detail": "Too many requests."}),
    lambda route: route.fulfill(status=503, content_type="text/html", body="<h1>Back soon</h1>"),
    lambda route: route.abort(),
    # The server does it, and its answer is lost.
    lambda route: (route.fetch(), route.abort()),
    # A hotel's sign-in page answers in the server's place.
    lambda route: route.fulfill(status=200, content_type="text/html", body="<h1>Welcome to our Wi-Fi</h1>"),
]
faults = []


def check(page):
    faults.extend(f"{page.url}: {fault}" for fault in browser.faults_of(page))


def go(page, link):
    follow(page, link)
    check(page)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def fill(page, values):
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(str(value))


def overview(page, step):
    """Go back to the project's page, which must name `step` as where the researcher stands."""
    page.get_by_role("navigation", name="Breadcrumbs").get_by_role("link").nth(1).click()
    expect(page.locator("[aria-current=step] b")).to_have_text(step)


def spoil_every_other(page, address):
    """Returns the requests that were spoiled, as they come."""
    turns, spoiled = cycle(turn for mishap in MISHAPS for turn in (mishap, None)), []

    def handle(route):
        if mishap := next(turns):
            spoiled.append(route.request.url)
        (mishap or type(route).continue_)(route)

    page.route(re.compile(address), handle)
    return spoiled


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download (").click()
    return started.value.path()


def table(archive, name):
    with zipfile.ZipFile(archive) as files:
        (path,) = (path for path in files.namelist() if path.rpartition("/")[2] == name)
        return list(csv.DictReader(io.StringIO(files.read(path).decode())))


@pytest.fixture
def served(tmp_path):
    # Not the `installation` fixture, so that it runs on the embedded default alone, as a first user's does.
    with Installation(tmp_path, OMP_NUM_THREADS="1").serving() as installation:
        yield installation
    assert "Traceback" not in installation.output


def test_a_researcher_goes_from_photos_to_a_release_in_the_browser(served, new_page):
    page = new_page()
    page.on("dialog", lambda dialog: dialog.accept())

    create_the_account(page, served)
    import_photos(page, served.folder)
    curate(page)
    run_a_campaign(page, observer=new_page())
    replay(page)
    revise(page)
    pilot(page, served, rater=new_page())
    balance(page)
    rate_in_full(page, served)
    report(page, served.folder)
    release(page)

    assert faults == []


def create_the_account(page, served):
    page.goto(re.search(r"http\S+/welcome/\S+", served.output)[0])
    check(page)
    fill(page, {"Username": "researcher", "Password": PASSWORD, "Password confirmation": PASSWORD})
    press(page, "Create account")
    sees(page, "Next: import.")
    check(page)


def import_photos(page, folder):
    files = [folder / f"photo-{number:02}.jpg" for number in range(13)]
    for number, file in enumerate(files):
        file.write_bytes(encode_stimulus(landscape(number, (240, 160))))
    (broken := folder / "broken.jpg").write_bytes(files[0].read_bytes()[:3000])

    fill(page, {"Name of a new pool": "nature"})
    press(page, "Create pool")
    check(page)
    spoiled = spoil_every_other(page, "/imports$")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose files")
    chooser.value.set_files([*files[:10], broken])
    sees(page, "10 images")
    drag = {"items": [], "files": [str(file) for file in files[10:]], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for event in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": event, "x": 600, "y": 250, "data": drag})
    sees(page, "13 images")
    expect(page.get_by_role("row", name=re.compile("broken.jpg.*damaged"))).to_be_visible()
    assert len(spoiled) == 2
    page.unroute_all()


def curate(page):
    overview(page, "Curate")
    follow(page, "Curate the pool")
    page.get_by_label("Select photo-12.jpg").check()
    fill(page, {"Reason": "postcard scene"})
    check(page)
    press(page, "Apply")
    sees(page, "12 images and 1 excluded")
    go(page, "Credits")
    fill(page, {"Licence": "CC BY 4.0", "Author": "The lab"})
    press(page, "Set the credit")
    expect(page.get_by_role("row", name=re.compile("allowed 12"))).to_be_visible()


def run_a_campaign(page, observer):
    overview(page, "Campaign")
    go(page, "Create a campaign")
    fill(page, {"Name": "first", "Images to beautify": 1, "Images to uglify": 1})
    page.get_by_role("button", name="Deal the images").dblclick()
    sees(page, "send each observer their own link")
    check(page)

    spoiled = spoil_every_other(observer, "/api/v1/editor/")
    observer.goto(page.get_by_label("Link of").input_value())
    press(observer, "Start editing")
    for place in (1, 2):
        sees(observer, f"Picture {place} of 2")
        observer.get_by_role("slider", name="Contrast").fill("-40")
        observer.get_by_role("slider", name="Red / green").fill("80")
        if place == 1:
            check(observer)
        press(observer, "Save")
    sees(observer, "All done")
    assert len(spoiled) >= len(MISHAPS)

    sees(page, "2 of 2 saved")
    go(page, "Review the edits")
    go(page, "Play back")
    expect(page.locator(".log button")).to_contain_text(["Open", "Contrast: -40%", "red/green: 80%", "Save"])
    expect(page.locator(".log button")).to_have_count(4)


def replay(page):
    overview(page, "Replay")
    follow(page, "Start a replay")
    fill(page, {"Images to make": 3})
    press(page, "Start the replay")
    sees(page, "3 of 3 images made")
    check(page)


def revise(page):
    go(page, "Revise images")
    page.get_by_text("Options").click()
    fill(page, {"How many": 1, "Steps": 1, "Largest context": 2})
    press(page, "Revise")
    expect(page.get_by_text("only raters can say")).to_be_visible(timeout=180_000)
    check(page)
    page.locator("a.tile").click()
    sees(page, "Where it changed")
    check(page)


def gather_votes(page, served, study):
    """The rest of the crowd, who use the same API as the rating page."""
    answers = cycle([4, 5, 4, 3, 5, 1, 4])
    while visit(served.url, study, lambda: next(answers)) == "done":
        pass
    expect(page.locator(".badge", has_text="complete")).to_be_visible()


def pilot(page, served, rater):
    overview(page, "Pilot")
    go(page, "Draft a pilot")
    fill(page, {"Training images": 2, "Images per visit": 11, "Votes per image": 3})
    press(page, "Save draft")
    expect(page.get_by_role("alert")).to_contain_text("Too few scenes")
    fill(page, {"Images per visit": 5})
    press(page, "Save draft")
    check(page)
    press(page, "Preview")
    press(page, "I agree to take part")
    press(page, "Start")
    rate(page, [1], 2)
    follow(page, "Back to the study")
    press(page, "Open to raters")

    spoiled = spoil_every_other(rater, "/api/v1/")
    rater.goto(page.get_by_label("Link for raters").input_value())
    sees(rater, "I agree to take part")
    check(rater)
    press(rater, "I agree to take part")
    press(rater, "Start")
    rate(rater, [1, 5], 2)
    press(rater, "Continue")
    rate(rater, [1, 2], 5)
    shown(rater, "3 of 5")
    check(rater)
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
    assert len(spoiled) >= 2 * len(MISHAPS)
    rater.unroute_all()
    press(rater, "Rate more pictures")
    rate(rater, [3] * 5, 5)
    press(rater, "Finish")
    expect(rater.locator(".code")).to_have_count(2)
    check(rater)

    go(page, "Raters")
    sees(page, code)
    follow(page, "Export")
    press(page, "Export tables only")
    tables = download(page)
    check(page)
    votes = table(tables, "votes.csv")
    assert [vote["score"] for vote in votes] == list("1435233333")
    assert (len({vote["rater"] for vote in votes}), len({vote["image"] for vote in votes})) == (1, 10)
    assert all(vote["response_ms"] and vote["shown_width"] == "240" for vote in votes)
    other = [(vote["score"], vote["reason"]) for vote in table(tables, "votes_other.csv")]
    assert other == [("1", "training"), ("5", "training")]

    follow(page, "Overview")
    gather_votes(page, served, "pilot")
    check(page)


def balance(page):
    follow(page, "Plan the balance")
    fill(page, {"Votes per image": 4})
    press(page, "Propose a plan")
    sees(page, "votes to gather")
    check(page)
    press(page, "Apply and draft the study")
    follow(page, "Go to the draft")


def rate_in_full(page, served):
    sees(page, "Ready to open")
    press(page, "Open to raters")
    sees(page, "send raters the link")
    gather_votes(page, served, "final")
    press(page, "Close")
    follow(page, "See the results")
    sees(page, "Includes every vote")
    check(page)


def report(page, folder):
    overview(page, "Report")
    follow(page, "Build the report")
    import_ratings_to_compare_with(page, folder)
    follow(page, "Report")
    press(page, "Build the report")
    sees(page, "Download as one HTML file")
    check(page)


def import_ratings_to_compare_with(page, folder):
    """The table is larger than a page's own request may be."""
    votes = "".join(f"rater-{number:0200},photo-00.jpg,7\n" for number in range(15_000))
    (ratings := folder / "ratings.csv").write_text(f"rater,image,score\n{votes}")
    page.get_by_text("Options").click()
    follow(page, "Import ratings from elsewhere to compare with")
    page.get_by_label("Pool").select_option(label="nature")
    page.get_by_label("Ratings", exact=True).set_input_files(ratings)
    page.get_by_label("Fold the scale").check()
    fill(page, {"Name": " ", "Points on the scale": 10})
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("Name: This field")
    fill(page, {"Name": "AVA"})
    press(page, "Import")
    sees(page, "1 rated image in nature")


def release(page):
    follow(page, "Make a release")
    press(page, "Make the release")
    archive = download(page)
    check(page)
    votes = Counter(vote["image"] for vote in table(archive, "votes.csv"))
    assert votes == {row["image"]: 4 for row in table(archive, "scores.csv")}

    page.get_by_role("link", name="All of the project's releases").click()
    page.get_by_label("The release's ZIP").set_input_files(archive)
    press(page, "Import")
    sees(page, "Into final")
    check(page)
    follow(page, "Overview")
    sees(page, "Released.")
    expect(page.locator(".path .done")).to_have_count(10)
    check(page)
