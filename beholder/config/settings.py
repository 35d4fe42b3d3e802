"""Django settings. What users may change comes from the environment, and is listed in docs/installation.md."""

from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from beholder.config import rest
from beholder.config.home import prepare_home, secret_key

env = environ.Env()
PACKAGE = Path(__file__).resolve().parents[1]
HOME = prepare_home()

DEBUG = False
SECRET_KEY = env.str("BEHOLDER_SECRET_KEY", "") or secret_key(HOME)

PUBLIC_URL: str = env.str("BEHOLDER_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *env.list("BEHOLDER_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")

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

database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "beholder.sqlite3"}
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
DATABASES = {"default": {**database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "platform.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "projects"

STORAGES = {
    "default": {"BACKEND": "beholder.platform.storage.DurableStorage", "OPTIONS": {"location": HOME / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
DATA_UPLOAD_MAX_NUMBER_FILES = 200

REST_FRAMEWORK, SPECTACULAR_SETTINGS = rest.REST_FRAMEWORK, rest.SPECTACULAR_SETTINGS

SENDS_EMAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_EMAIL:
    globals().update(env.email_url("EMAIL_URL"), EMAIL_TIMEOUT=10)
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "beholder@localhost")

BROKER_URL: str = env.str("BROKER_URL", "") or "filesystem://localhost"
JOB_LEASE_SECONDS: float = env.float("BEHOLDER_JOB_LEASE_SECONDS", 10)
_background = [import_module(f"{app}.background") for app in INSTALLED_APPS if app.startswith("beholder.")]
JOB_KINDS: dict[str, tuple[str, str, str]] = {name: kind for app in _background for name, kind in app.JOB_KINDS.items()}
SWEEPS: list[str] = [sweep for app in _background for sweep in app.SWEEPS]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
