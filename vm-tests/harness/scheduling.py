"""Makes an app as short of processor time as it is on a busy machine."""

import contextlib
import os
from pathlib import Path

LOWEST_PRIORITY = 19


@contextlib.contextmanager
def starved(pid, shell_pid):
    """The app's main thread shares a processor with the shell and its own helpers, and gives way to all."""
    processors = os.sched_getaffinity(shell_pid)
    for thread in [shell_pid, *map(int, os.listdir(f"/proc/{pid}/task"))]:
        os.sched_setaffinity(thread, {min(processors)})
    os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
    # Where the kernel shares time out between sessions first, the app's session has a priority too.
    if (session := Path(f"/proc/{pid}/autogroup")).exists():
        session.write_text(str(LOWEST_PRIORITY))
    try:
        yield
    finally:
        os.sched_setaffinity(shell_pid, processors)
