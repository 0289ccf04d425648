"""Long work under a progress bar, and open to Ctrl-C."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from bnparam_cli.commands import INTERRUPTED
from bnparam_cli.model.progress import listening

DELAY = 2  # seconds of work before a bar shows
_TICK = 0.1  # seconds between looks at the work
_LOG_INTERVAL = 10  # seconds between redraws, where stderr is not a terminal

Value = TypeVar("Value")


def with_progress(label: str, work: Callable[[], Value]) -> Value:
    """Do work that writes no file. It gets a thread, since Python hears no signal inside compiled code."""
    outcome: Future[Value] = Future()
    share_done = 0.0

    def hear(share: float) -> None:
        nonlocal share_done
        share_done = min(max(share, share_done), 1)

    def perform() -> None:
        try:
            with listening(hear):
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    terminal = sys.stderr.isatty()
    try:
        Thread(target=perform, daemon=True).start()
        if wait([outcome], DELAY).not_done:
            from tqdm import tqdm

            layout = "{l_bar}{bar}| {elapsed}"
            interval = _TICK if terminal else _LOG_INTERVAL
            with tqdm(
                desc=label,
                total=1,
                initial=share_done,
                bar_format=layout,
                leave=not terminal,
                mininterval=interval,
                miniters=0,
            ) as bar:
                while wait([outcome], _TICK).not_done:
                    bar.update(share_done - bar.n)
                bar.n = bar.n if outcome.exception() else 1
            sys.stderr.flush()  # or the bar's last line could end after the results begin
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # an orderly exit would unload libraries under the running thread
    return outcome.result()
