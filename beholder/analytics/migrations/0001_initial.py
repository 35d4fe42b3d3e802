import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import beholder.analytics.releases.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotations", "0001_initial"),
        ("platform", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Border",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="border",
                        serialize=False,
                        to="platform.image",
                    ),
                ),
                ("left", models.PositiveIntegerField()),
                ("top", models.PositiveIntegerField()),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="fingerprint",
                        serialize=False,
                        to="platform.image",
                    ),
                ),
                (
                    "version",
                    models.CharField(help_text="Of the border detector and of the fingerprint.", max_length=20),
                ),
                ("grey", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Analysis",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("options", models.JSONField()),
                (
                    "inputs",
                    models.JSONField(
                        help_text="Each image's id with its mean vote or its boxes, as they were when asked for."
                    ),
                ),
                ("summary", models.JSONField(blank=True, help_text="Null until the job is done.", null=True)),
                ("files", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="analyses",
                        to="platform.pool",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="platform.project"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="analyses",
                        to="annotations.study",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "analyses",
            },
        ),
        migrations.CreateModel(
            name="BalancePlan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("shares", models.JSONField(help_text="The target, in equal-width bins of μ from the ugliest.")),
                (
                    "size",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Empty keeps the pilot's number.",
                        null=True,
                        verbose_name="images in the final study",
                    ),
                ),
                (
                    "votes_per_image",
                    models.PositiveIntegerField(
                        default=100,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
                ("proposal", models.JSONField(blank=True, help_text="Null until the job has made it.", null=True)),
                ("kept", models.JSONField(blank=True, default=list, help_text="Images' ids.")),
                ("dropped", models.JSONField(blank=True, default=list, help_text="Images' ids.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "final",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotations.study",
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
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="platform.pool",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="platform.project"
                    ),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotations.replay",
                    ),
                ),
                (
                    "revising",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="platform.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        help_text="The pilot.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="balance_plans",
                        to="annotations.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CuratedPool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("min_width", models.PositiveIntegerField(default=334)),
                ("max_width", models.PositiveIntegerField(default=1200)),
                ("min_height", models.PositiveIntegerField(default=293)),
                ("max_height", models.PositiveIntegerField(default=800)),
                (
                    "pool",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="curated", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="platform.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MeasuredPool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "pool",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="measured", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="platform.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutsideRatings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="It heads the comparison's column.", max_length=100)),
                ("uploads", models.JSONField(help_text="The storage keys of the ratings and of any manifest.")),
                ("scale", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("fold", models.BooleanField(default=False)),
                (
                    "images",
                    models.PositiveIntegerField(
                        help_text="Rated images that the pool has; null until checked.", null=True
                    ),
                ),
                ("notes", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="platform.job"
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="outside_ratings", to="platform.pool"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outside_ratings",
                        to="platform.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "outside ratings",
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "version",
                    models.CharField(
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[0-9]+\\.[0-9]+\\.[0-9]+\\Z", "Use three numbers, such as 1.0.0."
                            )
                        ],
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                (
                    "creator",
                    models.CharField(help_text="As they should be cited.", max_length=500, verbose_name="authors"),
                ),
                ("description", models.TextField(blank=True, max_length=5000)),
                (
                    "url",
                    models.URLField(
                        blank=True,
                        help_text="Where it will be published.",
                        max_length=500,
                        verbose_name="address or DOI link",
                    ),
                ),
                (
                    "licence",
                    models.CharField(
                        default="CC-BY-4.0",
                        help_text="Images keep their own.",
                        max_length=200,
                        verbose_name="licence of the tables",
                    ),
                ),
                (
                    "private",
                    models.BooleanField(default=False, help_text="Not for publication, so licences are not checked."),
                ),
                (
                    "splits",
                    models.JSONField(
                        blank=True, default=list, help_text="Shares of train, validation and test, or none."
                    ),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="For the splits.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
                ("measure", models.BooleanField(default=True, verbose_name="measure images that lack metrics")),
                (
                    "key",
                    models.CharField(
                        default=beholder.analytics.releases.models.new_key,
                        editable=False,
                        help_text="Private: it orders pseudonyms.",
                        max_length=64,
                    ),
                ),
                (
                    "snapshot",
                    models.CharField(blank=True, help_text="Its storage key, once it is taken.", max_length=200),
                ),
                ("date", models.DateField(blank=True, null=True)),
                (
                    "checksum",
                    models.CharField(blank=True, help_text="SHA-256 of the release's SHA256SUMS.", max_length=64),
                ),
                ("built_with", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="releases", to="platform.project"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="releases", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReleasedRater",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rater",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="annotations.rater",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="raters", to="analytics.release"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        blank=True, help_text="Of the new pool. By default the release's own.", max_length=100
                    ),
                ),
                (
                    "upload",
                    models.CharField(
                        blank=True, help_text="The ZIP's storage key, if it was uploaded.", max_length=200
                    ),
                ),
                ("checksum", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="platform.pool",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="release_imports",
                        to="platform.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("score", models.CharField(default="auto", max_length=4)),
                ("revised", models.BooleanField(default=False)),
                ("depth", models.BooleanField(default=False)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("folder", models.CharField(blank=True, help_text="Where storage keeps the files.", max_length=100)),
                ("files", models.JSONField(default=list)),
                (
                    "votes",
                    models.BigIntegerField(help_text="The study's counted votes when they were read.", null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("built_at", models.DateTimeField(null=True)),
                (
                    "compare_ratings",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="analytics.outsideratings",
                    ),
                ),
                (
                    "compare_study",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotations.study",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="platform.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reports", to="platform.project"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reports", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("counts", models.JSONField(help_text="Votes for each answer, from the lowest.")),
                ("n", models.PositiveIntegerField()),
                ("mean", models.FloatField(null=True)),
                ("median", models.FloatField(null=True)),
                ("peak", models.FloatField(null=True)),
                ("mu", models.FloatField(null=True)),
                ("sd", models.FloatField(null=True)),
                ("fit", models.CharField(blank=True, max_length=5)),
                ("mu_ml", models.FloatField(null=True)),
                ("sd_ml", models.FloatField(null=True)),
                ("mu_paper", models.FloatField(null=True)),
                ("mu_low", models.FloatField(null=True)),
                ("mu_high", models.FloatField(null=True)),
                ("quality", models.FloatField(null=True)),
                ("quality_low", models.FloatField(null=True)),
                ("quality_high", models.FloatField(null=True)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="scores", to="platform.image"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="annotations.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ScoreWithExcluded",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("counts", models.JSONField(help_text="Votes for each answer, from the lowest.")),
                ("n", models.PositiveIntegerField()),
                ("mean", models.FloatField(null=True)),
                ("median", models.FloatField(null=True)),
                ("peak", models.FloatField(null=True)),
                ("mu", models.FloatField(null=True)),
                ("sd", models.FloatField(null=True)),
                ("fit", models.CharField(blank=True, max_length=5)),
                ("mu_ml", models.FloatField(null=True)),
                ("sd_ml", models.FloatField(null=True)),
                ("mu_paper", models.FloatField(null=True)),
                ("mu_low", models.FloatField(null=True)),
                ("mu_high", models.FloatField(null=True)),
                ("quality", models.FloatField(null=True)),
                ("quality_low", models.FloatField(null=True)),
                ("quality_high", models.FloatField(null=True)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="platform.image"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores_with_excluded",
                        to="annotations.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Scoring",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "revision",
                    models.BigIntegerField(
                        help_text="The study's revision; null if votes were still arriving.", null=True
                    ),
                ),
                ("method_version", models.PositiveIntegerField(null=True)),
                ("model_version", models.PositiveIntegerField(help_text="Of the rater model.", null=True)),
                ("reliability", models.FloatField(help_text="Of the images' mean votes.", null=True)),
                ("reliability_with_excluded", models.FloatField(null=True)),
                ("seed", models.PositiveIntegerField(default=0, help_text="For the bootstrap.")),
                ("scored_at", models.DateTimeField(null=True)),
                (
                    "not_before",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Keeps rescoring from crowding out votes."
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="scoring", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Screening",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="screening",
                        serialize=False,
                        to="platform.image",
                    ),
                ),
                ("model", models.CharField(max_length=100)),
                ("prompt_version", models.PositiveIntegerField()),
                ("crops", models.BooleanField(help_text="Whether four crops were screened as well as the whole.")),
                ("margin", models.FloatField(help_text="Above 0, the subject fits better than any prompt for nature.")),
                ("category", models.CharField(max_length=30)),
                ("subject", models.CharField(max_length=50)),
            ],
            options={
                "indexes": [models.Index(fields=["margin", "image", "category"], name="by_margin")],
            },
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rows", models.JSONField(help_text="One for each condition, from the counted votes.")),
                (
                    "rows_with_excluded",
                    models.JSONField(help_text="As if nobody were excluded; null while nobody is.", null=True),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="verdict", to="annotations.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Duplicate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.BigIntegerField(help_text="The id of the set's first image.")),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="duplicates", to="platform.image"
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="duplicates",
                        to="platform.pool",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("pool", "image"), name="one_set_of_a_duplicate")],
            },
        ),
        migrations.CreateModel(
            name="Measurement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=50)),
                (
                    "version",
                    models.TextField(help_text="A value of another version than the metric's is measured again."),
                ),
                ("value", models.FloatField(help_text="Null where the metric is undefined for the image.", null=True)),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measurements",
                        to="platform.image",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["metric", "value", "image"], name="by_value")],
                "constraints": [models.UniqueConstraint(fields=("image", "metric"), name="one_value_of_a_metric")],
            },
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(
                fields=("study", "version"),
                name="one_release_of_a_version",
                violation_error_message="The study has a release of that version, and a release never changes.",
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="one_score_of_an_image"),
        ),
        migrations.AddConstraint(
            model_name="scorewithexcluded",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="one_scorewithexcluded_of_an_image"),
        ),
    ]
