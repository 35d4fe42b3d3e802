from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from beholder.platform import access
from beholder.platform.accounts import user_named
from beholder.platform.api.base import ProjectRows, id_in_path
from beholder.platform.invitations import DAYS, MAX_DAYS, invite, pending, revoke_invitation
from beholder.platform.models import Invitation, Membership, Project, Role
from beholder.platform.projects import create_project, set_role


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["id", "name", "created_at"]


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(source="user.username", max_length=150)
    role = serializers.ChoiceField(Role.choices, allow_null=True, help_text="Null removes the member.")


class InvitationSerializer(serializers.ModelSerializer):
    role = serializers.ChoiceField(Role.choices)
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, default=DAYS, write_only=True)
    invited_by = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Invitation
        fields = ["id", "role", "email", "days", "invited_by", "created_at", "expires_at"]
        read_only_fields = ["expires_at"]


class InvitedSerializer(serializers.Serializer):
    invitation = InvitationSerializer()
    link = serializers.CharField(help_text="It works once, and cannot be read again.")
    mailed = serializers.BooleanField(help_text="Whether the mail server took a message with the link.")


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

    @extend_schema(responses=InvitationSerializer(many=True))
    @action(detail=True)
    def invitations(self, request: Request, pk: str) -> Response:
        """The invitations that can still be used. Owners only."""
        return self.show_page(pending().filter(project=self.get_object(Role.OWNER)), InvitationSerializer)

    @extend_schema(request=InvitationSerializer, responses={201: InvitedSerializer})
    @invitations.mapping.post
    def invite(self, request: Request, pk: str) -> Response:
        """Make a link that lets one person in, and mail it if `email` is given and mail is set up. Owners only."""
        project, by = self.get_object(Role.OWNER), access.signed_in(request)
        invited = invite(project=project, **self.read(InvitationSerializer), by=by, request=request)
        return self.show(invited, InvitedSerializer, 201)

    @id_in_path("invitation")
    @extend_schema(responses={204: None})
    @action(detail=True, methods=["delete"], url_path=r"invitations/(?P<invitation>\d{1,18})")
    def revoke_invitation(self, request: Request, pk: str, invitation: str) -> Response:
        """Owners only."""
        project = self.get_object(Role.OWNER)
        revoke_invitation(project=project, invitation_id=get_object_or_404(project.invitations, pk=invitation).pk)
        return Response(status=204)
