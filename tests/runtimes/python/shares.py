"""Splits its CPU time among functions and lines, and prints the milliseconds of each.

It first waits for a line of input, so that a recorder can attach.
"""

import sys
import threading
import time
import zlib

DATA = bytes(range(256)) * 400
used = {}


def charge(name, start):
    now = time.thread_time()
    used[name] = used.get(name, 0) + (now - start) * 1000
    return now


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


class Model:
    def __init__(self):
        start = time.thread_time()
        x = 0
        for i in range(30000): x += i  # noqa: E701  # fmt: skip  # FIRST
        start = charge("first", start)
        for i in range(10000): x += i  # noqa: E701  # fmt: skip  # SECOND
        charge("second", start)


def outer():
    def größe(item):
        return sum(i * i for i in range(300))

    return sorted(range(40), key=größe)


def compress():
    return zlib.compress(DATA)


def calls():
    return fib(18)


def nap(wake):
    wake.wait()


def main():
    wake = threading.Event()
    sleeper = threading.Thread(target=nap, args=[wake], name="a sleeper with a long name")
    sleeper.start()
    print("ready 1", flush=True)
    sys.stdin.readline()
    end = time.thread_time() + float(sys.argv[1])
    while time.thread_time() < end:
        Model()
        for work in (outer, compress, calls):
            start = time.thread_time()
            work()
            charge(work.__name__, start)
    wake.set()
    sleeper.join()
    for name, ms in used.items():
        print(name, ms)


main()
