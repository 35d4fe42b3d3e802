"""Whether a process's database, secret key and storage belong together. Each comes from a setting of its own."""

from django.db import connection
from django.utils.crypto import salted_hmac

from beholder.errors import Refused
from beholder.platform.models import Project, SigningKey
from beholder.platform.storage import load, store

_OWNER = ".database"


def database_identity() -> str:
    """Tells a database from a new one, and from the one of the other kind that it was moved out of. Empty if unused."""
    first = Project.objects.order_by("pk").values_list("created_at", flat=True).first()
    return f"{connection.vendor} {first.isoformat()}" if first else ""


def claim_storage() -> None:
    store(_OWNER, database_identity().encode())


def owns_storage() -> bool:
    """Whether this database can tell which stored files are in use. The first to ask gets the storage."""
    if not (identity := database_identity()):
        return False
    try:
        owner = load(_OWNER).decode()
    except FileNotFoundError:
        owner = ""
    if not owner:
        claim_storage()
    return owner in ("", identity)


def _fingerprint() -> str:
    return salted_hmac("fingerprint", "", algorithm="sha256").hexdigest()


def record_key(*, replace: bool = False) -> None:
    """For a server that is about to sign with its key."""
    record = SigningKey.objects.update_or_create if replace else SigningKey.objects.get_or_create
    record(pk=1, defaults={"fingerprint": _fingerprint()})
    require_servers_key()


def require_servers_key() -> None:
    if SigningKey.objects.exclude(fingerprint=_fingerprint()).exists():
        raise Refused(
            "The secret key is not the one that this database was served with, on which unfinished visits, withdrawal"
            " links and withdrawn IDs depend. Set BEHOLDER_SECRET_KEY to that one, which is in the first server's"
            " secret_key file unless it had that setting. To give it up for good, run `beholder serve --new-key` once."
        )
