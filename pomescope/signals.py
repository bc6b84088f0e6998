"""Letting Ctrl-C stop jobs in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stopped_by_signals() -> Iterator[threading.Event]:
    """Yields an event that Ctrl-C or a request to terminate sets. Only the main thread gets signals."""
    stop = threading.Event()

    def set_stop(*_: object) -> None:
        # From another thread, because the signal may arrive while this one holds the event's lock.
        threading.Thread(target=stop.set).start()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, set_stop) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
