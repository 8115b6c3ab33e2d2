"""Subprocesses. uvloop runs preexec_fn from a pthread_atfork handler, so it needs a real fork."""

import asyncio
import os
import signal
from asyncio.subprocess import PIPE
from pathlib import Path
from subprocess import SubprocessError

import harness


async def preexec_fn_runs_in_the_child():
    runs_seen_here = []

    def prepare():
        runs_seen_here.append(True)
        Path("pid").write_text(str(os.getpid()))
        os.umask(0o123)

    child = await asyncio.create_subprocess_shell("umask", stdout=PIPE, preexec_fn=prepare)
    assert await child.communicate() == (b"0123\n", None)
    assert Path("pid").read_text() == str(child.pid)
    assert not runs_seen_here, "the child shared this process's memory"


async def fails_to_start(error, program, **options):
    try:
        await asyncio.create_subprocess_exec(program, **options)
    except error:
        return
    raise AssertionError(f"{program} started")


async def main():
    await preexec_fn_runs_in_the_child()
    await fails_to_start(SubprocessError, "true", preexec_fn=lambda: 1 / 0)
    await fails_to_start(FileNotFoundError, "./missing")

    data = os.urandom(4 << 20)
    cat = await asyncio.create_subprocess_exec("cat", stdin=PIPE, stdout=PIPE)
    assert await cat.communicate(data) == (data, None)
    assert cat.returncode == 0

    children = [await asyncio.create_subprocess_shell(f"exit {status}") for status in range(20)]
    assert [await child.wait() for child in children] == list(range(20))

    sleeper = await asyncio.create_subprocess_exec("sleep", "3600")
    sleeper.terminate()
    assert await sleeper.wait() == -signal.SIGTERM


harness.run(main)
