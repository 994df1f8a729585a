"""Two asyncio loops, with a batch job between them. The first has a slow and a stuck handler."""

import asyncio
import socket
import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def stuck():
    quiet, _other = socket.socketpair()
    quiet.settimeout(0.025)
    for _ in range(4):
        try:
            quiet.recv(1)
        except TimeoutError:
            continue


async def serve(handlers):
    for turn in range(14):
        await asyncio.sleep(0.03)
        handlers.get(turn, int)()


asyncio.run(serve({0: lambda: spin(0.07), 11: stuck}))
spin(0.1)
asyncio.run(serve({}))
