"""What a process takes of the machine."""

import contextlib
import ctypes
import re
import time
from pathlib import Path


def _field(status, name):
    return int(re.search(rf"^{name}:\s*(\d+)", status.read_text(), re.MULTILINE)[1])


def megabytes(pid, field="VmRSS"):
    """`VmHWM` is the peak, and `RssAnon` leaves out mapped files."""
    return _field(Path(f"/proc/{pid}/status"), field) / 1024


def processor_ms(pid):
    """Of all its threads, those that have ended too."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value) * 1000


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def wakeups(pid, named=""):
    """By thread id, for the threads whose names start so. A thread that sleeps once more has been woken."""
    counts = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        # It may end meanwhile.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if (task / "comm").read_text().startswith(named):
                counts[task.name] = _field(task / "status", "voluntary_ctxt_switches")
    return counts


def collect_garbage(desktop):
    desktop.evaluate("imports.system.gc()")
