import asyncio
import subprocess

import uvloop


def run(scenario):
    """Confirms the library, then runs a coroutine function on uvloop."""

    async def strictly():
        # asyncio only logs an exception in a callback.
        errors = []
        asyncio.get_running_loop().set_exception_handler(lambda _, error: errors.append(error))
        await scenario()
        assert not errors, errors

    subprocess.run("assert-mapped", check=True)
    uvloop.run(strictly())
