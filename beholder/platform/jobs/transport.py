"""kombu's filesystem transport, made safe against a kill or a full disk.

kombu writes messages and its table of bindings in place. A torn message then ends the worker that reads it, and a torn
table stops every worker from starting.
"""

import json
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual


class Channel(filesystem.Channel):
    # Messages go straight to a queue, so bindings need no file.
    supports_fanout = False
    get_table = virtual.Channel.get_table  # type: ignore[assignment]

    def _put(self, queue: str, message: Any, **_: Any) -> None:  # type: ignore[override]
        partial = Path(self.data_folder_out, f".partial-{(name := uuid.uuid4().hex)}")
        try:
            partial.write_text(json.dumps(message), encoding="utf-8")
            partial.replace(partial.with_name(f"{time.time_ns()}_{name}.{queue}.msg"))
        finally:
            partial.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            # Whoever deletes a message has it. One that a power cut tore is dropped, and the sweeper sends another.
            with suppress(OSError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return json.loads(content)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
