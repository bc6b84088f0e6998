"""A worker process. It takes one attempt after another, so imports and compiled kernels are paid for once."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import psutil


def serve() -> None:
    """Reads a line of JSON per attempt, and answers each with an empty line."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    orders: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()

    from jobs.queue.attempt import Attempt
    from jobs.queue.runner import run_attempt

    while True:
        folder, environment = json.loads(orders.get())
        os.environ.update(environment)
        run_attempt(Attempt(Path(folder)))
        answers.write(b"\n")


def kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _listen(orders: SimpleQueue[str]) -> None:
    # Its own handle, as a forked data loader would otherwise block on closing `sys.stdin`.
    for line in os.fdopen(os.dup(sys.stdin.fileno())):
        orders.put(line)
    # The pipe closes however the dispatcher ends, so no worker outlives it.
    kill_children(os.getpid())
    os._exit(0)


if __name__ == "__main__":
    serve()
