import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import beholder.annotations.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("platform", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                        ],
                        default="crowd",
                        max_length=10,
                    ),
                ),
                (
                    "votes_per_image",
                    models.PositiveIntegerField(
                        default=100,
                        help_text="Crowd design only.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                    ),
                ),
                (
                    "per_visit",
                    models.PositiveIntegerField(
                        default=14,
                        help_text="Crowd design only.",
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
                        default="You are invited to take part in a study of what makes pictures beautiful or ugly. You will see some pictures and rate each one. It takes a few minutes.\n\nWe record your ratings, how long each one took, and the size at which the picture appeared on your screen. We do not record your name or your address. The ratings may be published in a form that does not identify you.\n\nTaking part is voluntary, and you can stop at any time by closing this page.",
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
                ("allow_more", models.BooleanField(default=True, verbose_name="raters may choose to rate more")),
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
                    "exit_code",
                    models.CharField(
                        blank=True,
                        help_text="Empty gives each visit its own.",
                        max_length=100,
                        verbose_name="completion code",
                    ),
                ),
                (
                    "exit_url",
                    models.CharField(
                        blank=True,
                        max_length=1000,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="link shown at the end",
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
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="raters", to="annotations.study"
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
                    "length",
                    models.PositiveIntegerField(
                        help_text="Images to rate; null until the first are leased.", null=True
                    ),
                ),
                (
                    "lease_until",
                    models.DateTimeField(help_text="When to check for idleness; null unless it is active.", null=True),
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
                            ("preview", "part of a researcher's preview"),
                        ],
                        max_length=10,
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
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("taken__lt", models.F("target"))),
                        fields=["study", "taken", "shuffle"],
                        name="with_room",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "image"), name="one_quota_for_an_image"),
                    models.CheckConstraint(
                        condition=models.Q(("target", None), ("taken__lte", models.F("target")), _connector="OR"),
                        name="never_past_the_target",
                    ),
                ],
            },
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
