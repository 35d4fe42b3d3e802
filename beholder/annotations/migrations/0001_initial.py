from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import beholder.annotations.crowd.questions
import beholder.annotations.models.campaigns
import beholder.annotations.models.crowd
import beholder.annotations.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("platform", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Campaign",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "instructions",
                    models.TextField(
                        blank=True, help_text="Shown to observers, with the editor's help.", max_length=5000
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=beholder.annotations.models.studies.new_seed,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
                ("simulated", models.BooleanField(default=False, help_text="A program made the edits, not people.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("palette_images", models.ManyToManyField(blank=True, related_name="+", to="platform.image")),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="campaigns", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="campaigns", to="platform.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "key",
                    models.CharField(
                        default=beholder.annotations.models.campaigns.new_key,
                        editable=False,
                        max_length=40,
                        unique=True,
                    ),
                ),
                ("revoked", models.BooleanField(default=False)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="observers", to="annotations.campaign"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="platform.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("goal", models.CharField(choices=[("beautify", "Beautify"), ("uglify", "Uglify")], max_length=8)),
                ("seed", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("saved", "Saved"),
                            ("skipped", "Skipped"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=9,
                    ),
                ),
                (
                    "dealt_again",
                    models.BooleanField(default=False, help_text="A later assignment has taken this one's place."),
                ),
                ("recipe", models.JSONField(blank=True, null=True)),
                ("rejected_because", models.CharField(blank=True, max_length=200)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="platform.project"
                    ),
                ),
                (
                    "result",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="edit",
                        to="platform.image",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="assignments", to="platform.image"
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotations.campaign",
                    ),
                ),
                (
                    "observer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotations.observer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "built_in",
                    models.BooleanField(default=False, help_text="Use the built-in recipes, which no person recorded."),
                ),
                (
                    "reuse_originals",
                    models.BooleanField(default=False, help_text="Also draw originals that have been edited."),
                ),
                ("count", models.PositiveIntegerField()),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=beholder.annotations.models.studies.new_seed,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
                (
                    "sources",
                    models.JSONField(
                        editable=False, help_text="The originals' ids in the order drawn, spares included."
                    ),
                ),
                (
                    "recipes",
                    models.JSONField(editable=False, help_text="Assignments' ids, or the names of built-in recipes."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replays",
                        to="annotations.campaign",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="platform.job",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="replays", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="replays", to="platform.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replayed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField(help_text="Its source's place in the replay's draw.")),
                ("built_in", models.CharField(blank=True, max_length=40)),
                (
                    "assignment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replayed",
                        to="annotations.assignment",
                    ),
                ),
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="replayed", to="platform.image"
                    ),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="annotations.replay"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "replayed images",
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "recruiting",
                    models.CharField(
                        choices=[
                            ("open", "An open link"),
                            ("prolific", "Prolific"),
                            ("sona", "SONA"),
                            ("connect", "CloudResearch Connect"),
                            ("other", "Another service"),
                        ],
                        default="open",
                        max_length=10,
                        verbose_name="raters come from",
                    ),
                ),
                (
                    "id_parameter",
                    models.CharField(
                        blank=True,
                        help_text="Empty for the service's own.",
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator("\\A[\\w-]*\\Z", "Use only letters, digits, - and _.")
                        ],
                        verbose_name="link parameter with the person's ID",
                    ),
                ),
                (
                    "submission_parameter",
                    models.CharField(
                        blank=True,
                        help_text="Empty for the service's own.",
                        max_length=50,
                        validators=[
                            django.core.validators.RegexValidator("\\A[\\w-]*\\Z", "Use only letters, digits, - and _.")
                        ],
                        verbose_name="link parameter with the submission's ID",
                    ),
                ),
                (
                    "visits_per_rater",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty means one through a service, and any number with an open link.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="visits for one person",
                    ),
                ),
                (
                    "max_visits",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Bounds what you spend.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                        verbose_name="most visits in all",
                    ),
                ),
                (
                    "exit_completed",
                    models.CharField(
                        blank=True,
                        help_text="With an open link, empty gives each visit its own code.",
                        max_length=1000,
                        validators=[beholder.annotations.models.crowd.validate_exit],
                        verbose_name="completed",
                    ),
                ),
                (
                    "exit_no_consent",
                    models.CharField(
                        blank=True,
                        max_length=1000,
                        validators=[beholder.annotations.models.crowd.validate_exit],
                        verbose_name="did not consent",
                    ),
                ),
                (
                    "exit_wrong_device",
                    models.CharField(
                        blank=True,
                        max_length=1000,
                        validators=[beholder.annotations.models.crowd.validate_exit],
                        verbose_name="wrong device",
                    ),
                ),
                (
                    "exit_failed_checks",
                    models.CharField(
                        blank=True,
                        max_length=1000,
                        validators=[beholder.annotations.models.crowd.validate_exit],
                        verbose_name="failed checks",
                    ),
                ),
                (
                    "exit_full",
                    models.CharField(
                        blank=True,
                        max_length=1000,
                        validators=[beholder.annotations.models.crowd.validate_exit],
                        verbose_name="study full",
                    ),
                ),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        help_text="In pounds or dollars, not pence.",
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="reward for a submission",
                    ),
                ),
                (
                    "bonus",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="bonus for each further visit",
                    ),
                ),
                (
                    "least_hourly_pay",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("6"),
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="least hourly pay",
                    ),
                ),
                (
                    "fair_hourly_pay",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("9"),
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="recommended hourly pay",
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        default="en",
                        help_text="A tag such as es or pt-BR, for screen readers and the direction of writing.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z]{2,3}(-[A-Za-z0-9]+)*\\Z", "Enter a language tag, such as es or pt-BR."
                            )
                        ],
                    ),
                ),
                ("wording", models.JSONField(blank=True, default=dict, help_text="Phrases, by name.")),
                (
                    "min_window_width",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(4000),
                        ],
                        verbose_name="least window width",
                    ),
                ),
                (
                    "min_window_height",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(4000),
                        ],
                        verbose_name="least window height",
                    ),
                ),
                (
                    "needs_mouse",
                    models.BooleanField(default=False, verbose_name="only computers with a mouse or trackpad"),
                ),
                (
                    "colour_check",
                    models.CharField(
                        choices=[
                            ("off", "No check"),
                            ("record", "Check, and record the result"),
                            ("require", "Check, and admit only those who pass"),
                        ],
                        default="off",
                        max_length=10,
                        verbose_name="colour vision",
                    ),
                ),
                (
                    "questions",
                    models.TextField(
                        blank=True,
                        help_text="One a line, like “Your age: under 30 | 30 to 49 | 50 or over”.",
                        max_length=5000,
                        validators=[beholder.annotations.crowd.questions.validate_questions],
                        verbose_name="questions about the rater",
                    ),
                ),
                (
                    "bar_observers",
                    models.BooleanField(
                        default=False, verbose_name="turn away browsers that were used to edit this project's images"
                    ),
                ),
                (
                    "checks",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="attention checks in a visit",
                    ),
                ),
                (
                    "checks_to_fail",
                    models.PositiveSmallIntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="failures that fail a visit",
                    ),
                ),
                (
                    "repeats",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="At least 3, to be of use.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="repeated images in a visit",
                    ),
                ),
                (
                    "fast_ms",
                    models.PositiveIntegerField(
                        default=400,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="too fast is under (ms)",
                    ),
                ),
                (
                    "exclude_on",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Else it only flags.",
                        verbose_name="exclude automatically when",
                    ),
                ),
                (
                    "training_ends",
                    models.JSONField(blank=True, default=dict, help_text="For each extreme training image, -1 or 1."),
                ),
                (
                    "name",
                    models.CharField(
                        error_messages={"unique": "A study of that name already exists."},
                        help_text="Part of the raters' link, so it should give nothing away.",
                        max_length=60,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9_-]*\\Z", "Use only letters, digits, - and _."
                            )
                        ],
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(
                        default=False, help_text="Its votes come from a program, and it admits no people."
                    ),
                ),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("crowd", "Crowd: each rater sees a few random images, until every image has its votes"),
                            ("class", "Class: everyone rates every scene once, with no quota"),
                            (
                                "pairs",
                                "Pairs: raters choose between a derived image and its source, until every pair has its votes",
                            ),
                        ],
                        default="crowd",
                        max_length=10,
                    ),
                ),
                (
                    "votes_per_image",
                    models.PositiveIntegerField(
                        default=100,
                        help_text="Not in the class design.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                    ),
                ),
                (
                    "precision",
                    models.FloatField(
                        blank=True,
                        help_text="Empty gives every image all its votes. Otherwise that number is the most.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="stop an image within ± points",
                    ),
                ),
                (
                    "least_votes",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="but not before this many votes",
                    ),
                ),
                (
                    "per_visit",
                    models.PositiveIntegerField(
                        default=14,
                        help_text="Not in the class design.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="images per visit",
                    ),
                ),
                (
                    "points",
                    models.PositiveSmallIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="points on the scale",
                    ),
                ),
                ("low_label", models.CharField(default="very ugly", max_length=40, verbose_name="label of the lowest")),
                (
                    "high_label",
                    models.CharField(default="very beautiful", max_length=40, verbose_name="label of the highest"),
                ),
                (
                    "display",
                    models.CharField(
                        choices=[
                            ("natural", "At their own size, shrunk if the window is smaller"),
                            ("fill", "As large as the window allows"),
                        ],
                        default="natural",
                        max_length=10,
                        verbose_name="show images",
                    ),
                ),
                (
                    "title",
                    models.CharField(
                        default="How beautiful is this picture?", max_length=100, verbose_name="title for raters"
                    ),
                ),
                (
                    "consent_text",
                    models.TextField(
                        default="You are invited to take part in a study of what makes pictures beautiful or ugly. You will see some pictures and rate each one. It takes a few minutes.\n\nWe record your ratings, how long each one took, and the size at which the picture appeared on your screen. If a recruiting service sent you, we record your ID there, to pay you. We do not record your name or your address. The ratings may be published in a form that does not identify you.\n\nTaking part is voluntary, and you can stop at any time by closing this page. You will also get a link with which to withdraw your ratings.",
                        max_length=20000,
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        default="Say how beautiful or ugly you find each picture. There are no right answers: go by your own impression, and use the whole scale.",
                        max_length=20000,
                    ),
                ),
                (
                    "lease_seconds",
                    models.PositiveIntegerField(
                        default=600,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="idle seconds before a rater's places go to others",
                    ),
                ),
                (
                    "training_basis",
                    models.CharField(
                        choices=[
                            ("picked", "Picked by the researcher"),
                            ("scores", "The highest and lowest rated in earlier studies"),
                            ("edits", "Beautified and uglified images, unverified"),
                            ("unverified", "A varied sample, unverified"),
                        ],
                        default="picked",
                        max_length=10,
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=beholder.annotations.models.studies.new_seed,
                        help_text="For the proposal of training images.",
                    ),
                ),
                (
                    "scene_count",
                    models.PositiveIntegerField(default=0, help_text="Scenes to rate, counted when the study opens."),
                ),
                ("revision", models.BigIntegerField(default=0, help_text="Rises each time the study's lock is taken.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("opened_at", models.DateTimeField(blank=True, null=True)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "carry_from",
                    models.ForeignKey(
                        blank=True,
                        help_text="A pilot whose votes count here too.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotations.study",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="studies", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="studies", to="platform.project"
                    ),
                ),
                ("training_images", models.ManyToManyField(blank=True, related_name="+", to="platform.image")),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "outside_id",
                    models.CharField(blank=True, help_text="Their ID at the recruiting service.", max_length=100),
                ),
                (
                    "seats",
                    models.JSONField(
                        default=list, help_text="The nonce and submission of each browser that came with the ID."
                    ),
                ),
                ("answers", models.JSONField(default=dict, help_text="To the study's questions.")),
                ("colour_vision", models.BooleanField(help_text="Whether they passed the check.", null=True)),
                ("bias", models.FloatField(null=True)),
                ("inconsistency", models.FloatField(null=True)),
                ("flagged", models.BooleanField(default=False)),
                (
                    "reasons",
                    models.JSONField(
                        default=list, help_text="Why they are flagged: pairs of a rule's name and a sentence."
                    ),
                ),
                ("reviewed", models.BooleanField(default=False, help_text="A person has decided, so no rule will.")),
                (
                    "copy_of",
                    models.ForeignKey(
                        help_text="In the pilot.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="copies",
                        to="annotations.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="raters", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Quota",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "target",
                    models.PositiveIntegerField(help_text="Null in the class design, which has no quota.", null=True),
                ),
                (
                    "taken",
                    models.PositiveIntegerField(default=0, help_text="Places that are leased or hold a counted vote."),
                ),
                (
                    "stopped",
                    models.BooleanField(
                        default=False, help_text="Its mean is precise enough, so it is offered no more."
                    ),
                ),
                (
                    "shuffle",
                    models.FloatField(help_text="Drawn again at each lease, to order images that have equally many."),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="platform.image",
                    ),
                ),
                (
                    "scene",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="platform.scene",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="quotas",
                        to="annotations.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("purpose", models.CharField(choices=[("approve", "Approvals"), ("bonus", "Bonuses")], max_length=10)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="payouts", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BarredId",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outside_id", models.CharField(max_length=100)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="barred", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        editable=False, help_text="Random; in the token and in image links.", max_length=32
                    ),
                ),
                (
                    "preview",
                    models.BooleanField(default=False, help_text="A researcher's trial run, which takes no places."),
                ),
                (
                    "carried",
                    models.BooleanField(default=False, help_text="Copied from the pilot, where it was paid for."),
                ),
                ("submission_id", models.CharField(blank=True, help_text="At the recruiting service.", max_length=100)),
                ("consent_version", models.CharField(blank=True, max_length=10)),
                (
                    "length",
                    models.PositiveIntegerField(
                        help_text="Images to rate; null until the first are leased.", null=True
                    ),
                ),
                (
                    "lease_until",
                    models.DateTimeField(help_text="When to check for idleness; null unless it is active.", null=True),
                ),
                ("silent", models.BooleanField(default=False, help_text="Its lease ended before any vote.")),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("no_consent", "No Consent"),
                            ("wrong_device", "Wrong Device"),
                            ("failed_checks", "Failed Checks"),
                            ("full", "Full"),
                        ],
                        max_length=15,
                    ),
                ),
                (
                    "pay",
                    models.BooleanField(
                        help_text="A person's decision. Without one, a completed visit is paid.", null=True
                    ),
                ),
                ("code", models.CharField(help_text="Shown to the rater when every vote is stored.", max_length=100)),
                (
                    "excluded_because",
                    models.CharField(blank=True, help_text="Empty while its votes are in use.", max_length=200),
                ),
                ("created_at", models.DateTimeField(help_text="When the rater consented.")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="visits", to="annotations.rater"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="visits", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("placed", "holds one of its image's places"),
                            ("unplaced", "unanswered, without a place"),
                            ("surplus", "answered when its image had no room"),
                            ("closed", "answered after the study closed"),
                            ("excluded", "answered in an excluded visit"),
                            ("training", "part of the training stage"),
                            ("check", "an instructed attention check"),
                            ("repeat", "a planned second showing"),
                            ("preview", "part of a researcher's preview"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "expected",
                    models.PositiveSmallIntegerField(
                        help_text="What a check, which has no image, asks for.", null=True
                    ),
                ),
                (
                    "side",
                    models.PositiveSmallIntegerField(
                        help_text="In a pair, where the image is: 1 is left and 2 right. Its source is opposite.",
                        null=True,
                    ),
                ),
                (
                    "seat",
                    models.PositiveIntegerField(
                        help_text="Of the token that voted; no other may read or change it.", null=True
                    ),
                ),
                ("score", models.PositiveSmallIntegerField(null=True)),
                (
                    "seq",
                    models.BigIntegerField(
                        help_text="The highest `seq` that the rater has sent for this trial.", null=True
                    ),
                ),
                ("response_ms", models.PositiveIntegerField(null=True)),
                ("shown_width", models.PositiveIntegerField(help_text="In CSS pixels.", null=True)),
                ("shown_height", models.PositiveIntegerField(null=True)),
                ("pixel_ratio", models.FloatField(null=True)),
                ("answered_at", models.DateTimeField(help_text="When the first vote arrived.", null=True)),
                ("updated_at", models.DateTimeField(help_text="When the stored vote arrived.", null=True)),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="platform.image",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="trials",
                        to="annotations.study",
                    ),
                ),
                (
                    "visit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="trials", to="annotations.visit"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=6)),
                (
                    "payout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="payments", to="annotations.payout"
                    ),
                ),
                (
                    "visit",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="payment",
                        to="annotations.visit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("votes", models.PositiveIntegerField(help_text="Votes erased.")),
                (
                    "id_digest",
                    models.CharField(
                        blank=True, help_text="A keyed hash, so that nobody is paid twice.", max_length=64
                    ),
                ),
                ("held_since", models.DateTimeField()),
                (
                    "cleared",
                    models.BooleanField(
                        db_index=True, default=False, help_text="No stored export holds the votes any more."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="withdrawals", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="Chosen by the editor, so that a resent action is logged once.", max_length=40
                    ),
                ),
                (
                    "verb",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("set", "Set"),
                            ("undo", "Undo"),
                            ("redo", "Redo"),
                            ("reset", "Reset"),
                            ("save", "Save"),
                            ("skip", "Skip"),
                        ],
                        max_length=5,
                    ),
                ),
                ("control", models.CharField(blank=True, max_length=40)),
                ("steps", models.JSONField()),
                ("at", models.DateTimeField(help_text="By the observer's clock.")),
                ("received_at", models.DateTimeField(auto_now_add=True)),
                ("late", models.BooleanField(default=False, help_text="It arrived after the assignment had ended.")),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="actions", to="annotations.assignment"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("assignment", "key"), name="one_action_of_a_key")],
            },
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.UniqueConstraint(
                fields=("project", "name"),
                name="one_campaign_of_a_name",
                violation_error_message="This project already has a campaign of that name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="observer",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="one_observer_of_a_number"),
        ),
        migrations.AddConstraint(
            model_name="replayed",
            constraint=models.UniqueConstraint(fields=("replay", "position"), name="one_result_of_a_draw"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("outside_id"),
                models.F("study"),
                condition=models.Q(("outside_id__gt", "")),
                name="one_rater_of_an_outside_id",
            ),
        ),
        migrations.AddIndex(
            model_name="quota",
            index=models.Index(
                condition=models.Q(("stopped", False), ("taken__lt", models.F("target"))),
                fields=["study", "taken", "shuffle"],
                name="with_room",
            ),
        ),
        migrations.AddConstraint(
            model_name="quota",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="one_quota_for_an_image"),
        ),
        migrations.AddConstraint(
            model_name="quota",
            constraint=models.CheckConstraint(
                condition=models.Q(("target", None), ("taken__lte", models.F("target")), _connector="OR"),
                name="never_past_the_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="barredid",
            constraint=models.UniqueConstraint(fields=("study", "outside_id"), name="barred_once"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)), fields=["study", "lease_until"], name="active"
            ),
        ),
        migrations.AddIndex(
            model_name="trial",
            index=models.Index(fields=["study", "id"], name="in_order"),
        ),
        migrations.AddIndex(
            model_name="trial",
            index=models.Index(condition=models.Q(("standing", "surplus")), fields=["study", "image"], name="surplus"),
        ),
    ]
