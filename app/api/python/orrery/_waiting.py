"""Long calls go on a thread of their own, so that the caller's can take Ctrl-C and run callbacks."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ._library import Handle, call, library, make

T = TypeVar("T")

# Takes something to do on the caller's thread. If that returns False, the call is stopped.
Post = Callable[[Callable[[], object]], None]


def wait_for(work: Callable[[Handle, Post], T]) -> T:
    """`work` gets the token that stops it. What is raised here meanwhile stops it, and is raised once it has ended."""
    token = make(library.orrery_token_new, library.orrery_token_free)
    errands: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
    outcome: Future[T] = Future()

    def serve() -> None:
        try:
            outcome.set_result(work(token, errands.put))
        except Exception as error:
            outcome.set_exception(error)
        finally:
            errands.put(None)

    worker = threading.Thread(target=serve, name="orrery")
    try:
        worker.start()
        for errand in iter(errands.get, None):
            if errand() is False:
                call(library.orrery_cancel, token)
    except BaseException:
        call(library.orrery_cancel, token)
        if worker.is_alive():
            worker.join()
        raise
    return outcome.result()
