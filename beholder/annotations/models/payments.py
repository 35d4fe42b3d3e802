from django.db import models

from beholder.annotations.models.studies import Study
from beholder.annotations.models.visits import Visit
from beholder.platform.models import User


class BarredId(models.Model):
    """An outside ID that a study turns away, such as an observer's."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="barred")
    outside_id = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "outside_id"], name="barred_once")]

    def __str__(self) -> str:
        return f"barred ID {self.pk}"


class Payout(models.Model):
    """A file of approvals or bonuses to hand to the recruiting service. Beholder never moves money."""

    class Purpose(models.TextChoices):
        APPROVE = "approve", "Approvals"
        BONUS = "bonus", "Bonuses"

    study = models.ForeignKey(Study, models.PROTECT, related_name="payouts")
    purpose = models.CharField(max_length=10, choices=Purpose)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.purpose}-{self.pk}"


class Payment(models.Model):
    """The ledger: a visit is in one payout at most. A submission's first visit is approved, and others earn a bonus."""

    payout = models.ForeignKey(Payout, models.PROTECT, related_name="payments")
    visit = models.OneToOneField(Visit, models.SET_NULL, null=True, related_name="payment")
    amount = models.DecimalField(max_digits=6, decimal_places=2)

    def __str__(self) -> str:
        return f"payment {self.pk}"


class Withdrawal(models.Model):
    """That some rater's data was erased, and for which time it was held. It does not say who they were."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="withdrawals")
    votes = models.PositiveIntegerField(help_text="Votes erased.")
    id_digest = models.CharField(max_length=64, blank=True, help_text="A keyed hash, so that nobody is paid twice.")
    held_since = models.DateTimeField()
    cleared = models.BooleanField(default=False, db_index=True, help_text="No stored export holds the votes any more.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"
