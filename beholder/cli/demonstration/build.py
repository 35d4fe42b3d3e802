"""The demonstration's account, photos and studies."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from beholder.analytics.results import is_current
from beholder.annotations.models import Study, StudyState
from beholder.annotations.simulation import simulate_raters
from beholder.annotations.studies import close_study, create_study, open_study
from beholder.cli.demonstration.campaign import add_campaign
from beholder.cli.demonstration.report import add_report
from beholder.cli.demonstration.revision import add_revision
from beholder.cli.importing import import_and_report
from beholder.cli.jobs import run_with_bar
from beholder.cli.progress import progress_bar
from beholder.errors import Refused
from beholder.imaging.encode import encode_master
from beholder.imaging.scenery import landscape
from beholder.parallel import map_in_threads
from beholder.platform.accounts import create_user, set_password
from beholder.platform.importing.requests import local_import
from beholder.platform.models import Pool, Project, Role, User
from beholder.platform.projects import set_role

PROJECT = "Demonstration"
USERNAME = "demo"
LANDSCAPES = 40


@dataclass(frozen=True)
class Demonstration:
    project: Project
    username: str
    password: str
    open_study: Study


def build_demonstration(photos: Path | None) -> Demonstration:
    project, password = _project_and_password()
    # Each folder of photos gets a pool and studies of its own.
    tag = f"-{hashlib.sha256(bytes(photos.resolve())).hexdigest()[:4]}" if photos else ""
    pool = Pool.objects.get_or_create(project=project, name=f"photos{tag}" if photos else "landscapes")[0]
    if not pool.studies.exists():
        _import(pool, photos)
        add_campaign(pool)
    simulated = _study(f"demo-simulated{tag}", pool, simulated=True)
    if simulated.state == StudyState.OPEN:
        with progress_bar() as bar:
            bar.add_task("Simulating raters", total=None)
            simulate_raters(study=simulated, seed=0)
        close_study(study=simulated)
    if not is_current(simulated):
        run_with_bar("Scoring", kind="score", subject=simulated)
    to_rate = _study(f"demo{tag}", pool, simulated=False)
    add_report(simulated)
    add_revision(pool)
    return Demonstration(project, USERNAME, password, to_rate)


@transaction.atomic
def _project_and_password() -> tuple[Project, str]:
    """Passwords are not stored, so each run sets a new one."""
    password = secrets.token_urlsafe(12).replace("-", "x").replace("_", "y")
    project = Project.objects.get_or_create(name=PROJECT)[0]
    if not (user := User.objects.filter(username=USERNAME).first()):
        set_role(project=project, user=create_user(username=USERNAME, password=password), role=Role.OWNER)
    elif project.memberships.filter(user=user).exists():
        set_password(user=user, password=password)
    else:
        raise Refused(f"Someone's account is named “{USERNAME}”. Run the demonstration in another BEHOLDER_HOME.")
    return project, password


def _import(pool: Pool, photos: Path | None) -> None:
    with TemporaryDirectory() as name:
        if not photos:

            def paint(seed: int) -> None:
                Path(name, f"landscape-{seed + 1:02}.png").write_bytes(encode_master(landscape(seed)))

            with progress_bar() as bar:
                list(bar.track(map_in_threads(paint, range(LANDSCAPES)), LANDSCAPES, description="Painting landscapes"))
        import_and_report(pool, local_import([photos or Path(name)]))


@transaction.atomic
def _study(name: str, pool: Pool, *, simulated: bool) -> Study:
    if study := pool.studies.filter(name=name).first():
        return study
    images = pool.included_images()
    scenes = images.values("scene").distinct().count()
    # Training holds scenes out, and the simulated study should keep edited images to show.
    training = min(2 if simulated else 10, scenes // 4)
    study = create_study(
        name=name,
        pool=pool,
        simulated=simulated,
        training=training,
        per_visit=min(100 if simulated else 14, scenes - training),
        # A large folder gets fewer simulated votes, so that the first page is not far off.
        votes_per_image=max(5, min(100, 30_000 // images.count())) if simulated else 3,
    )
    open_study(study=study)
    return study
