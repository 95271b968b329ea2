"""Long calls run on a worker thread, so that the caller's thread can handle Ctrl-C and run callbacks."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from ._library import Handle, call, library, make

T = TypeVar("T")

# Queues a callback on the caller's thread. If the callback returns False, the call is cancelled.
Post = Callable[[Callable[[], object]], None]

_Jobs = SimpleQueue[Callable[[], None]]

# The queues of the workers that have nothing to do. Starting a thread takes longer than a small run.
_idle: list[_Jobs] = []
_IDLE_SECONDS = 0.5
os.register_at_fork(after_in_child=_idle.clear)


def _serve(jobs: _Jobs) -> None:
    while True:
        try:
            jobs.get(timeout=_IDLE_SECONDS)()
        except Empty:
            with suppress(ValueError):  # A caller has just taken this worker.
                _idle.remove(jobs)
                return


def _free_worker() -> _Jobs:
    try:
        return _idle.pop()
    except IndexError:
        jobs: _Jobs = SimpleQueue()
        threading.Thread(target=_serve, args=(jobs,), name="orrery", daemon=True).start()
        return jobs


def wait_for(work: Callable[[Handle, Post], T]) -> T:
    """Runs `work` with a cancellation token. An exception on this thread cancels it, and is raised once it ends."""
    token = make(library.orrery_token_new, library.orrery_token_free)
    callbacks: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
    worker, is_running = _free_worker(), threading.Lock()
    results: list[T] = []
    errors: list[Exception] = []

    def job() -> None:
        with is_running:
            try:
                results.append(work(token, callbacks.put))
            except Exception as error:
                errors.append(error)
        _idle.append(worker)
        callbacks.put(None)

    try:
        worker.put(job)
        for callback in iter(callbacks.get, None):
            if callback() is False:
                call(library.orrery_cancel, token)
    except BaseException:
        call(library.orrery_cancel, token)
        with is_running:
            raise
    if errors:
        raise errors.pop()
    return results.pop()
