"""Tasks that await one another in each of asyncio's ways, and then compute or sleep."""

import asyncio
import sys
import time


def spin():
    end = time.thread_time() + 0.04
    while time.thread_time() < end:
        sum(range(500))


async def work():
    await asyncio.sleep(0)
    spin()


def start(name):
    return asyncio.create_task(work(), name=name)


async def by_await():
    await start("awaited")


async def by_gather():
    await asyncio.gather(start("gathered"), work())


async def by_wait():
    await asyncio.wait([start("waited")])


async def by_wait_for():
    await asyncio.wait_for(start("timed"), 1000)


async def by_shield():
    await asyncio.shield(start("shielded"))


async def by_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(work(), name="grouped")


async def query():
    began = time.monotonic()
    await asyncio.sleep(0.4)
    return (time.monotonic() - began) * 1000


async def handle():
    return await query()


async def main():
    asyncio.current_task().set_name("main task")
    ways = [by_await, by_gather, by_wait, by_wait_for, by_shield]
    for way in ways + [by_group] * (sys.version_info >= (3, 11)):
        await way()
    print("query", sum(await asyncio.gather(*(handle() for _ in range(5)))))


print("ready 1", flush=True)
sys.stdin.readline()
asyncio.run(main())
