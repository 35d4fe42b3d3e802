import runpy

import pytest

from beholder.errors import Refused


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("beholder.config.settings")

    return read


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BEHOLDER_URL", "rate.example.org"),
        ("BEHOLDER_URL", "https://example.org/rate"),
        ("BEHOLDER_URL", "https://example.org:hunter2"),
        ("BEHOLDER_HOSTS", "https://example.org"),
        ("BEHOLDER_HOST", "example.org"),
        ("BEHOLDER_DATABASE_URL", "postgresql://host/name"),
        ("BEHOLDER_PROXIES", "caddy"),
        ("BEHOLDER_SECRET_KEY", "hunter2"),
        ("BEHOLDER_LOG_FORMAT", "xml"),
        ("BEHOLDER_LOG_LEVEL", "loud"),
        ("BEHOLDER_JOB_LEASE_SECONDS", "nan"),
        ("BEHOLDER_JOB_LEASE_SECONDS", "0"),
        ("BEHOLDER_BATCH", "1.5"),
        ("DATABASE_URL", "mysql://user:hunter2@host/name"),
        ("DATABASE_URL", "postgresql://user:hunter2#@host/name"),
        ("DATABASE_URL", "postgresql://user:hunter2@host"),
        ("BROKER_URL", "localhost:6379"),
        ("STORAGE_URL", "s3://key:hunter2@bucket"),
        ("STORAGE_URL", "/a/volume/that/is/not/mounted"),
        ("EMAIL_URL", "mail.example.org"),
    ],
)
def test_a_bad_setting_is_refused_by_name_without_showing_its_value(settings_with, name, value):
    with pytest.raises(Refused, match=f"^{name} ") as refusal:
        settings_with(**{name: value})

    assert "hunter2" not in str(refusal.value)


def test_settings_may_be_typed_as_people_type_them(settings_with):
    found = settings_with(
        BEHOLDER_URL=" HTTPS://Rate.Example.org:443/ ",
        BEHOLDER_HOSTS="a.example, B.example",
        BEHOLDER_LOG_FORMAT="JSON",
    )

    assert found["CSRF_TRUSTED_ORIGINS"] == ["https://rate.example.org"]
    assert found["ALLOWED_HOSTS"][3:] == ["a.example", "b.example", "rate.example.org"]


def test_a_command_stops_with_one_line(installation):
    installation.env["BROKER_URL"] = "amqp://host"

    assert installation.run("serve", check=False).stderr == "Error: BROKER_URL must be like redis://host:6379/0.\n"
