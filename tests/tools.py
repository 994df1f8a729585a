"""Programs that tests install into build/tools on first use."""

import fcntl
import shutil
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / "build" / "tools"


def installed(name, install):
    """The folder that `install` fills. Other tests wait for it, and a cut attempt is made again."""
    folder = TOOLS / name
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".whole").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / ".whole").touch()
    return folder
