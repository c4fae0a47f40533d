import time

# Only a failing test ever waits this long.
PATIENCE = 40
PAUSE = 0.02


def eventually(probe, expected=..., what=None):
    """Polls until `probe()` equals `expected` (or, without that, is true), and returns its value."""
    deadline = time.monotonic() + PATIENCE
    while True:
        value = probe()
        if value if expected is ... else value == expected:
            return value
        if time.monotonic() > deadline:
            assert expected is not ..., f"never happened: {what or probe}"
            assert value == expected
        time.sleep(PAUSE)


def comes_true(probe, seconds):
    """Polls until `probe()` is true or the time is up, and returns its last value."""
    deadline = time.monotonic() + seconds
    while not (value := probe()) and time.monotonic() < deadline:
        time.sleep(PAUSE)
    return value
