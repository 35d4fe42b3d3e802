"""`beholder revise`: neural revision of a photo or a folder of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from beholder.drafts import save_whole
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.imaging.pixels import Pixels
    from beholder.neural.reviser import Revised
    from beholder.neural.settings import Settings

_METHOD, _MACHINE = "Method", "Machine"


@dataclass(frozen=True)
class _Task:
    name: str
    source: Path
    output: Path
    edges: Path | None
    heatmaps: dict[str, Path]


def revise(
    image: Annotated[Path, Argument(help="A photo, or a folder of photos at any depth.")],
    output: Annotated[Path, Option("--output", "-o", help="A PNG file; for a folder of photos, a folder.")],
    preset: Annotated[str, Option(help="natural, or paper for the method as published.")] = "natural",
    seed: Annotated[int, Option(help="Seeds give related but different edits.")] = 0,
    strength: Annotated[float, Option(help="From 0 (unchanged) to 2.")] = 1.0,
    report: Annotated[Path | None, Option(help="Write the held-out loss and the settings to this JSON file.")] = None,
    heatmaps: Annotated[Path | None, Option(help="Write the four heatmaps of each photo into this folder.")] = None,
    network: Annotated[str, Option(help="resnet18 or vgg16.", rich_help_panel=_METHOD)] = "resnet18",
    steps: Annotated[int, Option(help="20 give a preview.", rich_help_panel=_METHOD)] = 60,
    contexts: Annotated[int, Option(help="Contexts in each step.", rich_help_panel=_METHOD)] = 1,
    r_min: Annotated[int, Option(help="The fewest cells in a context, of 784.", rich_help_panel=_METHOD)] = 1,
    r_max: Annotated[int, Option(help="The most cells in a context.", rich_help_panel=_METHOD)] = 392,
    mask: Annotated[
        str | None, Option(help="soft or binary, instead of the preset's.", rich_help_panel=_METHOD)
    ] = None,
    edges: Annotated[
        Path | None,
        Option(
            help="Your own edge map, white on black; for a folder, one named as the photos.", rich_help_panel=_METHOD
        ),
    ] = None,
    device: Annotated[str, Option(help="auto, or any torch device.", rich_help_panel=_MACHINE)] = "auto",
    weights: Annotated[
        Path | None,
        Option(help="Read the weights from this folder.", envvar="BEHOLDER_WEIGHTS", rich_help_panel=_MACHINE),
    ] = None,
    fp32: Annotated[bool, Option("--fp32", help="Never compute in bf16.", rich_help_panel=_MACHINE)] = False,
    batch: Annotated[int | None, Option(help="Photos optimised together.", rich_help_panel=_MACHINE)] = None,
) -> None:
    """Revise photos so that a network's salient concepts grow stronger."""
    from beholder.neural.extra import require_extra
    from beholder.neural.settings import Settings

    settings = Settings(
        preset=preset,
        network=network,
        seed=seed,
        steps=steps,
        contexts=contexts,
        r_min=r_min,
        r_max=r_max,
        strength=strength,
        mask=mask,
    )
    require_extra()
    tasks = _plan(image, output, edges, heatmaps)
    _refuse_clashes(tasks, report)
    machine = {"device": device, "weights": weights, "fp32": fp32, "batch": batch}
    skipped = _run(tasks, settings, machine, report, folder=image.is_dir())
    if skipped:
        raise Refused(f"{skipped} of {len(tasks)} files were skipped; the reasons are above.")


def _plan(image: Path, output: Path, edges: Path | None, heatmaps: Path | None) -> list[_Task]:
    from beholder.imaging.files import find_files
    from beholder.neural.settings import Betas

    def task(source: Path, name: str, target: Path, edge_map: Path | None) -> _Task:
        stem = Path(name).with_suffix("")
        maps = {field: heatmaps / f"{stem}.{field}.png" for field in Betas._fields} if heatmaps else {}
        return _Task(name, source, target, edge_map, maps)

    files = list(find_files([image]))
    if not image.is_dir():
        if output.suffix.lower() != ".png":
            raise Refused(f"The revised photo is a PNG, so the name {output} must end in .png.")
        return [task(image, image.name, output, edges)]

    if not files:
        raise Refused(f"There are no files in {image}.")
    if output.suffix.lower() == ".png" and not output.is_dir():
        raise Refused(f"{image} is a folder, so -o must name a folder too.")
    for folder in (output, heatmaps):
        if folder and folder.resolve().is_relative_to(image.resolve()):
            raise Refused(f"{folder} is within {image}, where results would pass for photos. Choose another folder.")
    if edges and not edges.is_dir():
        raise Refused(f"{image} is a folder, so --edges must name a folder too.")
    maps: dict[Path, list[Path]] = {}
    for file, name in find_files([edges] if edges else []):
        maps.setdefault(Path(name).with_suffix(""), []).append(file)
    tasks = []
    for file, name in files:
        found = maps.get(Path(name).with_suffix(""), [])
        if edges and len(found) != 1:
            raise Refused(f"{edges} must hold one edge map named as {name}, but holds {len(found)}.")
        tasks.append(task(file, name, output / Path(name).with_suffix(".png"), found[0] if found else None))
    return tasks


