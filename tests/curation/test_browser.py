import csv

from playwright.sync_api import expect

from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from tests.browser import PHONE, fits_the_window, follow, press, sign_in
from tests.curation.pictures import in_white
from tests.factories import noise


def test_a_curator_reviews_by_keyboard_acts_in_bulk_and_crops(installation, new_page):
    (folder := installation.folder / "photos").mkdir()
    for number in range(62):
        (folder / f"{number:02}.jpg").write_bytes(encode_stimulus(noise(number)))
    (folder / "framed.jpg").write_bytes(encode_stimulus(in_white(landscape(1, (480, 320)))))
    installation.run("import", "nature", folder)
    installation.add_researcher()
    with installation.serving():
        page = new_page()
        sign_in(page, installation.url)
        page.goto(f"{installation.url}/pools/1/?state=included")
        for key in ("r", "1", "2", "u", "3", *["ArrowRight"] * 58, "5"):
            page.keyboard.press(key)
        expect(page.locator("#review-status")).to_have_text("60.jpg: excluded (artwork).")
        page.keyboard.press("Escape")
        expect(page.get_by_role("heading", name="60 matching")).to_be_visible()

        page.goto(f"{installation.url}/pools/1/")
        page.get_by_label("All 63").check()
        page.get_by_label("Reason", exact=True).fill("too plain")
        press(page, "Apply")
        expect(page.get_by_role("heading", name="0 images and 63 excluded")).to_be_visible()
        press(page, "Undo exclude")
        press(page, "Find borders and duplicates")
        follow(page, "1 with a border")
        page.get_by_label("Select framed.jpg").check()
        page.get_by_label("Action").select_option("Crop borders")
        press(page, "Apply")
        expect(page.get_by_text("No image matches")).to_be_visible()

        phone = new_page(**PHONE, storage_state=page.context.storage_state())
        for part in ("", "duplicates/", "credits/", "log/", "log/1/"):
            phone.goto(f"{installation.url}/pools/1/{part}")
            assert fits_the_window(phone), part

    rows = installation.run("pool", "list", "nature", "--where", "state=excluded").stdout.splitlines()[1:]
    assert [row[0:3:2] for row in csv.reader(rows)] == [
        ["00.jpg", "people"],
        ["01.jpg", "man-made objects"],
        ["60.jpg", "artwork"],
        ["framed.jpg", "framed; replaced by its crop"],
    ]
