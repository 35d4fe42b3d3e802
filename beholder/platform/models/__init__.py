from beholder.platform.models.accounts import ApiToken, Attempt, Invitation, Membership, Project, Role, SigningKey, User
from beholder.platform.models.changes import Action, Change, ChangedValue
from beholder.platform.models.images import Image, Kind, Pool, PoolEntry, Scene
from beholder.platform.models.jobs import Job, JobState, Problem, Worker

__all__ = [
    "Action",
    "ApiToken",
    "Attempt",
    "Change",
    "ChangedValue",
    "Image",
    "Invitation",
    "Job",
    "JobState",
    "Kind",
    "Membership",
    "Pool",
    "PoolEntry",
    "Problem",
    "Project",
    "Role",
    "Scene",
    "SigningKey",
    "User",
    "Worker",
]
