from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models

import beholder.annotations.crowd.questions
import beholder.annotations.crowd.wording
import beholder.annotations.models.crowd


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0002_campaigns"),
        ("platform", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="BarredId",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outside_id", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=6)),
            ],
        ),
        migrations.CreateModel(
            name="Payout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("purpose", models.CharField(choices=[("approve", "Approvals"), ("bonus", "Bonuses")], max_length=10)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("votes", models.PositiveIntegerField(help_text="Votes erased.")),
                ("held_since", models.DateTimeField()),
                (
                    "cleared",
                    models.BooleanField(
                        db_index=True, default=False, help_text="No stored export holds the votes any more."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="quota",
            name="with_room",
        ),
        migrations.RemoveField(
            model_name="study",
            name="allow_more",
        ),
        migrations.RemoveField(
            model_name="study",
            name="exit_code",
        ),
        migrations.RemoveField(
            model_name="study",
            name="exit_url",
        ),
        migrations.AddField(
            model_name="quota",
            name="stopped",
            field=models.BooleanField(default=False, help_text="Its mean is precise enough, so it is offered no more."),
        ),
        migrations.AddField(
            model_name="rater",
            name="answers",
            field=models.JSONField(default=dict, help_text="To the study's questions."),
        ),
        migrations.AddField(
            model_name="rater",
            name="bias",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="colour_vision",
            field=models.BooleanField(help_text="Whether they passed the check.", null=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="copy_of",
            field=models.ForeignKey(
                help_text="In the pilot.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="copies",
                to="annotations.rater",
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="flagged",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="rater",
            name="inconsistency",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="outside_id",
            field=models.CharField(blank=True, help_text="Their ID at the recruiting service.", max_length=100),
        ),
        migrations.AddField(
            model_name="rater",
            name="reasons",
            field=models.JSONField(
                default=list, help_text="Why they are flagged: pairs of a rule's name and a sentence."
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="reviewed",
            field=models.BooleanField(default=False, help_text="A person has decided, so no rule will."),
        ),
        migrations.AddField(
            model_name="rater",
            name="seats",
            field=models.PositiveIntegerField(default=0, help_text="Times that their ID came back without a token."),
        ),
        migrations.AddField(
            model_name="study",
            name="bar_observers",
            field=models.BooleanField(
                default=False, verbose_name="turn away browsers that were used to edit this project's images"
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="bonus",
            field=models.DecimalField(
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
        migrations.AddField(
            model_name="study",
            name="carry_from",
            field=models.ForeignKey(
                blank=True,
                help_text="A pilot whose votes count here too.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="annotations.study",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="checks",
            field=models.PositiveSmallIntegerField(
                default=0,
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(20)],
                verbose_name="attention checks in a visit",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="checks_to_fail",
            field=models.PositiveSmallIntegerField(
                default=2,
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(20)],
                verbose_name="failures that fail a visit",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="colour_check",
            field=models.CharField(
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
        migrations.AddField(
            model_name="study",
            name="exclude_on",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Else it only flags.",
                validators=[beholder.annotations.models.crowd.validate_rules],
                verbose_name="exclude automatically when",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="exit_completed",
            field=models.CharField(
                blank=True,
                help_text="With an open link, empty gives each visit its own code.",
                max_length=1000,
                validators=[beholder.annotations.models.crowd.validate_exit],
                verbose_name="completed",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="exit_failed_checks",
            field=models.CharField(
                blank=True,
                max_length=1000,
                validators=[beholder.annotations.models.crowd.validate_exit],
                verbose_name="failed checks",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="exit_full",
            field=models.CharField(
                blank=True,
                max_length=1000,
                validators=[beholder.annotations.models.crowd.validate_exit],
                verbose_name="study full",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="exit_no_consent",
            field=models.CharField(
                blank=True,
                max_length=1000,
                validators=[beholder.annotations.models.crowd.validate_exit],
                verbose_name="did not consent",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="exit_wrong_device",
            field=models.CharField(
                blank=True,
                max_length=1000,
                validators=[beholder.annotations.models.crowd.validate_exit],
                verbose_name="wrong device",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="fair_hourly_pay",
            field=models.DecimalField(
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
        migrations.AddField(
            model_name="study",
            name="fast_ms",
            field=models.PositiveIntegerField(
                default=400,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(10000),
                ],
                verbose_name="too fast is under (ms)",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="id_parameter",
            field=models.CharField(
                blank=True,
                help_text="Empty for the service's own.",
                max_length=50,
                validators=[
                    django.core.validators.RegexValidator("\\A[\\w-]*\\Z", "Use only letters, digits, - and _.")
                ],
                verbose_name="link parameter with the person's ID",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="language",
            field=models.CharField(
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
        migrations.AddField(
            model_name="study",
            name="least_hourly_pay",
            field=models.DecimalField(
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
        migrations.AddField(
            model_name="study",
            name="least_votes",
            field=models.PositiveIntegerField(
                default=20,
                validators=[
                    django.core.validators.MinValueValidator(2),
                    django.core.validators.MaxValueValidator(10000),
                ],
                verbose_name="but not before this many votes",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="max_visits",
            field=models.PositiveIntegerField(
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
        migrations.AddField(
            model_name="study",
            name="min_window_height",
            field=models.PositiveIntegerField(
                default=0,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(4000),
                ],
                verbose_name="least window height",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="min_window_width",
            field=models.PositiveIntegerField(
                default=0,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(4000),
                ],
                verbose_name="least window width",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="needs_mouse",
            field=models.BooleanField(default=False, verbose_name="only computers with a mouse or trackpad"),
        ),
        migrations.AddField(
            model_name="study",
            name="precision",
            field=models.FloatField(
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
        migrations.AddField(
            model_name="study",
            name="questions",
            field=models.TextField(
                blank=True,
                help_text="One a line, like “Your age: under 30 | 30 to 49 | 50 or over”.",
                max_length=5000,
                validators=[beholder.annotations.crowd.questions.validate_questions],
                verbose_name="questions about the rater",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="recruiting",
            field=models.CharField(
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
        migrations.AddField(
            model_name="study",
            name="repeats",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="At least 3, to be of use.",
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(20)],
                verbose_name="repeated images in a visit",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="reward",
            field=models.DecimalField(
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
        migrations.AddField(
            model_name="study",
            name="submission_parameter",
            field=models.CharField(
                blank=True,
                help_text="Empty for the service's own.",
                max_length=50,
                validators=[
                    django.core.validators.RegexValidator("\\A[\\w-]*\\Z", "Use only letters, digits, - and _.")
                ],
                verbose_name="link parameter with the submission's ID",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="training_ends",
            field=models.JSONField(blank=True, default=dict, help_text="For each extreme training image, -1 or 1."),
        ),
        migrations.AddField(
            model_name="study",
            name="visits_per_rater",
            field=models.PositiveIntegerField(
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
        migrations.AddField(
            model_name="study",
            name="wording",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="Phrases, by name.",
                validators=[beholder.annotations.crowd.wording.validate_wording],
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="expected",
            field=models.PositiveSmallIntegerField(help_text="What a check, which has no image, asks for.", null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="seat",
            field=models.PositiveIntegerField(
                help_text="Of the token that voted; no other may read or change it.", null=True
            ),
        ),
        migrations.AddField(
            model_name="visit",
            name="carried",
            field=models.BooleanField(default=False, help_text="Copied from the pilot, where it was paid for."),
        ),
        migrations.AddField(
            model_name="visit",
            name="consent_version",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="visit",
            name="outcome",
            field=models.CharField(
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
        migrations.AddField(
            model_name="visit",
            name="pay",
            field=models.BooleanField(
                help_text="A person's decision. Without one, a completed visit is paid.", null=True
            ),
        ),
        migrations.AddField(
            model_name="visit",
            name="silent",
            field=models.BooleanField(default=False, help_text="Its lease ended before any vote."),
        ),
        migrations.AddField(
            model_name="visit",
            name="submission_id",
            field=models.CharField(blank=True, help_text="At the recruiting service.", max_length=100),
        ),
        migrations.AlterField(
            model_name="study",
            name="consent_text",
            field=models.TextField(
                default="You are invited to take part in a study of what makes pictures beautiful or ugly. You will see some pictures and rate each one. It takes a few minutes.\n\nWe record your ratings, how long each one took, and the size at which the picture appeared on your screen. If a recruiting service sent you, we record your ID there, to pay you. We do not record your name or your address. The ratings may be published in a form that does not identify you.\n\nTaking part is voluntary, and you can stop at any time by closing this page. You will also get a link with which to withdraw your ratings.",
                max_length=20000,
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="image",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="platform.image",
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="standing",
            field=models.CharField(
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
        migrations.AddIndex(
            model_name="quota",
            index=models.Index(
                condition=models.Q(("stopped", False), ("taken__lt", models.F("target"))),
                fields=["study", "taken", "shuffle"],
                name="with_room",
            ),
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
        migrations.AddField(
            model_name="barredid",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="barred", to="annotations.study"
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="visit",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="payment", to="annotations.visit"
            ),
        ),
        migrations.AddField(
            model_name="payout",
            name="created_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="payout",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="payouts", to="annotations.study"
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="payout",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="payments", to="annotations.payout"
            ),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="withdrawals", to="annotations.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="barredid",
            constraint=models.UniqueConstraint(fields=("study", "outside_id"), name="barred_once"),
        ),
    ]
