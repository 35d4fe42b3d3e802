"""Voting in Beholder beside Label Studio: fetch the next image's task and rate it from 1 to 7, on a new project.

python -m benchmarks.label_studio [ENVIRONMENT] [--seconds 8] [--rounds 3] [--clients 32]

ENVIRONMENT is a virtual environment for Label Studio, which is made from PyPI if it is not there. Both run on one
PostgreSQL server, under granian with a process for each core, and take turns before the same client. Label
Studio keeps its connections open, gets the faster of its two ways of sampling, and has everything off that reaches the
network. Only stored votes count, and neither client fetches images.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx
import psycopg

from beholder.parallel import CORES
from benchmarks.load import run_load
from tests.installation import Installation
from tests.servers import free_port, new_database, postgresql, redis_server, running, wait_for

REQUIREMENTS = ["label-studio==1.23.2", "granian"]
IMAGES, TARGET, POINTS = 200, 10_000, 7
WARM_SECONDS, THREADS = 4, 4

OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
APPLICATION = """
from django.conf import settings as s
from django.core.wsgi import get_wsgi_application
application = get_wsgi_application()
s.DATABASES["default"]["CONN_MAX_AGE"] = None
assert not (s.COLLECT_ANALYTICS or s.SENTRY_DSN or s.FRONTEND_SENTRY_DSN or s.LATEST_VERSION_CHECK or s.DEBUG)
assert s.FEATURE_FLAGS_OFFLINE
import core.urls
"""
SET_UP = f"""
import datetime, json, sys, served
from django.core.management import call_command
from organizations.models import Organization
from projects.models import Project
from rest_framework_simplejwt.tokens import AccessToken
from tasks.models import Task
from users.models import User
call_command("migrate", verbosity=0, skip_checks=True)
users = [User.objects.create_user(email=f"rater{{n}}@localhost") for n in range(int(sys.argv[1]))]
team = Organization.create_organization(created_by=users[0], title="Raters")
for user in users:
    team.add_user(user)
    user.active_organization = team
    user.save()
form = '<View><Image name="image" value="$image"/><Rating name="beauty" toName="image" maxRating="{POINTS}"/></View>'
projects = {{}}
for sampling in (Project.UNIFORM, Project.SEQUENCE):
    project = Project.objects.create(
        title=sampling, created_by=users[0], organization=team, label_config=form, maximum_annotations={TARGET},
        sampling=sampling, is_published=True, show_collab_predictions=False,
    )
    Task.objects.bulk_create(
        Task(project=project, data={{"image": f"/static/{{n}}.jpg"}}, overlap={TARGET}, inner_id=n + 1)
        for n in range({IMAGES})
    )
    projects[sampling] = project.pk
