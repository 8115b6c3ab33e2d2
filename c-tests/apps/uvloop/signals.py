"""Signals from this process, another thread and another process reach their handlers."""

import asyncio
import os
import signal

import harness


async def main():
    loop = asyncio.get_running_loop()
    caught = asyncio.Queue()
    signals = [signal.SIGUSR1, signal.SIGHUP, signal.SIGTERM]
    for number in signals:
        loop.add_signal_handler(number, caught.put_nowait, number)

    for number in signals * 20:
        signal.raise_signal(number)
        assert await caught.get() == number

    for number in signals:
        await asyncio.to_thread(signal.raise_signal, number)
        assert await caught.get() == number

        sender = await asyncio.create_subprocess_shell(f"kill -{number:d} {os.getpid()}")
        assert await caught.get() == number
        assert await sender.wait() == 0

    assert caught.empty()


harness.run(main)
