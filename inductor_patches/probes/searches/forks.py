"""Runs jobs in forks, one at a time. A fork may wait for its parent, crash or hang."""

from __future__ import annotations

import os
import signal
import traceback
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe
from typing import Any, Callable


Notes = dict[str, Any]


class Parent:
    """What a fork sees of its parent."""

    def __init__(self, pipe: Connection[Any, Any]) -> None:
        self._pipe = pipe

    def note(self, **notes: object) -> None:
        """Adds to the job's outcome, which outlives a crash."""
        self._pipe.send(("note", notes))

    def wait_for(self, need: object) -> Any:
        self._pipe.send(("need", need))
        return self._pipe.recv()


@dataclass
class _Fork:
    pid: int
    pipe: Connection[Any, Any]
    notes: Notes = field(default_factory=dict)
    need: Any = None


class Forks:
    """An outcome is a job's notes, and "died" or "bug" if its work did not return."""

    def __init__(self, work: Callable[[Any, Parent], None], seconds: float) -> None:
        """A fork hangs if it runs for `seconds` without a word."""
        self._work, self._seconds = work, seconds
        self._waiting: dict[str, _Fork] = {}

    def start(self, key: str, job: object) -> dict[str, Notes]:
        ours, theirs = Pipe()
        if (pid := os.fork()) == 0:
            try:
                for pipe in (ours, *(fork.pipe for fork in self._waiting.values())):
                    pipe.close()
                self._work(job, Parent(theirs))
            except BaseException:
                Parent(theirs).note(bug=traceback.format_exc())
            finally:
                try:
                    theirs.send(("done", None))
                finally:
                    os._exit(0)
        theirs.close()
        return self._follow(key, _Fork(pid, ours))

    def resume(self, provide: Callable[[list[Any]], list[Any]]) -> dict[str, Notes]:
        """`provide` answers the needs of all the waiting forks at once."""
        waiting, self._waiting = self._waiting, {}
        answers = provide([fork.need for fork in waiting.values()])
        ended: dict[str, Notes] = {}
        for (key, fork), answer in zip(waiting.items(), answers):
            ended |= self._follow(key, fork, (answer,))
        return ended

    def _follow(
        self, key: str, fork: _Fork, answers: tuple[object, ...] = ()
    ) -> dict[str, Notes]:
        kind = "note"
        try:
            for answer in answers:
                fork.pipe.send(answer)
            while kind == "note":
                ready = fork.pipe.poll(self._seconds)
                kind, value = fork.pipe.recv() if ready else ("hung", {})
                if kind == "note":
                    fork.notes.update(value)
        except (EOFError, OSError):
            kind = "gone"
        if kind == "need":
            fork.need, self._waiting[key] = value, fork
            return {}
        if kind == "hung":
            os.kill(fork.pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(fork.pid, 0)[1])
        fork.pipe.close()
        if kind == "hung":
            fork.notes.update(died=f"no answer in {self._seconds:g} s", hung=True)
        elif kind == "gone":
            how = signal.Signals(-status).name if status < 0 else f"status {status}"
            fork.notes["died"] = f"the process ended with {how}"
        return {key: fork.notes}
