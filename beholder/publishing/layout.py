"""Where things are in a release, and what may be in its tables."""

import re

FORMAT_VERSION = 1
MANIFEST = "release.json"
CHECKSUMS = "SHA256SUMS"
SPLITS = ("train", "validation", "test")
# Not "training": Hugging Face would take that folder for a split.
PRACTICE = "practice"
IMAGES_A_FOLDER = 1000

TABLES = {
    "scores": "Each rated image's histogram and scores, from the counted votes.",
    "scores_with_excluded": "The same as if no rater were excluded.",
    "votes": "Every counted vote.",
    "votes_other": "Every other answer, with the reason that it is not counted.",
    "raters": "What the rater model and the screening found of each rater.",
    "images": "Each image's file, split, scene, kind and source.",
    "credits": "Each image's author, licence and origin.",
    "metrics": "Image metrics, measured on the released files.",
    "recipes": "The steps that made each edited image from its source.",
    "actions": "What the observers did in the editor, in order.",
}

COLUMNS = {
    "image": ("string", "The image's name."),
    "path": ("string", "Its file in the release."),
    "split": ("string", "train, validation or test. Empty for an image that was shown only for practice."),
    "stage": ("string", "rating, or training if it was shown only for practice."),
    "scene": ("int64", "Shared by an original and everything made from it."),
    "kind": ("string", "original, or how it was made from its source."),
    "source": ("string", "The image that it was made from."),
    "width": ("int64", "In pixels."),
    "height": ("int64", "In pixels."),
    "licence": ("string", "An SPDX identifier where there is one."),
    "licence_url": ("string", "Where its terms are published."),
    "author": ("string", "Of the photograph."),
    "source_url": ("string", "Where the photograph came from."),
    "modified": ("bool", "Whether it was edited, beyond resizing."),
    "n": ("int64", "Counted votes."),
    "mean": ("double", "The mean vote."),
    "median": ("double", "The median vote."),
    "peak": ("double", "The commonest answer."),
    "mu": ("double", "The centre of a truncated Gaussian fitted to the votes."),
    "sd": ("double", "That Gaussian's SD."),
    "fit": ("string", "paper, or ml where the paper's fit is poor and maximum likelihood stands in."),
    "mu_ml": ("double", "The centre by maximum likelihood."),
    "sd_ml": ("double", "The SD by maximum likelihood."),
    "mu_paper": ("double", "The centre by the paper's fit, however poor."),
    "mu_low": ("double", "The low end of a 95% bootstrap interval for mu."),
    "mu_high": ("double", "The high end of that interval."),
    "quality": ("double", "The vote to expect from a careful rater, by the rater model."),
    "quality_low": ("double", "The low end of a 95% interval for quality."),
    "quality_high": ("double", "The high end of that interval."),
    "rater": ("string", "A pseudonym that holds for this release alone."),
    "position": ("int64", "The order in which the rater was shown their rows of this table, from 1."),
    "score": ("int64", "The answer, from 1 for the lowest."),
    "reason": ("string", "Why the vote is not counted."),
    "response_ms": ("int64", "From the image's appearance to the answer."),
    "shown_width": ("int64", "In CSS pixels."),
    "shown_height": ("int64", "In CSS pixels."),
    "pixel_ratio": ("double", "Device pixels to a CSS pixel."),
    "bias": ("double", "How far above the others they rate."),
    "inconsistency": ("double", "The SD of their departures from the others."),
    "flagged": ("bool", "Whether the screening found anything."),
    "reasons": ("string", "What it found."),
    "excluded": ("bool", "Whether a visit of theirs is left out of the scores."),
    "colour_vision": ("bool", "Whether they passed a rough check."),
    "origin": ("string", "observer, built in or simulated."),
    "observer": ("string", "A pseudonym that holds for this release alone."),
    "assignment": ("string", "The sitting in the editor that recorded the recipe."),
    "built_in": ("string", "The name of the built-in recipe."),
    "recipe": ("string", "JSON that `beholder edit` applies."),
    "goal": ("string", "What the observer was asked to do."),
    "status": ("string", "What became of the edit."),
    "number": ("int64", "The action's place in its sitting."),
    "action": ("string", "What was done."),
    "control": ("string", "What it was done with."),
    "steps": ("string", "The recipe's steps after the action, as JSON."),
    "simulated": ("bool", "The votes come from a program, and say nothing about the images."),
}
"""Each column's Arrow type and meaning."""


def describe(table: str, column: str) -> tuple[str, str] | None:
    """None for a column that is not known to be fit for publication, such as a time, an id or someone's remark."""
    if table == "metrics" and column not in ("image", "simulated"):
        return "double", "A metric; release.json describes it."
    if re.fullmatch(r"c\d+", column):
        return "int64", f"Votes for the answer {column[1:]}."
    if column.startswith("answer: "):
        return "string", "Their choice among this question's fixed answers."
    return COLUMNS.get(column)


def table_path(table: str, suffix: str) -> str:
    return f"tables/{table}.{suffix}"
