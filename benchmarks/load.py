"""A light HTTP client for loopback: a general one would use more of the machine than the server does."""

import asyncio
import json
import random
import re
import time

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Connection:
    @classmethod
    async def to(cls, port):
        self = cls()
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def send(self, method, path, body="", token=None):
        authorization = f"Authorization: Bearer {token}\r\n" if token else ""
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{authorization}Content-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        content = await self.reader.readexactly(int(length[1])) if (length := _LENGTH.search(head)) else b""
        if not length and b"transfer-encoding: chunked" in head.lower():
            while size := int(await self.reader.readline(), 16):
                content += (await self.reader.readexactly(size + 2))[:-2]
            await self.reader.readline()
        if head[9:10] != b"2":
            raise RuntimeError(f"{method} {path}: {head[9:12].decode()} {content[:200]!r}")
        return content


def whole_visits(study):
    """A client that consents, asks for trials, votes on each and finishes, again and again. It fetches no images."""

    async def client(connection, timed):
        while True:
            answer = await connection.send("POST", f"/api/v1/studies/{study}/visits", '{"consent": true}')
            token = json.loads(answer)["token"]
            while (step := json.loads(await connection.send("POST", "/api/v1/visit/next", "{}", token)))["trials"]:
                for trial in step["trials"]:
                    vote = f'{{"score": {random.randint(1, 5)}, "response_ms": {random.randint(900, 2900)}}}'
                    await timed(connection.send("PUT", f"/api/v1/visit/trials/{trial['id']}", vote, token))
            if step["stage"] != "done":
                raise RuntimeError(f"The study ran out of room: {step['stage']}")

    return client


def run_load(port, client, *, clients=32, seconds=8.0):
    """The latency, in seconds, of each request that the clients timed."""
    latencies = []

    async def timed(request):
        began = time.perf_counter()
        await request
        latencies.append(time.perf_counter() - began)

    async def run():
        connections = [await Connection.to(port) for _ in range(clients)]
        tasks = [asyncio.create_task(client(connection, timed)) for connection in connections]
        failed, running = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION)
        for task in running:
            task.cancel()
        for connection in connections:
            connection.writer.close()
        for task in failed:
            task.result()

    asyncio.run(run())
    return latencies
