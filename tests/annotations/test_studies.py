import pytest

from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.models import Study, Trial
from beholder.annotations.simulation import simulate_raters
from beholder.annotations.studies import change_draft, close_study, create_study, open_study
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.pools import add_to_pool, set_exclusion
from tests.factories import Person, counted, make_pool, make_study, other_project

pytestmark = pytest.mark.django_db


def test_the_defaults_are_the_papers():
    study = create_study(name="paper", pool=make_pool(24))

    assert (study.votes_per_image, study.per_visit, study.points, study.lease_seconds) == (100, 14, 5, 600)
    assert (study.training_images.count(), study.training_basis) == (10, "unverified")


def test_a_class_keeps_all_its_photos_for_rating():
    study = create_study(name="class", pool=make_pool(20), design="class")
    open_study(study=study)

    assert study.quotas.count() == 20


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"training": 3, "per_visit": 4}, "leaves 3 to rate once 3 are held out for training, and a visit needs 4"),
        ({"training": 7}, "has 6, and training alone needs 7"),
        ({"training": 6, "design": "class"}, "leaves 0 to rate"),
        ({"training": -1}, "from 0 to 50"),
        ({"votes_per_image": 0}, "votes_per_image"),
        ({"points": 11}, "points"),
        ({"wording": []}, "phrases"),
        ({"exclude_on": None}, "Choose from"),
        ({"precision": float("nan")}, "precision"),
        ({"name": "my study"}, "only letters"),
        ({"exit_completed": "javascript:alert(1)"}, "exit_completed"),
    ],
)
def test_settings_that_cannot_work_are_refused_and_leave_nothing(settings, reason):
    with pytest.raises(Refused, match=reason):
        make_study(6, kinds=["uglified"], **settings)

    assert not Study.objects.exists()


def test_opening_freezes_the_images_and_the_protocol():
    study = make_study(4, opened=False)
    set_exclusion(entry=study.pool.entries.first(), reason="people")
    open_study(study=study)

    add_to_pool(pool=study.pool, images=make_pool(1).included_images())
    open_study(study=study)

    assert study.quotas.count() == 3
    with pytest.raises(Refused, match="frozen"):
        change_draft(study=study, votes_per_image=7)


def test_a_study_does_not_open_on_half_an_import():
    study = make_study(opened=False)
    enqueue(kind="import", subject=study.pool)

    with pytest.raises(Refused, match="still changing"):
        open_study(study=study)


def test_a_study_does_not_open_before_its_pools_replay_has_run():
    study = make_study(opened=False)
    queue_replay(replay=plan_replay(pool=study.pool, count=1, built_in=True))

    with pytest.raises(Refused, match="still changing"):
        open_study(study=study)


def test_a_closed_study_stays_closed():
    close_study(study=(study := make_study()))

    with pytest.raises(Refused, match="cannot be opened again"):
        open_study(study=study)


def test_training_images_come_from_any_pool_of_the_project_and_no_other():
    study, elsewhere = make_study(opened=False), list(make_pool(2).included_images())

    assert set(change_draft(study=study, training_images=elsewhere).training_images.all()) == set(elsewhere)
    with pytest.raises(Refused, match="project"):
        change_draft(study=study, training_images=list(make_pool(1, project=other_project()).included_images()))
    with pytest.raises(Refused, match="same scene"):
        change_draft(study=study, training_images=list(make_pool(1, kinds=["uglified"]).included_images()))


def pilot(pool, **settings):
    """A study in which the first two images get 1, the last two 5 and the others 3."""
    study = make_study(pool=pool, per_visit=8, votes_per_image=5, **settings)
    for _ in range(5):
        Person(study).finish()
    images = list(pool.included_images().order_by("pk"))
    Trial.objects.filter(image__in=images[:2]).update(score=1)
    Trial.objects.filter(image__in=images[-2:]).update(score=5)
    return {*images[:2], *images[-2:]}


def test_the_proposal_takes_both_ends_of_a_pilots_scores():
    extremes = pilot(pool := make_pool(8))

    study = make_study(pool=pool, training=4)

    assert (set(study.training_images.all()), study.training_basis) == (extremes, "scores")


def test_simulated_scores_do_not_choose_a_real_studys_training():
    pilot(pool := make_pool(8), simulated=True)

    assert make_study(pool=pool, training=4).training_basis == "unverified"


def test_without_scores_the_proposal_takes_beautified_and_uglified_images():
    study = make_study(12, kinds=["beautified", "uglified"], training=10)

    assert sorted(study.training_images.values_list("kind", flat=True)) == ["beautified"] * 5 + ["uglified"] * 5
    assert study.training_basis == "edits"


def test_simulated_raters_fill_only_a_simulated_study():
    simulate_raters(study=(study := make_study(simulated=True, training=1)), seed=0)

    assert counted(study) == [2] * 3
    with pytest.raises(Refused, match="never"):
        simulate_raters(study=make_study(), seed=0)
