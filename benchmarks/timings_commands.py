"""Every command of the Typer app, run in this process, and the libraries' main calls.

A command that works on pixels gets a few photos whatever the size of the installation: the rehearsal has it in full.
"""

import io
import subprocess
import sys

import numpy as np
import typer
from typer.testing import CliRunner

from beholder.cli.main import app
from beholder.platform.models import ApiToken
from beholder.platform.storage import load
from benchmarks.timings_routes import Case
from benchmarks.timings_world import IMAGES, ORIGINALS, VOTES, photo, submissions
from tests.factories import other_project
from tests.installation import PASSWORD

ELSEWHERE = {
    "demo": "`make demo`",
    "serve": "the rehearsal",
    "worker": "the rehearsal",
    "revise": "benchmarks.revision",
    "pool screen": "benchmarks.curation_screening",
    "hypothesis concepts": "benchmarks.hypothesis",
    "hypothesis foreground": "benchmarks.hypothesis",
}
# These go through every vote or file, and so say nothing new about the database at ten times the size.
WHOLE = (
    "export",
    "score",
    "report",
    "release create",
    "release rebuild",
    "verify",
    "backup",
    "restore",
    "balance",
    "pool inspect",
    "hypothesis verdict",
)


def commands(command=None, words=()):
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        return [" ".join(words)]
    return [name for word, part in command.commands.items() for name in commands(part, (*words, word))]


def _script(w, folder):
    """Each command's arguments, in an order that leaves the main study as it was."""
    n = folder.name
    (folder / "photos").mkdir()
    for seed in range(4):
        (folder / f"photos/{n}-{seed}.jpg").write_bytes(photo(1000 + 4 * round(50 * w.size) + seed, (1200, 800)))
    (folder / "recipe.json").write_text('{"version": 1, "seed": 7, "steps": [{"op": "phase_noise", "amount": 0.5}]}')
    (folder / "credits.csv").write_text("image,author\n" + "".join(f"{i.name},{n}\n" for i in w.pool.included_images()))
    rows = (f"r{k // 50},s{k % 50},revised,{k * 7919 % 11 % 2}\n" for k in range(round(20_000 * min(w.size, 1)) + 500))
    (folder / "choices.csv").write_text("rater,scene,condition,preferred\n" + "".join(rows))
    (folder / "submissions.csv").write_bytes(submissions(w))
    (folder / "small.zip").write_bytes(load(w.release.job.result["file"]))
    reuse, drawn = "--reuse-originals", f"--pool {w.small_pool.name}"
    return {
        "import": f"{n} {folder}/photos --project {w.project.name}",
        "measure": f"{folder}/photos",
        "edit": f"{folder}/photos/{n}-0.jpg {folder}/recipe.json -o {folder}/edited.png",
        "compare": f"{folder}/choices.csv",
        "export": f"main {folder}/export",
        "score": f"{folder}/export/votes.csv",
        "report": f"--study main -o {folder}/report",
        "balance": "main",
        "release create": lambda: f"main {folder}/release --private --version {w.study.releases.count()}.0.0",
        "release rebuild": f"main {w.release.version} {folder}/again.zip",
        "release list": "main",
        "release import": f"{folder}/small.zip --pool {n}-imported --project {other_project().name}",
        "verify": f"{folder}/release",
        "backup": f"{folder}/backups",
        "restore": f"{folder}/backups --check",
        "simulate": "small",
        "study create": f"{n} --pool photos",
        "study change": f"{n} --set title=New",
        "study plan": f"{n} --pilot main",
        "study open": n,
        "study pause": n,
        "study close": n,
        "study list": "",
        "study raters": "main",
        "study exclude": f"main {w.visit.rater_name} --reason careless",
        "study keep": f"main {w.visit.rater_name}",
        "study pay": f"main {w.voter.ticket.visit_id} no",
        "study payouts": f"main {folder}/payouts",
        "study reconcile": f"main {folder}/submissions.csv",
        "hypothesis draft": f"{n}-test --pool {w.revised.name}",
        "hypothesis verdict": "main",
        "campaign create": f"{n} {drawn} --observers 4 --beautify 4 --uglify 4 {reuse}",
        "campaign observers": "observers",
        "campaign revoke": f"{n} 1",
        "campaign deal-again": n,
        "campaign usage": "observers",
        "campaign actions": "observers",
        "campaign replay": f"{n} --count 4 --campaign observers",
        "campaign resume": str(w.replay.pk),
        "pool list": "photos",
        "pool exclude": "photos --where kind=uglified --reason artwork",
        "pool include": "photos --where reason=artwork",
        "pool credit": f"photos --all --source {n}",
        "pool credits": f"photos {folder}/credits.csv",
        "pool undo": lambda: f"photos {w.pool.changes.latest('pk').pk}",
        "pool log": "photos",
        "pool inspect": "photos",
        "pool merge": f"{n} {n}-0.jpg {n}-1.jpg",
        "pool crop": lambda: f"{n} {_framed(w, f'{n}-2.jpg')}",
        "user add": n,
        "user password": n,
        "user token": n,
        "user tokens": n,
        "user revoke-token": lambda: f"{n} {ApiToken.objects.latest('pk').pk}",
        "user role": f"{n} viewer --project lab",
        "user reset": n,
        "user invite": "--project lab",
        "user invitations": "--project lab",
        "user revoke-invitation": lambda: f"{w.project.invitations.latest('pk').pk} --project lab",
    }


