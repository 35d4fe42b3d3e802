"""A visit's token. It carries what a vote needs, so that storing one reads nothing first."""

from dataclasses import dataclass

from django.core.signing import BadSignature, Signer

_signer = Signer(salt="visit", sep=".")


class UnknownVisit(Exception):
    """The token is forged, or its visit is gone."""


@dataclass(frozen=True)
class Ticket:
    visit_id: int
    key: str
    """Ids are used again after a backup is restored; the visit's random key is not."""
    points: int
    seat: int = 0
    """0 for the browser in which the rater first consented. Each return by outside ID alone gets a new seat."""

    @property
    def token(self) -> str:
        return _signer.sign(f"{self.visit_id}.{self.key}.{self.points}.{self.seat}")

    @classmethod
    def read(cls, token: str) -> "Ticket":
        try:
            visit_id, key, points, seat = _signer.unsign(token).split(".")
        except BadSignature:
            raise UnknownVisit from None
        return cls(int(visit_id), key, int(points), int(seat))
