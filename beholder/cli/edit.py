"""`beholder edit`: an image and a recipe in, the edited image out."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beholder.drafts import check_outputs, draft_of
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.imaging.edits.recipe import Recipe


def edit(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="The picture to edit. It is left as it is.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.png", help="A .png keeps the exact pixels; .jpg works too.")
    ],
    recipe_file: Annotated[Path | None, typer.Argument(metavar="RECIPE.json", help="The steps to apply.")] = None,
    built_in: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use a built-in recipe, such as murky or crisp, not a file.")
    ] = None,
    palette: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="End with a step that takes on this picture's colours.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Use this seed in place of the recipe's.")] = None,
    save_recipe: Annotated[
        Path | None, typer.Option(metavar="OUT.json", help="Also write the recipe as applied, with any palette inside.")
    ] = None,
) -> None:
    """Apply a recipe of edits to an image."""
    from beholder.imaging.decode import read_named
    from beholder.imaging.edits.palettes import palette_from_image
    from beholder.imaging.edits.render import render
    from beholder.imaging.encode import encode_master, encode_stimulus

    encode = {".png": encode_master, ".jpg": encode_stimulus, ".jpeg": encode_stimulus}.get(output.suffix.lower())
    if not encode:
        raise Refused(f"{output} should end in .png or .jpg.")
    if not (recipe_file or built_in or palette):
        raise Refused("Say what to do: give a RECIPE.json, --built-in NAME or --palette PICTURE.")
    inputs = [path for path in (image, recipe_file, palette) if path]
    check_outputs({"-o": output, "--save-recipe": save_recipe}, inputs=inputs)

    recipe = _choose_recipe(recipe_file, built_in)
    if seed is not None:
        recipe = recipe.with_seed(seed)
    if palette:
        source = "".join(filter(str.isprintable, palette.name))
        recipe = recipe.with_step(palette_from_image(read_named(palette), source=source))
    files = {output: encode(render(read_named(image), recipe))}
    if save_recipe:
        files[save_recipe] = f"{json.dumps(recipe.to_data(), indent=2)}\n".encode()
    _write_whole(files)


def _choose_recipe(file: Path | None, name: str | None) -> "Recipe":
    from beholder.imaging.edits.builtin import BEAUTIFY, UGLIFY
    from beholder.imaging.edits.recipe import VERSION, Recipe, read_recipe

    if name is None:
        return read_recipe(file) if file else Recipe(version=VERSION, steps=())
    if file:
        raise Refused("Give either a RECIPE.json or --built-in, not both.")
    if recipe := (UGLIFY | BEAUTIFY).get(name):
        return recipe
    raise Refused(
        f"No built-in recipe is called {name!r}. Uglify: {', '.join(UGLIFY)}. Beautify: {', '.join(BEAUTIFY)}."
    )


def _write_whole(files: dict[Path, bytes]) -> None:
    """No file takes its name until all are written, so a full disk leaves earlier results as they were."""
    with ExitStack() as drafts:
        for path, content in files.items():
            try:
                drafts.enter_context(draft_of(path)).write_bytes(content)
            except OSError as error:
                raise Refused(f"{path} cannot be written: {error.strerror}.") from None
