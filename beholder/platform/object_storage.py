"""Files in an S3-compatible bucket, which stays private: Beholder sends every file itself."""

from typing import IO, Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


class ObjectStorage(S3Storage):  # type: ignore[misc]
    """An object appears whole or not at all. boto3 takes the endpoint and credentials from its own variables."""

    outages = (BotoCoreError, ClientError)
    # Past this, an opened file is kept on disk. The library's default is to keep any size in memory.
    max_memory_size = 16 * 10**6
    client_config = Config(max_pool_connections=32, connect_timeout=5, read_timeout=30, retries={"mode": "standard"})

    @property
    def connection(self) -> Any:
        """The library would load boto3's models again in each thread. Its client is safe to share."""
        if "_shared" not in self.__dict__:
            self._shared = super().connection
        return self._shared

    def stream(self, name: str) -> IO[bytes]:
        """For reading once from the start, which takes one request and no copy."""
        client = self.connection.meta.client
        try:
            body: IO[bytes] = client.get_object(Bucket=self.bucket_name, Key=self._normalize_name(name))["Body"]
        except client.exceptions.NoSuchKey:
            raise FileNotFoundError(f"The storage has no file {name}") from None
        return body

    def is_ready(self) -> bool:
        self.connection.meta.client.head_bucket(Bucket=self.bucket_name)
        return True
