import csv
import io
import json

import numpy as np
import psutil
from playwright.sync_api import expect

from beholder.imaging.decode import read_image
from beholder.imaging.edits.steps import STEPS
from tests.browser import PHONE, fits_the_window, press, sign_in
from tests.factories import photos
from tests.servers import wait_for


def painted(page):
    expect(page.locator("#edited")).to_have_attribute("aria-busy", "false")


def slider(page, label):
    return page.get_by_role("slider", name=label, exact=True)


def renderer_of(installation):
    def listens(process):
        return any(str(line.laddr).endswith("/renderer") for line in process.net_connections("unix"))

    return next(psutil.Process(child.pid) for child in installation.server.children() if listens(child))


def use_every_module(page):
    for label, value in {"Lightness": 20, "Contrast": -30, "Phase noise": 25, "Red / green": 80, "Red": 15}.items():
        slider(page, label).fill(str(value))
    slider(page, "Random noise").press("PageUp")
    slider(page, "Blur / sharpen").click(position={"x": 30, "y": 12})
    page.get_by_label("Exchange").select_option("grb")
    page.get_by_role("checkbox", name="blue").check()
    page.get_by_role("radio", name="Colours of photo 1").check()
    corner = page.locator("[data-corner=se]").bounding_box()
    page.mouse.move(corner["x"] + 16, corner["y"] + 16)
    page.mouse.down()
    page.mouse.move(corner["x"] - 80, corner["y"] - 60, steps=3)
    page.mouse.up()


def test_an_observers_work_survives_every_mishap_and_its_recipe_gives_the_saved_pixels(installation, new_page):
    installation.run("import", "pool", *photos(installation.folder / "photos", 2))
    dealt = installation.run("campaign", "create", "c", "--pool", "pool", "--observers", 1, "--uglify", 2).stdout
    link = f"{installation.url}/edit/{next(csv.DictReader(io.StringIO(dealt)))['link'].split('/edit/')[1]}"
    installation.add_researcher()
    with installation.serving("serve", "--no-workers"), installation.api() as api:
        page = new_page()
        page.goto(link)
        press(page, "Start editing")
        expect(page.get_by_role("heading", name="Make it as ugly as you can")).to_be_visible()
        use_every_module(page)
        painted(page)

        renderer_of(installation).kill()
        page.route("**/actions", lambda route: route.abort())
        slider(page, "All together").fill("100")
        page.keyboard.press("Control+z")
        page.reload()
        page.unroute("**/actions")
        expect(slider(page, "Contrast")).to_have_value("-30")
        press(page, "Redo")
        expect(slider(page, "All together")).to_have_value("100")
        press(page, "Reset")
        press(page, "Undo")
        press(page, "Undo")
        painted(page)
        wait_for(lambda: not page.evaluate("localStorage.length"))

        phone = new_page(**PHONE)
        phone.goto(link)
        expect(slider(phone, "Lightness")).to_have_value("20")
        assert fits_the_window(phone)
        wait_for(lambda: not phone.evaluate("localStorage.length"))
        page.get_by_role("button", name="Save").dblclick()
        expect(page.get_by_text("Picture 2 of 2")).to_be_visible()
        slider(phone, "Green").tap(position={"x": 20, "y": 20})
        phone.get_by_role("button", name="Save").tap()
        expect(phone.get_by_text("already saved")).to_be_visible()
        phone.get_by_role("button", name="Skip").tap()
        expect(phone.get_by_text("All done")).to_be_visible()

        saved, skipped = api.get("assignments").json()["results"]
        assert (saved["status"], skipped["status"]) == ("saved", "skipped")
        assert {step["op"] for step in saved["recipe"]["steps"]} == set(STEPS)
        log = api.get(f"assignments/{saved['id']}/actions").json()["results"]
        assert [action["verb"] for action in log] == [
            *("open", *["set"] * 12, "undo", "open", "redo", "reset", "undo", "undo", "open", "save", "set")
        ]
        assert len(api.get("images").json()["results"]) == 3

        source, recipe, again = (installation.folder / name for name in ("source.png", "recipe.json", "again.png"))
        source.write_bytes(api.get(f"images/{saved['source']}/master").content)
        recipe.write_text(json.dumps(saved["recipe"]))
        installation.run("edit", source, recipe, "-o", again)
        result = read_image(io.BytesIO(api.get(f"images/{saved['result']}/master").content))
        assert np.array_equal(read_image(again), result)
        assert result.shape == read_image(source).shape

        sign_in(page, installation.url)
        page.goto(f"{installation.url}/assignments/{saved['id']}/")
        page.get_by_role("button", name="Contrast: -30%").click()
        expect(page.locator("#frame")).to_have_attribute("data-shown", "2")
    assert "Traceback" not in installation.output
