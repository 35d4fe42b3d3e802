"""Revisions under a real server, with the real ResNet-18."""

import re
import subprocess
import sys

import psutil
from playwright.sync_api import expect

from tests.browser import PHONE, fits_the_window, follow, press, sign_in
from tests.factories import photos
from tests.installation import finished_job
from tests.servers import wait_for
from tests.whole.test_serve import upload, worker_of


def test_a_killed_workers_job_yields_one_result_an_image_and_a_curator_compares_it(installation, new_page):
    installation.env["BEHOLDER_JOB_LEASE_SECONDS"] = "3"
    # On a busy machine, torch's threads spend their time waiting for each other.
    installation.env["OMP_NUM_THREADS"] = "1"
    installation.add_researcher()
    files = photos(installation.folder / "photos", 3)
    with installation.serving(), installation.api() as api:
        finished_job(api, upload(api, files[:2]))
        worker = wait_for(lambda: worker_of(installation, "neural"))
        assert sys.platform != "linux" or not any("libtorch" in part.path for part in worker.memory_maps())
        job = api.post("pools/1/revisions", json={"settings": {"steps": 8}}).json()

        def now():
            return api.get(f"jobs/{job['id']}").json()

        wait_for(lambda: now()["done"] > 8, seconds=180)
        worker.kill()
        assert (now()["state"], now()["result"]["revised"]) == ("running", 1)
        imported = finished_job(api, api.post("pools/1/imports", files={"files": files[2].read_bytes()}).json())
        revised = finished_job(api, job)

        assert imported["finished_at"] < revised["finished_at"]
        assert revised["result"] == {"revised": 2, "already_there": 0, "passed_over": 0}
        assert sorted(image["source"] for image in api.get("images?kind=revised").json()["results"]) == [1, 2]

        page = new_page(**PHONE)
        sign_in(page, installation.url)
        page.goto(f"{installation.url}/images/1/")
        follow(page, "Revise this image")
        page.get_by_text("Options", exact=True).click()
        page.get_by_label("Steps").fill("8")
        press(page, "Revise")
        expect(page.get_by_text("0 revised, 1 already there")).to_be_visible()
        page.locator("a.tile").first.click()
        page.wait_for_load_state()
        assert fits_the_window(page)
        page.get_by_label("Strength", exact=True).fill("1.5")
        press(page, "Preview")
        press(page, "Save to pool")
        expect(page.get_by_text("Strength 1.50 is saved as")).to_be_visible()

        page.wait_for_load_state()
        frame, divider = page.locator(".compare"), page.get_by_label("Divider")
        box = frame.bounding_box()
        frame.tap(position={"x": box["width"] / 4, "y": 60})
        expect(divider).to_have_value("25")
        frame.drag_to(frame, target_position={"x": box["width"] * 0.8, "y": 60})
        page.keyboard.press("ArrowRight")
        expect(page.get_by_alt_text("Before revision")).to_have_css("clip-path", re.compile(r"inset\(0px 19%"))
        assert page.locator(".heatmaps img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True] * 4


def test_an_installer_that_fails_or_is_stopped_leaves_a_cause_and_no_process(installation):
    script = """if True:
        import sys, time
        from beholder.config.installation import open_installation
        open_installation()
        from django.utils import timezone
        from beholder.cli.demonstration.revision import LateWorker
        from beholder.platform.models import Worker
        from beholder.revision.waiting import why_waiting
        Worker.objects.create(name="quick", queue="quick", seen_at=timezone.now())
        LateWorker(["false"], work=True).run()
        print(why_waiting(), flush=True)
        LateWorker(["sleep", "60"], work=True).start()
        sys.stdin.read()
    """
    env = installation.env | {"BEHOLDER_JOB_LEASE_SECONDS": "600"}
    with psutil.Popen([sys.executable, "-c", script], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as demo:
        assert b"could not be installed" in demo.stdout.readline()
        (installer,) = wait_for(demo.children)

    assert not installer.is_running()
