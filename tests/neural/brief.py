"""Less work for the real network, in tests that are about something else."""

from beholder.neural.sampling import Coalitions, trial_coalitions


def check_on_few_coalitions(monkeypatch):
    """The checks of the loss take most of a brief revision's time. test_reviser.py makes them in full."""

    def few(settings):
        present, players = trial_coalitions(settings)[0]
        return [Coalitions(present, players[:, :8])]

    for name in ("held_out_coalitions", "trial_coalitions"):
        monkeypatch.setattr(f"beholder.neural.reviser.{name}", few)


def analyse_few_players(monkeypatch):
    monkeypatch.setattr("beholder.neural.analyses.PLAYERS_PER_DRAW", 3)
