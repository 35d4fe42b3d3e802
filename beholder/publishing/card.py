"""The dataset card, in Markdown with the header that Hugging Face reads."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from beholder.publishing.layout import PRACTICE, TABLES, describe

_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~!$]")


def introduction(manifest: dict[str, Any]) -> str:
    study, summary, protocol = manifest["study"], manifest["summary"], manifest["study"]["protocol"]
    return str(
        "SIMULATED VOTES: they come from a program and say nothing about the images. "
        * study["simulated"]
        + f"{study['images']:,} images of {summary['scenes']:,} scenes, with {study['counted_votes']:,} votes by "
        f"{summary['raters']:,} raters on a scale from 1 ({protocol['low_label']}) to {protocol['points']} "
        f"({protocol['high_label']}). {manifest['description']}"
    ).strip()


def citation(manifest: dict[str, Any]) -> str:
    return "{creator} ({date:.4}). {title}, version {version} [Data set]. {url}".format(**manifest).strip()


def write_card(manifest: dict[str, Any]) -> str:
    title = f"{manifest['title']}{' (simulated)' * manifest['study']['simulated']}"
    splits = manifest["images_in_splits"]
    header = [
        f"pretty_name: {json.dumps(title, ensure_ascii=False)}",
        "license: other",
        "tags: [image, aesthetics]",
        "configs:\n- config_name: default\n  data_files:",
        *(f"  - split: {split}\n    path: {split}/**" for split in splits),
    ]
    parts = [
        "\n".join(["---", *header, "---"]),
        f"# {_text(title)}",
        *["**A private export. Its images' licences were not checked, so do not publish it.**"] * manifest["private"],
        _text(introduction(manifest)),
        f"Version {manifest['version']}, {manifest['date']}, made with {manifest['study']['software']}. Cite it as:",
        f"> {_text(citation(manifest))}",
        "## Loading",
        '```python\nimport datasets, pandas\n\nimages = datasets.load_dataset("imagefolder", data_dir=".")\n'
        'votes = pandas.read_parquet("tables/votes.parquet")\n```',
        "`croissant.json` describes the same files. `beholder verify .` or `sha256sum -c SHA256SUMS` checks them.",
        _table(["Split", "Images"], ((split, f"{count:,}") for split, count in splits.items())),
        f"Splits are stratified by μ, keep each scene whole and were drawn with seed {manifest['seed']}."
        if manifest["splits"]
        else "The release is not split.",
        *_distribution(manifest["summary"]),
        *_reliability(manifest["summary"]),
        *_protocol(manifest["study"]),
        "## Licences and credit",
        f"The tables are under {_text(manifest['licence'])}. Each image keeps its own licence, and "
        "`tables/credits.csv` has the credit to give.",
        _table(["Licence", "Images"], manifest["summary"]["licences"].items()),
        "## Files",
        "Images are byte for byte as raters received them. Each table is in `tables/` as CSV and as Parquet. In a CSV, "
        "text that a spreadsheet would run as a formula has an apostrophe in front. People have pseudonyms that hold "
        "for this release alone, in a random order, and no time of day is given.",
        _table(["Table", "Rows", "Holds"], ((n, f"{t['rows']:,}", TABLES[n]) for n, t in manifest["tables"].items())),
        _table(["Column", "Meaning"], _columns(manifest).items()),
    ]
    return "\n\n".join(parts) + "\n"


def _distribution(summary: dict[str, Any]) -> list[str]:
    kinds = summary["distribution"]
    totals = [sum(column) for column in zip(*kinds.values(), strict=True)]
    rows = [(kind, *counts, sum(counts)) for kind, counts in {**kinds, "all": totals}.items()]
    return [
        "## Distribution",
        f"Images by {'μ' if summary['measure'] == 'mu' else 'mean vote, since they have too few votes for μ'}:",
        _table(["Kind", *summary["bins"], "All"], rows),
        f"The total-variation distance from uniform is {summary['distance_from_uniform']:.3f}. This is the whole "
        f"study, with no selection by its scores. Images without a vote: {summary['unrated']:,}.",
    ]


def _reliability(summary: dict[str, Any]) -> list[str]:
    rows = [
        (title, *("not measurable" if value is None else f"{value:.3f}" for value in summary[key].values()))
        for key, title in (("reliability", "Counted"), ("reliability_with_excluded", "With the excluded"))
    ]
    others = ", ".join(f"{count:,} {reason}" for reason, count in summary["other_votes"].items()) or "none"
    return [
        "## Reliability and exclusions",
        "Split-half reliability, by the Spearman–Brown formula:",
        _table(["Votes", "Mean", "μ"], rows),
        f"Raters flagged: {summary['flagged_raters']:,}. Raters excluded: {summary['excluded_raters']:,}. "
        f"Answers that are not counted: {others}.",
        *(
            ["The pool's images that are not in the study:", _table(["Reason", "Images"], left_out.items())]
            if (left_out := summary["images_left_out"])
            else []
        ),
    ]


def _protocol(study: dict[str, Any]) -> list[str]:
    protocol, pilot = study["protocol"], study["votes_carried_from"]
    votes = "no quota" if protocol["design"] == "class" else f"a fixed {protocol['votes_per_image']}"
    if protocol["precision"]:
        votes = (
            f"precision mode: from {protocol['least_votes']} to {protocol['votes_per_image']}, until the mean's 95% "
            f"interval is within ±{protocol['precision']:g}; {study['images_stopped_early']:,} images stopped early"
        )
    facts = {
        "Design": protocol["design"],
        "State when released": study["state"],
        "Votes an image": votes,
        "Images short of their votes": len(study["shortfalls"] or ()),
        "Images a visit": "all" if protocol["design"] == "class" else protocol["per_visit"],
        "Practice images": f"{len(study['training']['images'])}, in {PRACTICE}/",
        "Display": protocol["display"],
        "Recruiting": protocol["recruiting"],
        "Attention checks a visit": protocol["checks"],
        "Repeated images a visit": protocol["repeats"],
        "Rules that excluded": ", ".join(protocol["exclude_on"]) or "none",
        "A pilot's votes": f"carried over from {pilot}" if pilot else "none",
        "Question": protocol["title"],
        "Instructions": protocol["instructions"],
    }
    return ["## Protocol", _table(["", ""], facts.items()), "`release.json` has all of it, with the consent text."]


def _columns(manifest: dict[str, Any]) -> dict[str, str]:
    return {
        column: found[1]
        for name, table in manifest["tables"].items()
        for column in table["columns"]
        if name != "metrics" and (found := describe(name, column))
    }


def _text(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in [header, ["---"] * len(header), *rows])
