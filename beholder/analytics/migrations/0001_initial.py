import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotations", "0001_initial"),
        ("platform", "0001_initial"),
    ]

    operations = [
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
                "constraints": [models.UniqueConstraint(fields=("study", "image"), name="one_score_of_an_image")],
            },
        ),
    ]
