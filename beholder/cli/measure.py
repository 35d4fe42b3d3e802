"""`beholder measure`: images in, a table of their metrics out."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.results import Output, write_table
from beholder.drafts import check_outputs
from beholder.errors import Refused

_MORE = "More columns"


def measure(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH...", help="Images, or folders of them.")] = None,
    output: Output = None,
    fit: Annotated[
        str | None, typer.Option(metavar="WxH", help="Shrink larger images to fit. The paper's fit 1200x800.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="NAME,…", help="Just these metrics, in this order.")] = None,
    list_metrics: Annotated[bool, typer.Option("--list", help="List the metrics and their versions.")] = False,
    depth: Annotated[
        bool, typer.Option("--depth", help="Fill the depth column: a 1.4 GB download, and slow.", rich_help_panel=_MORE)
    ] = False,
    variants: Annotated[
        bool, typer.Option("--variants", help="Add other readings of the definitions.", rich_help_panel=_MORE)
    ] = False,
    alexnet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add symmetry by AlexNet's own filters.", rich_help_panel=_MORE)
    ] = None,
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="FILE.py", help="Add your own metrics.", rich_help_panel=_MORE)
    ] = None,
) -> None:
    """Measure contrast, colour, focus, Fourier slope, complexity, symmetry and depth: one row for each image."""
    from beholder.imaging.metrics import registry

    check_outputs({"-o": output})
    # Worker processes load their metrics from the environment.
    if alexnet:
        os.environ[registry.ALEXNET_VARIABLE] = str(alexnet)
    if plugin:
        sources = [os.environ.get(registry.PLUGINS_VARIABLE, ""), *plugin]
        os.environ[registry.PLUGINS_VARIABLE] = os.pathsep.join(sources)
    known = registry.all_metrics().values()
    if list_metrics:
        listed = ([metric.name, metric.version, metric.kind, metric.title, metric.description] for metric in known)
        write_table(output, ["name", "version", "kind", "title", "description"], listed)
        return
    if not paths:
        raise Refused("Name the images, or the folders, to measure.")

    if only is None:
        kinds = ("standard", "variant") if variants else ("standard",)
        columns = [metric.name for metric in known if metric.kind in kinds or metric.name == "depth"]
        wanted = [name for name in columns if depth or name != "depth"]
    elif depth or variants:
        raise Refused("--only names every column. Add the ones you want to it, and leave out --depth and --variants.")
    else:
        named = registry.find_metrics(dict.fromkeys(re.split(r"[,\s]+", only.strip(", "))))
        columns = wanted = [metric.name for metric in named]
    rows = _rows(_name_files(paths, output), columns, wanted, _parse_box(fit) if fit else None)
    write_table(output, ["image", *columns], rows)


def _parse_box(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×]\s*([1-9]\d{0,5})\s*", text)):
        raise Refused(f"--fit takes a width and a height such as 1200x800, not {text!r}.")
    return int(match[1]), int(match[2])


def _name_files(paths: list[Path], output: Path | None) -> dict[Path, str]:
    """Each file once, under its name; namesakes get as many of their folders as it takes to tell them apart."""
    from beholder.imaging.files import find_files, printable

    # A link keeps its own name, so only its folder is resolved.
    files = list(dict.fromkeys(file.parent.resolve() / file.name for file, _ in find_files(paths)))
    if output and output.exists():
        others = [file for file in files if not output.samefile(file)]
        # An earlier table may lie among the images.
        if others != files and (output.suffix.lower() != ".csv" or any(map(output.samefile, paths))):
            raise Refused(f"{output} is an input. Give -o another name.")
        files = others
    if not files:
        raise Refused(f"There are no files in {', '.join(map(str, paths))}.")
    names = dict.fromkeys(files, "")
    parts = 0
    while files:
        parts += 1
        names |= {file: Path(*file.parts[-parts:]).as_posix() for file in files}
        counts = Counter(names[file] for file in files)
        files = [file for file in files if counts[names[file]] > 1]
    return {file: printable(name) for file, name in names.items()}


def _rows(
    files: dict[Path, str], columns: list[str], wanted: list[str], box: tuple[int, int] | None
) -> Iterator[list[object]]:
    from beholder.cli.progress import progress_bar
    from beholder.imaging.metrics.measuring import measure_files
    from beholder.imaging.pixels import PAPER_BOX, fitted_size
    from beholder.tables.writing import Significant

    skipped = large = 0
    with progress_bar() as bar:
        results = bar.track(measure_files(files, wanted, fit=box), total=len(files), description="Measuring")
        for name, result in zip(files.values(), results, strict=True):
            if result.size is None:
                skipped += 1
                bar.console.out(f"Skipped {name}: {result.problem}", highlight=False)
                continue
            large += fitted_size(result.size, PAPER_BOX) != result.size
            values = map(result.values.get, columns)
            yield [name, *(None if value is None else Significant(value) for value in values)]
    if skipped == len(files):
        raise Refused("None of the files is a readable image.")
    if skipped:
        typer.echo(f"Note: {skipped} of {len(files)} files could not be read and have no row.", err=True)
    if large and not box:
        typer.echo(
            f"Note: {large} of the images exceed 1200 × 800 and were measured at full size. Focus, the contrasts, "
            "coherence and the Fourier metrics depend on size; for values like the paper's, add --fit 1200x800.",
            err=True,
        )