AccessToken.lifetime = datetime.timedelta(days=1)
print(json.dumps([projects, [str(AccessToken.for_user(user)) for user in users]]))
"""


def install(environment):
    """The Python of an environment that has Label Studio."""
    if not (environment / "bin/label-studio").exists() or not (environment / "bin/granian").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *REQUIREMENTS], check=True)
    return environment / "bin/python"


@contextmanager
def label_studio(environment, folder, database, *, raters):
    """Gives its port, a project for each way of sampling, and a token for each rater."""
    python, address = install(environment), urlsplit(database)
    (folder / "served.py").write_text(APPLICATION)
    settings = OFFLINE | {
        "BASE_DATA_DIR": str(folder),
        "DJANGO_DB": "default",
        "POSTGRE_HOST": address.hostname,
        "POSTGRE_PORT": str(address.port),
        "POSTGRE_USER": address.username,
        "POSTGRE_NAME": address.path[1:],
    }
    # A name with this prefix outranks the plain one.
    env = os.environ | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
    env |= {
        "LOG_LEVEL": "ERROR",
        "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
        "PYTHONPATH": f"{folder}{os.pathsep}{next(environment.glob('lib/*/site-packages/label_studio'))}",
        "XDG_CONFIG_HOME": str(folder),
        "XDG_DATA_HOME": str(folder),
    }
    command = [python, "-c", SET_UP, str(raters)]
    made = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, check=False)
    assert made.returncode == 0, made.stderr
    serve = [python, "-m", "granian", "--interface", "wsgi", "--host", "127.0.0.1", "--port", port := free_port()]
    serve += ["--workers", min(CORES, 8), "--blocking-threads", THREADS, "--workers-kill-timeout", 3]
    with running([*serve, "served:application"], signal.SIGTERM, env=env, cwd=folder):
        health = f"http://127.0.0.1:{port}/health/"
        wait_for(lambda: httpx.get(health, timeout=120).is_success, seconds=180, ignoring=[httpx.TransportError])
        yield port, *json.loads(made.stdout.splitlines()[-1])


def label_studio_rater(project, tokens):
    async def rate(connection, voted):
        tokens.append(token := tokens.pop(0))
        while True:
            task = json.loads(await connection.send("GET", f"/api/projects/{project}/next/", "", token))
            value = {"rating": random.randint(1, POINTS)}
            result = [{"from_name": "beauty", "to_name": "image", "type": "rating", "value": value}]
            vote = json.dumps({"result": result, "lead_time": 1.8, "project": project})
            await connection.send("POST", f"/api/tasks/{task['id']}/annotations/", vote, token)
            voted()

    return rate


async def beholder_rater(connection, voted):
    """Whole visits of the default 14 images, each with its consent, its lease and its completion."""
    while True:
        token = json.loads(await connection.send("POST", "/api/v1/studies/beauty/visits", '{"consent": true}'))["token"]
        while (step := json.loads(await connection.send("POST", "/api/v1/visit/next", "{}", token)))["trials"]:
            for trial in step["trials"]:
                vote = json.dumps({"score": random.randint(1, POINTS), "response_ms": 1800})
                await connection.send("PUT", f"/api/v1/visit/trials/{trial['id']}", vote, token)
                voted()
        assert step["stage"] == "done", step


def beholder(folder, server, broker):
    installation = Installation(folder, database_server=server, broker=broker)
    fill = [sys.executable, "-m", "benchmarks.filling", "images", str(IMAGES), "0", "1"]
    subprocess.run(fill, env=installation.env, check=True)
    protocol = ["--scale", POINTS, "--votes", TARGET, "--training", 0]
    installation.run("study", "create", "beauty", "--pool", "images", *protocol)
    installation.run("study", "open", "beauty")
    return installation


def measure(port, rater, options):
    """Votes a second once the load is steady, so that requests in flight at its ends cost the slower one nothing."""
    times, began = [], time.perf_counter()

    def client(connection, _):
        return rater(connection, lambda: times.append(time.perf_counter() - began))

    run_load(port, client, clients=options.clients, seconds=WARM_SECONDS + options.seconds)
    steady = sum(WARM_SECONDS <= moment < WARM_SECONDS + options.seconds for moment in times)
    return steady / options.seconds, len(times)


def stored(database, rows):
    with psycopg.connect(database) as connection:
        return connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environment", type=Path, nargs="?", help="by default a temporary one")
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, server = Path(stack.enter_context(TemporaryDirectory())), stack.enter_context(postgresql())
        environment, database = (options.environment or folder / "environment").absolute(), new_database(server)
        ours = beholder(folder, server, stack.enter_context(redis_server()))
        port, projects, tokens = stack.enter_context(
            label_studio(environment, folder, database, raters=options.clients)
        )
        raters = {sampling: label_studio_rater(project, tokens) for sampling, project in projects.items()}
        tried = {sampling: measure(port, rater, options) for sampling, rater in raters.items()}
        rater, found = raters[best := max(tried, key=tried.get)], {"Label Studio": [], "Beholder": []}
        print(
            *(f"{name}: {rate:.1f} a second." for name, (rate, _) in tried.items()),
            f"Label Studio gets {best.lower()}.",
        )
        for _ in range(options.rounds):
            found["Label Studio"].append(measure(port, rater, options))
            # Stopped between its turns, so that its scoring takes nothing from the other's.
            with ours.serving():
                found["Beholder"].append(measure(ours.port, beholder_rater, options))
        tables = {
            "Label Studio": (database, f"task_completion WHERE project_id = {projects[best]}"),
            "Beholder": (ours.env["DATABASE_URL"], "annotations_trial WHERE score IS NOT NULL"),
        }
        print(f"{f'{options.clients} raters, PostgreSQL':24}votes a second (range)   acknowledged   stored")
        rates = {}
        for name, rounds in found.items():
            each, acknowledged = zip(*rounds, strict=True)
            acknowledged += (tried[best][1],) * (name == "Label Studio")
            rates[name], kept = statistics.median(each), stored(*tables[name])
            print(f"{name:20}{rates[name]:8,.1f} ({min(each):7,.1f}–{max(each):7,.1f}){sum(acknowledged):13,}{kept:9,}")
            assert kept >= sum(acknowledged)
        print(f"Beholder takes {rates['Beholder'] / rates['Label Studio']:.0f} times as many.")


if __name__ == "__main__":
    main()
