"""The real settings, on a home, database and broker that are the tests' own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("BEHOLDER_")]:
    del os.environ[name]
os.environ["BEHOLDER_HOME"] = tempfile.mkdtemp(prefix="beholder-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["BROKER_URL"] = os.environ.get("TEST_BROKER_URL", "")
atexit.register(shutil.rmtree, os.environ["BEHOLDER_HOME"], ignore_errors=True)

from beholder.config.settings import *  # noqa: E402, F403
from beholder.config.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # On disk, so that threads contend for it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A job's heartbeat has its own connection, and would wait for the transaction that wraps a test.
JOB_LEASE_SECONDS = 3600