def _framed(w, name):
    border = w.image.border
    type(border).objects.create(image=w.project.images.get(name=name), left=9, top=9, width=900, height=700)
    return name


def command_cases(w, folder):
    def run(name, arguments):
        words = f"{name} {arguments() if callable(arguments) else arguments}".split()
        done = CliRunner().invoke(app, words, input=f"{PASSWORD}\n{PASSWORD}\n", catch_exceptions=False)
        assert done.exit_code == 0, done.output[-200:]

    def start(words):
        subprocess.run([sys.executable, "-m", "beholder", *words.split()], check=True, capture_output=True)

    for words in ("--help", "release list main"):
        yield Case("Commands", f"beholder {words}, as a new process", lambda words=words: start(words))
    script, known = _script(w, folder), commands()
    for name in [*(name for name in script if name in known), *(name for name in known if name not in script)]:
        if name in ELSEWHERE:
            work = f"timed by {ELSEWHERE[name]}"
        elif w.size > 1 and name.startswith(WHOLE):
            continue
        else:
            work = lambda name=name: run(name, script.get(name, ""))  # noqa: E731
        yield Case("Commands", f"beholder {name}", work, repeatable=False)


def library_cases(size):
    """Tables have `size` times the paper's rows. A picture has 1200 × 800 pixels at its size, and else 300 × 200."""
    from beholder.imaging.borders import find_crop
    from beholder.imaging.decode import read_image
    from beholder.imaging.duplicates import duplicate_groups
    from beholder.imaging.edits.builtin import UGLIFY
    from beholder.imaging.edits.palettes import palette_from_image
    from beholder.imaging.edits.render import render
    from beholder.imaging.encode import encode_master, encode_stimulus
    from beholder.imaging.metrics.measuring import measure
    from beholder.scoring.balance import select_balanced
    from beholder.scoring.balance_plan import plan_balance
    from beholder.scoring.balance_target import make_target
    from beholder.scoring.models import assess
    from beholder.scoring.planning import plan_study
    from beholder.scoring.scores import score_counts
    from beholder.scoring.votes import vote_arrays

    jpeg, images, random = (
        photo(7, (1200, 800) if size == 1 else (300, 200)),
        round(size * IMAGES),
        np.random.default_rng(0),
    )
    pixels, beauty, target = read_image(io.BytesIO(jpeg)), random.uniform(0.5, 5.5, images), make_target(None)
    image = np.concatenate([random.permutation(images) for _ in range(VOTES)])
    score = np.clip(np.rint(beauty[image] + random.normal(0, 1, len(image))), 1, 5).astype(int)
    counts, kinds = np.bincount(5 * image + score - 1, minlength=5 * images).reshape(-1, 5), np.full(images, "original")

    greys = [random.bytes(48 * 48) for _ in range(round(size * ORIGINALS))]
    sources = {"auto-uglified": kinds == "original"}
    calls = {
        "read_image": lambda: read_image(io.BytesIO(jpeg)),
        "encode_master": lambda: encode_master(pixels),
        "encode_stimulus": lambda: encode_stimulus(pixels),
        "render": lambda: render(pixels, UGLIFY["rusty"]),
        "palette_from_image": lambda: palette_from_image(pixels),
        "find_crop": lambda: find_crop(pixels),
        "measure": lambda: measure(pixels),
        "duplicate_groups": lambda: duplicate_groups(greys),
        "score_counts": lambda: score_counts(counts),
        "vote_arrays and assess": lambda: assess(vote_arrays(np.arange(len(image)) // 14, image, score, points=5)),
        "plan_study": lambda: plan_study(
            precision=0.3, images=images, votes_per_visit=14, seconds_per_vote=3, hourly_pay=9
        ),
        "plan_balance": lambda: plan_balance(counts, kinds, target, sources=sources, size=images, votes=VOTES, seed=0),
        "select_balanced": lambda: select_balanced(beauty, target, points=5, seed=0),
    }
    return [Case("Libraries", name, call) for name, call in calls.items()]
