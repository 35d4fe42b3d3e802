import subprocess
import sys

from playwright.sync_api import expect

from tests.browser import PHONE, fits_the_window, follow, press, sign_in
from tests.factories import photos

WIDE = {"viewport": {"width": 1440, "height": 720}}
PLANT = """
from beholder.config.installation import open_installation
open_installation()
from beholder.platform.models import Pool
from tests.analytics.revised import revise_all
revise_all(Pool.objects.get())
"""


def pair(page, place):
    pictures = page.locator("#frame[aria-busy=false]").get_by_alt_text(f"Picture {place},")
    expect(pictures).to_have_count(2)
    return pictures.all()


def test_a_paired_study_goes_from_draft_to_verdict_on_a_desktop_and_a_phone(installation, new_page, tmp_path):
    installation.add_researcher()
    photos(tmp_path / "photos", 3)
    installation.run("import", "photos", tmp_path / "photos")
    subprocess.run([sys.executable, "-c", PLANT], env=installation.env, check=True)

    with installation.serving():
        researcher = new_page(**PHONE)
        sign_in(researcher, installation.url)
        researcher.goto(f"{installation.url}/pools/1/hypothesis/")
        researcher.get_by_label("Name of the study").fill("taste")
        researcher.get_by_label("Votes on each pair").fill("1")
        press(researcher, "Draft the study")
        expect(researcher.get_by_text("Ready to open, with 9 pairs of 3 scenes.")).to_be_visible()
        expect(researcher.get_by_role("heading", name="The smallest effect that it can detect")).to_be_visible()
        assert fits_the_window(researcher)
        press(researcher, "Open to raters")

        for device in (WIDE, PHONE, WIDE):
            page = new_page(**device)
            page.goto(f"{installation.url}/rate/taste/")
            press(page, "I agree to take part")
            press(page, "Start")
            first, second = (picture.bounding_box() for picture in pair(page, "1 of 3"))
            assert (first["width"], first["height"]) == (second["width"], second["height"])
            along, across = ("y", "x") if device is PHONE else ("x", "y")
            assert first[along] < second[along]
            assert first[across] == second[across]
            assert fits_the_window(page)
            pair(page, "1 of 3")[1].click()
            pair(page, "2 of 3")
            page.reload()
            pair(page, "2 of 3")
            page.keyboard.press("1")
            pair(page, "3 of 3")
            press(page, "2")
            press(page, "Finish")
            expect(page.get_by_text("Your completion code")).to_be_visible()

        researcher.reload()
        follow(researcher, "See the verdict")
        expect(researcher.get_by_text("3 votes, 3 scenes")).to_have_count(3)
        expect(researcher.get_by_text("tests Beholder's variant, not the paper's method")).to_be_visible()
        assert fits_the_window(researcher)
        with installation.api() as api:
            votes = api.get("studies/taste/votes").json()["results"]

        assert [vote["score"] for vote in sorted(votes, key=lambda vote: vote["id"])] == [2, 1, 2] * 3
        won = sum(vote["score"] == vote["side"] for vote in votes if "revised" in vote["image"])
        expect(researcher.locator(".kind-revised strong")).to_have_text(f"{won / 3:.1%}")
