"""Runs a coroutine for a caller whose own thread may have an event loop, as in a notebook."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any


def run_in_thread[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of `coroutine`. Its thread is a daemon, so Ctrl-C does not wait for it."""
    result: Future[T] = Future()

    def run_coroutine() -> None:
        try:
            result.set_result(asyncio.run(coroutine))
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run_coroutine, daemon=True).start()
    return result.result()
