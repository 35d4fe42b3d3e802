"""Running a job in a command's own process, with a progress bar."""

from typing import TYPE_CHECKING, Any

from beholder.cli.progress import progress_bar

if TYPE_CHECKING:
    from django.db.models import Model

    from beholder.platform.models import Job


def run_with_bar(title: str, *, kind: str, subject: "Model", arguments: dict[str, Any] | None = None) -> "Job":
    from beholder.platform.jobs.running import run_here

    with progress_bar() as bar:
        task = bar.add_task(title, total=None)
        return run_here(
            kind=kind,
            subject=subject,
            arguments=arguments,
            on_progress=lambda job: bar.update(task, completed=job.done, total=job.total),
        )