def _refuse_clashes(tasks: Sequence[_Task], report: Path | None) -> None:
    """Refuse, before any work, outputs that would replace an input or each other, or cannot be written."""
    inputs = {
        (stat.st_dev, stat.st_ino) for task in tasks for stat in map(Path.stat, filter(None, (task.source, task.edges)))
    }
    outputs = [(path, task.name) for task in tasks for path in (task.output, *task.heatmaps.values())]
    owners: dict[Path, str] = {}
    for path, owner in outputs + ([(report, "the report")] if report else []):
        if path.is_dir():
            raise Refused(f"{path} is a folder. Name a file.")
        if path.exists() and (path.stat().st_dev, path.stat().st_ino) in inputs:
            raise Refused(f"{path} is an input. Write to another file.")
        if not (parent := next(filter(Path.exists, path.absolute().parents))).is_dir():
            raise Refused(f"{parent} is a file, so {path} cannot be written.")
        if path.resolve() in owners:
            raise Refused(f"Both {owners[path.resolve()]} and {owner} would be written to {path}. Rename one.")
        owners[path.resolve()] = owner


def _run(
    tasks: Sequence[_Task], settings: "Settings", machine: dict[str, Any], report: Path | None, folder: bool
) -> int:
    """Revise and write batch by batch, so that an interruption keeps what is finished. Returns the number skipped."""
    from beholder.cli.progress import progress_bar
    from beholder.neural.reviser import Reviser
    from beholder.neural.settings import BATCH_PIXELS

    reviser = Reviser(settings.network, **machine)
    reports: list[dict[str, Any]] = []
    waiting: list[tuple[_Task, Pixels, Pixels | None]] = []
    skipped = 0
    with progress_bar() as bar:
        row = bar.add_task("Revising", total=len(tasks) * settings.steps)

        def note(text: str) -> None:
            bar.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)

        def show(done: int, _: int) -> None:
            bar.update(row, completed=(len(reports) + skipped) * settings.steps + done)

        for task in tasks:
            try:
                waiting.append((task, *_read(task)))
            except (Refused, OSError) as error:
                if not folder:
                    raise Refused(f"{task.source}: {error}") from None
                note(f"Skipped {task.name}: {error}")
                skipped += 1
            full = len(waiting) >= reviser.batch or sum(photo.size for _, photo, _ in waiting) >= 3 * BATCH_PIXELS
            if waiting and (full or task is tasks[-1]):
                batch, photos, edge_maps = zip(*waiting, strict=True)
                waiting = []
                results = reviser.revise(photos, settings, edge_maps=edge_maps, progress=show, check=bool(report))
                for finished, result in zip(batch, results, strict=True):
                    _write(finished, result)
                    reports.append({"image": finished.name} | result.revision.report())
                    change = result.revision.loss_change
                    note(f"{finished.output}: " + ("written" if change is None else f"held-out loss {change:+z.1%}"))
                if report:
                    save_whole(report, (json.dumps(reports if folder else reports[0], indent=2) + "\n").encode())
    return skipped


def _read(task: _Task) -> tuple["Pixels", "Pixels | None"]:
    from beholder.imaging.decode import read_image
    from beholder.neural.edges import shrink_edge_map

    photo = read_image(task.source)
    if task.edges is None:
        return photo, None
    try:
        edge_map = read_image(task.edges)
        # Checked now, so that one bad map does not stop the other photos of its batch.
        shrink_edge_map(edge_map, photo)
    except Refused as refusal:
        raise Refused(f"{task.edges}: {refusal}") from None
    return photo, edge_map


def _write(task: _Task, result: "Revised") -> None:
    from beholder.imaging.encode import encode_master
    from beholder.neural.heatmaps import heatmap_size, heatmaps

    save_whole(task.output, encode_master(result.pixels))
    if task.heatmaps:
        height, width = result.pixels.shape[:2]
        for name, pixels in heatmaps(result.revision.fields, heatmap_size(width, height)).items():
            save_whole(task.heatmaps[name], encode_master(pixels))
