from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0003_crowds"),
    ]

    operations = [
        migrations.AddField(
            model_name="withdrawal",
            name="id_digest",
            field=models.CharField(blank=True, help_text="A keyed hash, so that nobody is paid twice.", max_length=64),
        ),
        migrations.AlterField(
            model_name="rater",
            name="seats",
            field=models.JSONField(
                default=list, help_text="The nonce and submission of each browser that came with the ID."
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="exclude_on",
            field=models.JSONField(
                blank=True, default=list, help_text="Else it only flags.", verbose_name="exclude automatically when"
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="wording",
            field=models.JSONField(blank=True, default=dict, help_text="Phrases, by name."),
        ),
    ]
