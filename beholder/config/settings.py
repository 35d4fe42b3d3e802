"""Django settings. What users may change comes from the environment, and is listed in docs/installation.md."""

from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from beholder.config import environment, rest
from beholder.config.environment import at_least, one_of, setting
from beholder.config.home import prepare_home, secret_key
from beholder.config.logs import logging_settings

environment.refuse_misspelt_names()
PACKAGE = Path(__file__).resolve().parents[1]
HOME = prepare_home()

DEBUG = False
SECRET_KEY = setting("BEHOLDER_SECRET_KEY", environment.strong_key, "", "50 or more random characters")
SECRET_KEY = SECRET_KEY or secret_key(HOME)

PUBLIC_URL = setting(
    "BEHOLDER_URL", environment.origin, "", "an address with no path, such as https://rate.example.org"
)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS += setting("BEHOLDER_HOSTS", environment.hosts, [], "host names without scheme or port")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
PROXIES = setting("BEHOLDER_PROXIES", environment.networks, ["127.0.0.1", "::1"], "IP addresses or networks")
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    # Whoever forges this header only spares themselves the redirect.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Browsers' built-in lists take only a year or more, so a host is not bound for longer than this.
    SECURE_HSTS_SECONDS = 30 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "beholder.platform",
    "beholder.annotations",
    "beholder.revision",
    "beholder.analytics",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "beholder.platform.middleware.Guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "beholder.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "beholder.platform.templatetags.pages",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
        },
    }
]
USE_I18N = False
TIME_ZONE = "UTC"

database: dict[str, Any] = setting(
    "DATABASE_URL",
    environment.database,
    {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "beholder.sqlite3"},
    "like postgresql://user:password@host/database, with any / # ? or @ in the password percent-encoded",
)
if database["ENGINE"].endswith("sqlite3"):
    database["OPTIONS"] = {
        # An acknowledged vote is on disk. macOS needs fullfsync for that; other systems ignore it.
        # What a withdrawal erases is overwritten, not left in free pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=1; PRAGMA secure_delete=1",
        # A deferred transaction fails at once, without waiting, when it turns from reading to writing.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    # A database that has vanished is noticed within half a minute, not when the kernel gives up on it.
    patience = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    database["OPTIONS"] = patience | database.get("OPTIONS", {})
DATABASES = {"default": {**database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "platform.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "projects"

STORAGES = {
    "default": setting(
        "STORAGE_URL",
        environment.storage,
        environment.folder_storage(HOME / "files"),
        "the absolute path of a folder that exists, or s3://bucket/prefix with the s3 extra installed",
    ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
DATA_UPLOAD_MAX_NUMBER_FILES = 200

REST_FRAMEWORK, SPECTACULAR_SETTINGS = rest.REST_FRAMEWORK, rest.SPECTACULAR_SETTINGS

_mail: dict[str, Any] = setting("EMAIL_URL", environment.mail_server, {}, "like smtp+tls://user:password@host:587")
globals().update(_mail)
SENDS_EMAIL = bool(_mail)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = setting("EMAIL_FROM", str, "beholder@localhost", "a mail address")

BROKER_URL = setting("BROKER_URL", environment.broker, "filesystem://localhost", "like redis://host:6379/0")
JOB_LEASE_SECONDS = setting("BEHOLDER_JOB_LEASE_SECONDS", at_least(1.0, float), 10.0, "a number of seconds, 1 or more")
# The neural worker reads this itself, but only once it has a job.
setting("BEHOLDER_BATCH", at_least(1, int), 0, "a whole number, 1 or more")
_background = [import_module(f"{app}.background") for app in INSTALLED_APPS if app.startswith("beholder.")]
JOB_KINDS: dict[str, tuple[str, str, str]] = {name: kind for app in _background for name, kind in app.JOB_KINDS.items()}
SWEEPS: list[str] = [sweep for app in _background for sweep in app.SWEEPS]

LOGGING = logging_settings(
    form=setting("BEHOLDER_LOG_FORMAT", one_of("text", "json"), "text", "text or json"),
    level=setting("BEHOLDER_LOG_LEVEL", one_of("info", "warning", "error"), "warning", "info, warning or error"),
)
