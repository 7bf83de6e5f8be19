"""A TCP proxy that holds back what it passes on, since not every kernel has netem.

`python -m tests.fleet.proxy ADDRESS PORT SERVER MILLISECONDS` adds that much to each round trip.
"""

import asyncio
import selectors
import sys
from contextlib import suppress


async def relay(reader, writer, delay):
    """Each piece is held from its own arrival, so the delay does not limit the bandwidth."""
    loop = asyncio.get_running_loop()
    with suppress(ConnectionError):
        while data := await reader.read(1 << 18):
            loop.call_later(delay, writer.write, data)
    loop.call_later(delay, writer.close)


async def serve(address, port, server, milliseconds):
    delay = float(milliseconds) / 2000

    async def connect(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(server, 5432)
        await asyncio.gather(
            relay(from_client, to_server, delay), relay(from_server, to_client, delay)
        )

    await (await asyncio.start_server(connect, address, port)).serve_forever()


if __name__ == "__main__":
    # epoll rounds its timeout up to a millisecond.
    asyncio.SelectorEventLoop(selectors.SelectSelector()).run_until_complete(serve(*sys.argv[1:]))
