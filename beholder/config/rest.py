"""Settings of the REST API and its schema."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "beholder.platform.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["beholder.platform.api.reading.StrictJSONParser"],
    "DEFAULT_PAGINATION_CLASS": "beholder.platform.api.paging.Paging",
    "DEFAULT_SCHEMA_CLASS": "beholder.platform.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "beholder.platform.api.errors.explain",
    "DEFAULT_METADATA_CLASS": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Beholder",
    "DESCRIPTION": "Researchers send an API token, and raters their visit's token, as `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "DEFAULT_GENERATOR_CLASS": "beholder.platform.api.schema.SchemaGenerator",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "beholder.platform.api.schema.allow_overlap",
        "beholder.platform.api.schema.document_refusals",
    ],
    "ENUM_NAME_OVERRIDES": {
        "JobState": "beholder.platform.models.jobs.JobState",
        "StudyState": "beholder.annotations.models.studies.StudyState",
        "ImageKind": "beholder.platform.models.images.Kind",
    },
}
