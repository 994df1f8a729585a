"""One thread keeps the GIL while another wants it."""

import sys
import threading
import time

done = False


def hog():
    while not done:
        sum(range(1000))


def want():
    global done  # noqa: PLW0603
    for _ in range(40):
        time.sleep(0.001)
    done = True


print("ready 1", flush=True)
sys.stdin.readline()
threads = [threading.Thread(target=work, name=work.__name__) for work in (hog, want)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
