"""An S3 server on loopback: SeaweedFS where its `weed` is on the PATH, and otherwise moto."""

import json
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.servers import free_port, wait_for

KEY, SECRET = "test-key", "test-secret"


def _seaweedfs(folder, port):
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identities = [{"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}]
    (config := Path(folder, "s3.json")).write_text(json.dumps({"identities": identities}))
    ports = [f"-{part}.port{grpc}={free_port()}" for part in ("master", "volume", "filer") for grpc in ("", ".grpc")]
    s3 = ["-s3", f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0", f"-s3.config={config}"]
    return [
        "weed",
        "server",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=50",
        *ports,
        *s3,
    ]


@contextmanager
def object_store():
    """Gives the environment of an installation that keeps its files in a new bucket."""
    endpoint = f"http://127.0.0.1:{(port := free_port())}"
    with TemporaryDirectory(prefix="beholder-s3-") as folder:
        moto = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
        command = map(str, _seaweedfs(folder, port) if shutil.which("weed") else moto)
        with ExitStack() as stack:
            server = stack.enter_context(Popen(list(command), cwd=folder, stdout=DEVNULL, stderr=DEVNULL))
            stack.callback(server.kill)
            once = Config(retries={"total_max_attempts": 1})
            client = boto3.Session(KEY, SECRET, region_name="us-east-1").client(
                "s3", endpoint_url=endpoint, config=once
            )
            wait_for(lambda: client.create_bucket(Bucket="files"), ignoring=[BotoCoreError, ClientError])
            yield {
                "STORAGE_URL": "s3://files/beholder",
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ACCESS_KEY_ID": KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET,
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
            }
