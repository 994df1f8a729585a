"""What a new user does with an installed tokay."""

import signal
import urllib.request

from recording import Recorder

WORK = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"


def record_print_and_view(prefix, folder):
    user = Recorder(prefix, folder, "auto")
    user("sh", "-c", WORK)
    assert "__libc_start_main" in user.bare(user.tokay, "tree", "profile.tokay").stdout

    viewer = user.start(user.tokay, "view", "--no-open", "profile.tokay")
    try:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"<script" in direct.open(viewer.stdout.readline().strip()).read()
    finally:
        viewer.send_signal(signal.SIGINT)
    user.finish(viewer)
