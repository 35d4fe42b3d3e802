"""Projects and their members."""

from django.db import transaction

from beholder.errors import Refused
from beholder.platform.models import Membership, Project, Role, User
from beholder.platform.validation import save_valid

DEFAULT_PROJECT = "My project"


def default_project() -> Project:
    """Where commands work when no project is named."""
    return Project.objects.get_or_create(name=DEFAULT_PROJECT)[0]


def project_named(name: str | None) -> Project:
    if name is None:
        return default_project()
    try:
        return Project.objects.get(name=name)
    except Project.DoesNotExist:
        known = ", ".join(Project.objects.values_list("name", flat=True)) or "none yet"
        raise Refused(f"There is no project named “{name}”. Projects: {known}.") from None


def lock_project(project_id: int) -> None:
    """Hold the project until the transaction ends, to choose names and roles without a race."""
    Project.objects.select_for_update(no_key=True).get(pk=project_id)


@transaction.atomic
def create_project(*, name: str, owner: User) -> Project:
    project = save_valid(Project(name=name))
    set_role(project=project, user=owner, role=Role.OWNER)
    return project


@transaction.atomic
def set_role(*, project: Project, user: User, role: str | None) -> None:
    """Add a member or change their role; `None` removes them."""
    lock_project(project.pk)
    owners = list(project.memberships.filter(role=Role.OWNER).values_list("user", flat=True))
    if role != Role.OWNER and owners == [user.pk]:
        raise Refused(f"{user} is the project's only owner. Make someone else an owner first.")
    project.memberships.filter(user=user).delete()
    if role != Role.OWNER and not user.is_superuser:
        # A link that they kept would let them back in.
        project.invitations.filter(invited_by=user).delete()
    if role is not None:
        save_valid(Membership(project=project, user=user, role=role))
