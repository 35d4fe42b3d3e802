import re
import socket
import subprocess
import sys

import httpx
import psutil

from tests.browser import PHONE, fits_the_window, sign_in
from tests.factories import photos
from tests.installation import Installation, finished_job
from tests.servers import free_port, wait_for


def upload(api, files):
    pool = api.post(
        "pools", json={"project": api.post("projects", json={"name": "p"}).json()["id"], "name": "p"}
    ).json()
    return api.post(f"pools/{pool['id']}/imports", files=[("files", (f.name, f.read_bytes())) for f in files]).json()


def worker_of(installation, queue):
    query = f"print(Worker.objects.filter(queue='{queue}').latest('seen_at').name)"
    command = [sys.executable, "manage.py", "shell", "-v0", "-c", query]
    name = subprocess.run(command, env=installation.env, capture_output=True, text=True).stdout
    return name and psutil.Process(int(re.search(r"-(\d+)@", name)[1]))


def test_serve_refuses_a_busy_home_or_port_replaces_a_killed_worker_and_stops_on_ctrl_c(installation, tmp_path):
    installation.env["BEHOLDER_JOB_LEASE_SECONDS"] = "3"
    (tmp_path / "other").mkdir()
    installation.add_researcher()
    with installation.serving(), installation.api() as api:
        assert httpx.get(f"{installation.url}/healthz").status_code == 200
        assert "already running" in installation.run("serve", "--port", free_port(), check=False).stderr
        other = Installation(tmp_path / "other").run("serve", "--port", installation.port, check=False)
        assert "Cannot listen" in other.stderr

        worker = wait_for(lambda: worker_of(installation, "bulk"))
        job = upload(api, photos(installation.folder / "photos", 60))
        wait_for(lambda: api.get(f"jobs/{job['id']}").json()["done"])
        worker.kill()
        assert api.get(f"jobs/{job['id']}").json()["state"] == "running"
        assert finished_job(api, job)["result"] == {"added": 60, "already_there": 0, "refused": 0}
        assert len(api.get("images").json()["results"]) == 60

        installation.run("study", "create", "s", "--pool", "p", "--training", 0)
        api.post("studies/s/open").raise_for_status()
        chunked = httpx.post(f"{installation.url}/api/v1/studies/s/visits", content=iter([b'{"consent":', b" true}"]))
        assert chunked.status_code == 201
        assert installation.stop() == 0

    assert "Traceback" not in installation.output
    socket.create_server(("127.0.0.1", installation.port)).close()


def test_a_web_process_loads_no_numerical_library(installation):
    probe = "import sys, beholder.config.asgi; print(*{'torch', 'scipy', 'cv2', 'matplotlib'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", probe], env=installation.env, text=True).strip() == ""


def test_the_demonstration_prints_a_working_login_and_its_pages_fit_a_phone(installation, new_page):
    photos(installation.folder / "photos", 5)
    with installation.serving("demo", installation.folder / "photos"):
        wait_for(lambda: "Rater link" in installation.output)
        page = new_page(**PHONE)
        sign_in(page, installation.url, "demo", re.search(r"password: (\S+)", installation.output)[1])
        seen, waiting = set(), ["/"]
        while waiting:
            if (kind := re.sub(r"\d+", "0", path := waiting.pop())) not in seen:
                seen.add(kind)
                assert page.goto(installation.url + path).ok, path
                assert fits_the_window(page), path
                links = page.locator("main a[href^='/']").evaluate_all("links => links.map(link => link.pathname)")
                waiting += [link for link in links if link.endswith("/")]

        assert len(seen) >= 15
        assert any("simulated" in path and "results" in path for path in seen)
        assert httpx.get(re.search(r"Rater link +(\S+)", installation.output)[1]).status_code == 200
        page.goto(f"{installation.url}/api/v1/docs")
        # With this many operations, the page draws only those in view.
        page.get_by_text("/api/v1/analyses").first.wait_for()
