import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analytics", "0002_measurements_and_reports"),
        ("annotations", "0002_campaigns"),
        ("platform", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="score",
            name="quality",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="score",
            name="quality_high",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="score",
            name="quality_low",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="scoring",
            name="model_version",
            field=models.PositiveIntegerField(help_text="Of the rater model.", null=True),
        ),
        migrations.AddField(
            model_name="scoring",
            name="reliability",
            field=models.FloatField(help_text="Of the images' mean votes.", null=True),
        ),
        migrations.AddField(
            model_name="scoring",
            name="reliability_with_excluded",
            field=models.FloatField(null=True),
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
                "constraints": [
                    models.UniqueConstraint(fields=("study", "image"), name="one_scorewithexcluded_of_an_image")
                ],
            },
        ),
    ]
