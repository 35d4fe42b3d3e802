"""The demonstration's campaigns and replay."""

from beholder.annotations.editing.campaigns import create_campaign, originals
from beholder.annotations.editing.replays import accepted_edits, plan_replay
from beholder.annotations.editing.simulation import simulate_observers
from beholder.annotations.models import Goal
from beholder.cli.jobs import run_with_bar
from beholder.errors import Refused
from beholder.platform.models import Pool


def add_campaign(pool: Pool) -> None:
    """A simulated campaign with a replay of its recipes, and a real one that waits for an observer."""
    if not (photos := originals(pool, reuse=True).count()):
        return
    each = max(1, min(6, photos // 6))
    campaign = pool.campaigns.filter(simulated=True).first() or create_campaign(
        pool=pool,
        name=f"{pool}-simulated",
        observers=min(3, each),
        beautify=each if photos > 1 else 0,
        uglify=each,
        reuse_originals=True,
        seed=0,
        simulated=True,
    )
    simulate_observers(campaign=campaign)
    count = min(10, originals(pool, reuse=False).count() // 2)
    if count and not pool.replays.exists() and accepted_edits(pool.project_id, campaign).filter(goal=Goal.UGLIFY):
        replay = plan_replay(pool=pool, count=count, seed=0, campaign=campaign)
        try:
            run_with_bar("Replaying", kind="replay", subject=replay)
        except Refused:
            # Flat photos can leave a replay short. Its page says so, and the demonstration goes on.
            replay.refresh_from_db()
    if not pool.campaigns.filter(simulated=False).exists():
        beautify, uglify = min(2, photos // 2), min(2, photos - photos // 2)
        create_campaign(
            pool=pool,
            name=f"{pool}-try-it",
            observers=1,
            beautify=beautify,
            uglify=uglify,
            reuse_originals=True,
            seed=1,
        )
