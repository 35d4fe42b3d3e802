from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.platform import access
from beholder.platform.accounts import user_named
from beholder.platform.api.base import ProjectRows
from beholder.platform.models import Membership, Project, Role
from beholder.platform.projects import create_project, set_role


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["id", "name", "created_at"]


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(source="user.username", max_length=150)
    role = serializers.ChoiceField(Role.choices, allow_null=True, help_text="Null removes the member.")


class Projects(ProjectRows):
    model = Project
    serializer_class = ProjectSerializer
    filters = {}

    def create(self, request: Request) -> Response:
        """Create a project, with the caller as its owner."""
        return self.show(create_project(**self.read(ProjectSerializer), owner=access.signed_in(request)), status=201)

    @extend_schema(responses=MemberSerializer(many=True))
    @action(detail=True)
    def members(self, request: Request, pk: str) -> Response:
        members = Membership.objects.filter(project=self.get_object()).select_related("user")
        return self.show_page(members, MemberSerializer)

    @extend_schema(request=MemberSerializer, responses={204: None})
    @members.mapping.put
    def set_member(self, request: Request, pk: str) -> Response:
        """Add a member, change their role or remove them. Owners only."""
        project, member = self.get_object(Role.OWNER), self.read(MemberSerializer)
        set_role(project=project, user=user_named(member["user"]["username"]), role=member["role"])
        return Response(status=204)
