"""The kinds of step in a recipe, with their fields and ranges. docs/recipes.md gives the formulas."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_COLOURS = 1024
MIN_CROP = 0.05

Signed = Annotated[float, Field(strict=True, ge=-1, le=1, allow_inf_nan=False)]
Share = Annotated[float, Field(strict=True, ge=0, le=1, allow_inf_nan=False)]
Extent = Annotated[float, Field(strict=True, ge=MIN_CROP, le=1, allow_inf_nan=False)]
Colour = Annotated[str, Field(strict=True, pattern="^#[0-9a-fA-F]{6}$")]
Axis = Literal["all", "red_green", "yellow_blue", "light_dark"]
PaletteName = Literal["reddish", "bluish", "greenish", "whitish"]


class _Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    module: ClassVar[str]
    """The module in Table 2 of the paper that this step belongs to."""

    @property
    def strength(self) -> float:
        """From 0, for a step that changes nothing, to 1."""
        raise NotImplementedError


class _Slider(_Step):
    amount: float

    @property
    def strength(self) -> float:
        return abs(self.amount)


class Lightness(_Slider):
    module = "Lightness"
    op: Literal["lightness"] = "lightness"
    amount: Signed


class Contrast(_Slider):
    module = "Contrast"
    op: Literal["contrast"] = "contrast"
    amount: Signed


class Invert(_Slider):
    module = "Colour inversion"
    op: Literal["invert"] = "invert"
    amount: Share
    axis: Axis = "all"


class PhaseNoise(_Slider):
    module = "Fourier phase noise"
    op: Literal["phase_noise"] = "phase_noise"
    amount: Share


class Channels(_Step):
    """Exchange the channels, equalise them, scale them and disable some, in that order."""

    module = "Colour manipulation"
    op: Literal["channels"] = "channels"
    order: Literal["rgb", "rbg", "grb", "gbr", "brg", "bgr"] = "rgb"
    equalise: Share = 0.0
    red: Signed = 0.0
    green: Signed = 0.0
    blue: Signed = 0.0
    disable: Annotated[tuple[Literal["red", "green", "blue"], ...], Field(max_length=3)] = ()

    @property
    def strength(self) -> float:
        if self.order != "rgb" or self.disable:
            return 1.0
        return max(self.equalise, abs(self.red), abs(self.green), abs(self.blue))


class Noise(_Slider):
    module = "Artifacts"
    op: Literal["noise"] = "noise"
    amount: Share


class Sharpness(_Slider):
    """Blurs below 0 and sharpens above."""

    module = "Artifacts"
    op: Literal["sharpness"] = "sharpness"
    amount: Signed


class Palette(_Slider):
    """Take on a built-in palette, or the colours that `palettes.palette_from_image` found in a picture."""

    module = "Palette exchange"
    op: Literal["palette"] = "palette"
    amount: Share = 1.0
    name: PaletteName | None = None
    colours: Annotated[tuple[Colour, ...], Field(min_length=1, max_length=MAX_COLOURS, fail_fast=True)] | None = None
    source: Annotated[str, Field(strict=True, max_length=255)] | None = None
    """Where the colours came from: a note for the record, which nothing opens."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.name is None) == (self.colours is None):
            raise ValueError(f"give either a name ({', '.join(get_args(PaletteName))}) or a list of colours")
        if self.source and min(self.source) < " ":
            raise ValueError("source should hold no control characters")
        return self


class Crop(_Step):
    """The box to keep, in shares of the picture's width and height."""

    module = "Cropping and positioning"
    op: Literal["crop"] = "crop"
    left: Share = 0.0
    top: Share = 0.0
    width: Extent = 1.0
    height: Extent = 1.0

    @model_validator(mode="after")
    def _lies_inside(self) -> Self:
        for name, end in (("left + width", self.left + self.width), ("top + height", self.top + self.height)):
            # Shares that were each rounded to three places may overshoot together.
            if end > 1.0011:
                raise ValueError(f"{name} is {end:g}, but the box must lie inside the picture, which ends at 1")
        return self

    @property
    def strength(self) -> float:
        return 1 - self.width * self.height


Step = Lightness | Contrast | Invert | PhaseNoise | Channels | Noise | Sharpness | Palette | Crop

STEPS: dict[str, type[Step]] = {kind.model_fields["op"].default: kind for kind in get_args(Step)}
"""Each kind of step by its `op`."""

MODULES = tuple(dict.fromkeys(kind.module for kind in STEPS.values()))
"""The eight modules, in the order of the paper's table."""
