"""Echo servers on TCP, a Unix socket, a raw socket and UDP."""

import asyncio
import os
import socket

import harness

HOST = "127.0.0.1"


async def echo(reader, writer):
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.close()


async def converse(connecting):
    reader, writer = await connecting
    data = os.urandom(2 << 20)
    writer.write(data)
    writer.write_eof()
    assert await reader.read() == data
    writer.close()
    await writer.wait_closed()


async def over_streams():
    async with await asyncio.start_server(echo, HOST, 0) as server:
        address = server.sockets[0].getsockname()
        await asyncio.gather(*(converse(asyncio.open_connection(*address)) for _ in range(20)))
    async with await asyncio.start_unix_server(echo, "socket"):
        await asyncio.gather(*(converse(asyncio.open_unix_connection("socket")) for _ in range(20)))


async def over_raw_sockets():
    """The sock_* calls start and stop a uv_poll_t for each wait."""
    loop = asyncio.get_running_loop()
    near, far = socket.socketpair()
    with near, far:
        near.setblocking(False)
        far.setblocking(False)

        async def serve():
            while data := await loop.sock_recv(far, 100):
                await loop.sock_sendall(far, data)

        server = asyncio.create_task(serve())
        for byte in os.urandom(1000):
            await loop.sock_sendall(near, bytes([byte]))
            assert await loop.sock_recv(near, 100) == bytes([byte])
        near.shutdown(socket.SHUT_WR)
        await server


async def over_datagrams():
    loop = asyncio.get_running_loop()
    replies = asyncio.Queue()

    class Server(asyncio.DatagramProtocol):
        def datagram_received(self, data, peer):
            server.sendto(data, peer)

    class Client(asyncio.DatagramProtocol):
        def datagram_received(self, data, peer):
            replies.put_nowait((data, peer))

    server, _ = await loop.create_datagram_endpoint(Server, local_addr=(HOST, 0))
    address = server.get_extra_info("sockname")
    client, _ = await loop.create_datagram_endpoint(Client, remote_addr=address)
    for size in range(1, 60_000, 250):
        data = os.urandom(size)
        client.sendto(data)
        assert await replies.get() == (data, address)
    client.close()
    server.close()


async def main():
    await over_streams()
    await over_raw_sockets()
    await over_datagrams()


harness.run(main)
