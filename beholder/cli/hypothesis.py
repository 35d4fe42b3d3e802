"""`beholder hypothesis`: the paper's analyses on plain folders, and the experiment that it lacks."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from beholder.cli.finding import find_study
from beholder.cli.importing import ProjectName
from beholder.cli.results import Output, print_notes, write_table
from beholder.cli.study import print_sensitivity
from beholder.drafts import check_outputs, save_whole
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.analytics.hypothesis.findings import Bench, Findings

app = typer.Typer(no_args_is_help=True, help="Test the aesthetic hypothesis.")

Images = Annotated[Path, Argument(exists=True, file_okay=False, help="A folder of images, at any depth.")]
Folder = Annotated[
    Path,
    Option("--output", "-o", file_okay=False, help="A folder for tables and figures. A second run reuses its cache."),
]
Network = Annotated[str, Option(help="resnet18 or vgg16.")]
Device = Annotated[str, Option(help="auto, or any torch device.")]
Weights = Annotated[Path | None, Option(help="Read the weights from this folder.", envvar="BEHOLDER_WEIGHTS")]


@app.command()
def concepts(
    images: Images,
    ratings: Annotated[Path, Argument(help="Votes (rater,image,score) or counts (image,c1,…), as for `score`.")],
    output: Folder,
    network: Network = "vgg16",
    contexts: Annotated[int, Option(help="For each image and r, with 16 cells each.")] = 1,
    scale: Annotated[int | None, Option(help="Scores run from 1 to this. By default 5, or one for each count.")] = None,
    seed: int = 0,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """τ, for high-scoring against low-scoring images, and κ, for blurred against original ones (section 4.1)."""
    from beholder.analytics.hypothesis.findings import find_concepts
    from beholder.analytics.hypothesis.folders import check_output, files_in, mean_votes
    from beholder.neural.analyses_options import ConceptOptions
    from beholder.tables.ratings import read_ratings
    from beholder.tables.reading import SIMULATED

    options = ConceptOptions(network=network, contexts=contexts, seed=seed)
    check_output(output, images, ratings)
    rated = read_ratings(ratings, scale=scale)
    scores, notes = mean_votes(files := files_in(images), rated)
    if simulated := SIMULATED in rated.marks:
        notes.append("The votes are simulated, so τ says nothing about the images.")
    _run(
        lambda bench: find_concepts(scores, options, bench, simulated=simulated), files, notes, output, device, weights
    )


@app.command()
def foreground(
    images: Images,
    boxes: Annotated[Path, Argument(help="image,x,y,w,h: in pixels, or in shares of the sides.")],
    output: Folder,
    network: Network = "resnet18",
    preset: Annotated[str, Option(help="paper or natural.")] = "paper",
    steps: int = 20,
    seed: int = 0,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """P(foreground | Δ) after revising with small and with large r (section 4.3)."""
    from beholder.analytics.hypothesis.findings import find_foreground
    from beholder.analytics.hypothesis.folders import boxes_of_files, check_output, files_in
    from beholder.neural.analyses_options import ForegroundOptions

    options = ForegroundOptions(network=network, preset=preset, steps=steps, seed=seed)
    check_output(output, images, boxes)
    found, notes = boxes_of_files(files := files_in(images), boxes)
    _run(lambda bench: find_foreground(found, options, bench), files, notes, output, device, weights)


def _run(
    find: Callable[["Bench"], "Findings"],
    files: dict[str, Path],
    notes: list[str],
    output: Path,
    device: str,
    weights: Path | None,
) -> None:
    from beholder.analytics.hypothesis.findings import Bench
    from beholder.analytics.hypothesis.folders import FolderCache
    from beholder.cli.progress import progress_bar
    from beholder.imaging.decode import read_named

    print_notes(notes)
    with progress_bar() as bar:
        task = bar.add_task("Analysing", total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        found = find(Bench(lambda name: read_named(files[name]), FolderCache(output), show, device, weights))
    for name, content in found.files.items():
        save_whole(output / name, content)
    header = found.summary["header"]
    for row in (header, ["---"] * len(header), *found.summary["cells"]):
        typer.echo(f"| {' | '.join(row)} |")


@app.command()
def draft(
    name: Annotated[str, Argument(help="Of the study: letters, digits, - and _.")],
    pool: Annotated[str, Option(help="A pool that includes revised images.")],
    votes: Annotated[int, Option(help="Votes to collect on each pair.")] = 20,
    per_visit: Annotated[int | None, Option(help="By default one pair of each scene, up to 20.")] = None,
    project: ProjectName = None,
) -> None:
    """Draft a paired study of originals against their revisions and two controls."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.analytics.hypothesis.drafting import draft_test
    from beholder.cli.jobs import run_with_bar
    from beholder.platform.pools import pool_named

    study, job = draft_test(pool=pool_named(pool, project), name=name, votes_per_image=votes, per_visit=per_visit)
    for problem in run_with_bar("Making controls", **job).problems.order_by("pk"):
        typer.echo(f"Left out {problem}", err=True)
    study.refresh_from_db()
    print_sensitivity(study)
    typer.echo(f"Open it with: beholder study open {study}")


@app.command()
def verdict(name: Annotated[str, Argument(help="A study of any design.")], output: Output = None) -> None:
    """How each kind of derived image fared against its original, from the votes as they stand."""
    check_outputs({"-o": output})
    study = find_study(name)
    from beholder.analytics.answers import read_answers
    from beholder.analytics.hypothesis.judging import judge
    from beholder.annotations.models import Standing

    if not (rows := judge(study, read_answers(study), Standing.PLACED)):
        raise Refused(f"“{study}” has no verdict: it is still a draft, or it rates no derived images.")
    write_table(output, rows[0], (row.values() for row in rows), marks=["simulated"] * study.simulated)
