"""Run test helpers in a process of their own."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from unittest import mock


def _run(fn, args, kwargs):
    try:
        return fn(*args, **kwargs)
    except Exception as e:  # the compiler's own exceptions do not survive pickling
        raise RuntimeError(f"{type(e).__name__}: {e}") from e


class Worker:
    """
    A reusable child process with extra environment variables.

    Triton reads TRITON_INTERPRET on import and Inductor caches device properties, so
    a stand-in for the device cannot share a process with other tests. A kernel that
    crashes fails one call, and the next call gets a new process.
    """

    def __init__(self, **env):
        self.env = env
        self.pool = None

    def call(self, fn, *args, **kwargs):
        if self.pool is None:
            self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with mock.patch.dict(os.environ, self.env):  # submit() starts the process
            future = self.pool.submit(_run, fn, args, kwargs)
        try:
            return future.result()
        except BrokenProcessPool:
            self.close()
            raise

    def close(self):
        if self.pool is not None:
            self.pool.shutdown()
            self.pool = None
