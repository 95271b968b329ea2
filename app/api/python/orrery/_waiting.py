"""Long calls run on a worker thread, so that the caller's thread can handle Ctrl-C and run callbacks."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ._library import Handle, call, library, make

T = TypeVar("T")

# Queues a callback on the caller's thread. If the callback returns False, the call is cancelled.
Post = Callable[[Callable[[], object]], None]


def wait_for(work: Callable[[Handle, Post], T]) -> T:
    """Runs `work` with a cancellation token. An exception on this thread cancels it, and is raised once it ends."""
    token = make(library.orrery_token_new, library.orrery_token_free)
    callbacks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
    outcome: Future[T] = Future()

    def serve() -> None:
        try:
            outcome.set_result(work(token, callbacks.put))
        except Exception as error:
            outcome.set_exception(error)
        finally:
            callbacks.put(None)

    worker = threading.Thread(target=serve, name="orrery")
    try:
        worker.start()
        for callback in iter(callbacks.get, None):
            if callback() is False:
                call(library.orrery_cancel, token)
    except BaseException:
        call(library.orrery_cancel, token)
        if worker.is_alive():
            worker.join()
        raise
    return outcome.result()
