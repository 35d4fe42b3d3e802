import io
import json
import os
import re
import shlex
import shutil
import tomllib
import zipfile

import httpx
import pytest
import yaml

from tests.factories import photos
from tests.hosting.composed import DOCKER, Composed, compose_config
from tests.installation import PASSWORD, Installation, finished_job, own_broker
from tests.object_store import object_store
from tests.servers import wait_for


@pytest.fixture(autouse=True)
def programs():
    if missing := [name for name in ("docker-compose", "caddy") if not shutil.which(name)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Not installed: {', '.join(missing)}")


def test_the_compose_file_has_no_password_built_in_and_publishes_only_the_proxy(tmp_path):
    assert "Set POSTGRES_PASSWORD" in compose_config(tmp_path, DOMAIN="rate.example.org").stderr

    services = yaml.safe_load(compose_config(tmp_path, DOMAIN="a.example", POSTGRES_PASSWORD="x").stdout)["services"]

    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    assert services["gpu-worker"]["build"]["target"] == "cuda"


def test_the_images_run_as_a_plain_user_and_only_the_neural_one_has_torch():
    stages = dict(
        re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", (DOCKER / "Dockerfile").read_text(), re.M | re.S)
    )
    known = tomllib.loads((DOCKER.parent / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    copied = [
        name for line in re.findall(r"^COPY (.*)", "".join(stages.values()), re.M) for name in shlex.split(line)[:-1]
    ]

    for name in copied:
        assert (DOCKER.parent / name).exists()
        assert f"!{name}\n" in (DOCKER / "Dockerfile.dockerignore").read_text()
    for stage, torch in (("web", False), ("cuda", True)):
        extras = re.search(r"/source\[(.*?)]", stages[stage])[1].split(",")
        assert any(need.startswith("torch") for extra in extras for need in known[extra]) == torch
        assert "\nUSER beholder\n" in stages[stage]


@pytest.mark.database
@pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="runs in the pass on PostgreSQL and Redis")
def test_the_composed_services_take_a_study_from_sign_up_to_export_over_tls_with_files_in_a_bucket(tmp_path):
    with object_store() as bucket:
        servers = {"database_server": os.environ["TEST_DATABASE_URL"], "broker": own_broker()}
        composed = Composed(tmp_path, **servers, **bucket, BEHOLDER_LOG_LEVEL="info")
        with composed.up("web", "quick-worker", "bulk-worker", "proxy"), composed.client() as browser:
            wait_for(lambda: browser.get("/readyz").status_code == 200, ignoring=[httpx.TransportError])
            assert composed.execute("web", *composed.services["web"]["healthcheck"]["test"][1:]).returncode == 0
            checked = composed.execute("web", "python", str(DOCKER.parent / "manage.py"), "check", "--deploy")
            assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr

            link = wait_for(lambda: re.search(r"https://\S+/welcome/\w+/", composed.output("web")))[0]
            page = browser.get(link)
            assert "max-age" in page.headers["Strict-Transport-Security"]
            assert "Secure" in page.headers["Set-Cookie"]
            form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
            form["csrfmiddlewaretoken"] = page.cookies["csrftoken"]
            assert browser.post(link, data=form, headers={"Origin": composed.url}).status_code == 302

            token = composed.execute("web", "beholder", "user", "token", "first").stdout.strip()
            api = composed.client(headers={"Authorization": f"Bearer {token}"})
            api.base_url = f"{composed.url}/api/v1/"
            pool = api.post("pools", json={"project": 1, "name": "p"}).json()["id"]
            files = [("files", (file.name, file.read_bytes())) for file in photos(tmp_path / "photos", 3)]
            assert finished_job(api, api.post(f"pools/{pool}/imports", files=files).json())["result"]["added"] == 3
            study = {"name": "s", "pool": pool, "training": 0, "per_visit": 3, "votes_per_image": 1}
            api.post("studies", json=study).raise_for_status()
            assert composed.execute("web", "beholder", "study", "open", "s").stdout.strip() == f"{composed.url}/rate/s/"

            # A second server, with a home of its own, takes the votes of a visit that the first one started.
            (tmp_path / "second").mkdir()
            second = Installation(tmp_path / "second", database_server="", **bucket)
            second.env |= {name: composed.env("web")[name] for name in ("DATABASE_URL", "BROKER_URL")}
            second.env["BEHOLDER_SECRET_KEY"] = (tmp_path / "data" / "secret_key").read_text()
            visit = browser.post("/api/v1/studies/s/visits", json={"consent": True}).json()
            rater = {"headers": {"Authorization": f"Bearer {visit['token']}"}}
            seen = set()
            with second.serving("serve", "--no-workers", "--web-processes", 1):
                for trial in browser.post("/api/v1/visit/next", **rater).json()["trials"]:
                    seen.add(browser.get(trial["image_url"]).raise_for_status().content)
                    assert httpx.get(second.url + trial["image_url"]).content in seen
                    vote = httpx.put(f"{second.url}/api/v1/visit/trials/{trial['id']}", json={"score": 4}, **rater)
                    assert vote.status_code == 204
            assert browser.post("/api/v1/visit/next", **rater).json()["stage"] == "done"

            export = finished_job(api, api.post("studies/s/exports", json={"images": True}).json())
            with zipfile.ZipFile(io.BytesIO(api.get(f"jobs/{export['id']}/download").content)) as archive:
                assert {archive.read(name) for name in archive.namelist() if name.endswith(".jpg")} == seen
                (votes,) = [name for name in archive.namelist() if name.split("/")[-1] == "votes.csv"]
                assert len(archive.read(votes).splitlines()) == 4

    assert not any((tmp_path / "data" / "files").iterdir())
    entries = [json.loads(line) for line in composed.output("web").splitlines() if line.startswith("{")]
    assert {"method": "POST", "route": "/welcome/<slug:key>/", "status": 302}.items() <= next(
        entry for entry in entries if entry.get("status") == 302
    ).items()
    assert link.split("/")[-2] not in json.dumps(entries) + composed.output("proxy")
