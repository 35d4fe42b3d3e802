"""Commands in the test's own process, which saves the second or more that a new one takes to import its libraries."""

import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from beholder.cli.main import main


def run_inline(*arguments, check=True, cwd="."):
    """Like `run_beholder`. Commands on an installation get the test's database."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        chdir(cwd),
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(sys, "argv", ["beholder", *map(str, arguments)]),
        patch("beholder.config.installation.open_installation"),
    ):
        try:
            status = main()
        except SystemExit as ended:
            status = ended.code
    if isinstance(status, str):
        print(status, file=err)
        status = 1
    done = CompletedProcess(arguments, status or 0, *(stream.buffer.getvalue().decode() for stream in (out, err)))
    assert not check or done.returncode == 0, done.stderr
    return done
