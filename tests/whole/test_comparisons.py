from playwright.sync_api import expect

from tests.browser import press, sign_in
from tests.factories import photos


def test_the_page_takes_a_votes_table_larger_than_a_page_request_may_be(installation, new_page):
    installation.run("import", "pool", *photos(installation.folder / "photos", 1))
    installation.run("study", "create", "s", "--pool", "pool", "--training", 0, "--per-visit", 1)
    installation.add_researcher()
    table = installation.folder / "votes.csv"
    table.write_text("rater,image,score\n" + "".join(f"rater-{n},photo-00.jpg,7\n" for n in range(120_000)))
    assert table.stat().st_size > 3e6
    with installation.serving("serve", "--no-workers"), installation.api() as api:
        sign_in(page := new_page(), installation.url)
        page.goto(f"{installation.url}/studies/s/report/comparisons/")
        page.get_by_label("Name").fill(" ")
        page.get_by_label("Pool").select_option(label="pool")
        page.locator("[name=ratings]").set_input_files(table)
        page.get_by_label("Fold the scale").check()

        press(page, "Import")
        expect(page.get_by_role("alert")).to_contain_text("Name: This field")
        page.get_by_label("Name").fill("AVA")
        press(page, "Import")

        expect(page.get_by_role("heading", name="AVA")).to_be_visible()
        (kept,) = api.get("outside-ratings").json()["results"]
    assert (kept["scale"], kept["fold"]) == (None, True)
    assert [file.read_bytes() for file in installation.home.rglob("votes.csv")] == [table.read_bytes()]
