"""Worker processes that report fit by fit, so that a hang or a crash fails only that fit.

A library's pool cannot do that: it fails all its tasks when one worker dies, and cannot stop a single task.
"""

import pickle
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import inf
from multiprocessing import Pipe
from threading import Lock
from time import monotonic, sleep

from joblib import Parallel, delayed
from joblib.externals.loky.backend import get_context

from bnparam_cli.experiment import processes
from bnparam_cli.experiment.outcome import Deliver, Fit, Outcome, failure
from bnparam_cli.experiment.worker import READY, STARTED, serve
from bnparam_cli.model.errors import InputError

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON")
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in _LIBRARIES} | {"VECLIB_MAXIMUM_THREADS": "1"}
_POLL_SECONDS = 0.2  # between checks that a silent worker is alive


class WorkerPool:
    """Each thread that calls `perform` gets a worker of its own, which the next batch reuses."""

    def __init__(self, job: bytes, time_limit: float | None) -> None:
        self.job, self.time_limit = job, time_limit
        self._idle: list[_Worker] = []
        self._spawned: weakref.WeakSet[_Worker] = weakref.WeakSet()
        self._lock, self._closed = Lock(), False

    def __reduce__(self) -> tuple:
        return WorkerPool, (self.job, self.time_limit)  # processes stay on their machine

    def perform(
        self, batch: Sequence[Fit], deliver: Deliver, cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        waiting = deque(batch)
        while waiting and not cancelled() and (worker := self._spawn()):
            worker.send(pickle.dumps(waiting))
            while waiting and not worker.ended:
                outcome = worker.next_outcome(self.time_limit, cancelled)
                if self._closed or cancelled():
                    worker.kill()
                    return
                deliver(waiting.popleft(), outcome)
            self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in list(self._spawned):
                worker.kill()

    def _spawn(self) -> "_Worker | None":
        with self._lock:
            if self._closed:
                return None
            while self._idle:
                if (worker := self._idle.pop()).alive:
                    return worker
            worker = _Worker()
            self._spawned.add(worker)
        worker.send(self.job)
        return worker


def run_locally(pool: WorkerPool, batches: Iterable[Sequence[Fit]], deliver: Deliver, jobs: int) -> None:
    """joblib's threads only wait for the workers, and pass on their outcomes."""
    try:
        Parallel(jobs, backend="threading", batch_size=1)(
            delayed(pool.perform)(batch, deliver) for batch in batches
        )
    finally:
        pool.close()


class _Worker:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        self._process = get_context("loky").Process(
            target=serve, args=(theirs,), env=_ONE_THREAD, daemon=True
        )
        processes.start(self._process)
        theirs.close()
        self._ready = False
        self.kill = weakref.finalize(self, processes.kill, self._process)  # also once nobody holds the worker

    @property
    def ended(self) -> bool:
        """It was killed, or its death is already recorded as a failed fit."""
        return not self.kill.alive

    @property
    def alive(self) -> bool:
        return not self.ended and self._process.is_alive()

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # it has died, which the next read finds
            self._pipe.send_bytes(message)

    def next_outcome(self, limit: float | None, cancelled: Callable[[], bool]) -> Outcome:
        deadline = inf
        try:
            while not cancelled():
                if self._pipe.poll(max(0, min(_POLL_SECONDS, deadline - monotonic()))):
                    message = self._pipe.recv()
                    if isinstance(message, Outcome):
                        return message
                    self._ready |= message == READY
                    deadline = monotonic() + limit if limit and message == STARTED else inf
                elif monotonic() >= deadline:
                    self.kill()
                    return failure(f"passed the time limit of {limit:g} s")
                elif not self._process.is_alive() and not self._pipe.poll():
                    # A process that it started holds the pipe open.
                    break
        except (EOFError, OSError):
            # A batch system signals every process. Wait for our own signal, or this would count as a failure.
            sleep(_POLL_SECONDS)
        self.kill()
        status = self._process.exitcode or 0
        if status > 0 and not self._ready:
            raise InputError("a worker process could not start. Its own message, above, gives the cause.")
        return failure(f"its worker died ({f'signal {-status}' if status < 0 else f'exit status {status}'})")
