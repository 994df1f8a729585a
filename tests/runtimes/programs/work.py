"""Splits its CPU time three to one, waits in a lock, and prints the milliseconds of each."""

import threading
import time


def spin(ms):
    start = time.thread_time()
    while (used := (time.thread_time() - start) * 1000) < ms:
        sum(map(abs, range(2000)))
    return used


class Parser:
    def heavy(self):
        return spin(300)


def light():
    return spin(100)


def key(item):
    return light()


def nap():
    time.sleep(0.3)


def main():
    sleeper = threading.Thread(target=nap)
    sleeper.start()
    print("Parser.heavy", Parser().heavy())
    print("light", next(map(key, [0])))
    sleeper.join()


main()
