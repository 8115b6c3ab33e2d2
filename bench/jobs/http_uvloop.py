"""Serves and fetches small JSON replies over 16 keep-alive connections."""

import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

import uvloop  # type: ignore[import-not-found]

END_OF_HEAD = b"\r\n\r\n"


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(asyncio.IncompleteReadError):
        while head := await reader.readuntil(END_OF_HEAD):
            body = json.dumps({"path": head.split()[1].decode()}).encode()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
            await writer.drain()


async def fetch(port: int, paths: Iterator[str]) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    right = 0
    with closing(writer):
        for path in paths:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            length = int((await reader.readuntil(END_OF_HEAD)).split()[-1])
            right += json.loads(await reader.readexactly(length)) == {"path": path}
    return right


async def main(size: int) -> None:
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        paths = (f"/items/{number}" for number in range(size))
        print(sum(await asyncio.gather(*(fetch(port, paths) for _ in range(16)))))


uvloop.run(main(int(sys.argv[2])))
