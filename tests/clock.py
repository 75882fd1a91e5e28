"""A clock that moves only when a test or its agent moves it, so that no time limit races with the machine.

The fixture `stopped_clock` gives it to the trials of this process.
"""

_now = 0


def monotonic():
    return _now


def advance(seconds):
    global _now
    _now += seconds
