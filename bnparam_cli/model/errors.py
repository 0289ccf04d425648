"""The error that users see, and help with misspelt names."""

from collections.abc import Iterable
from os import PathLike
from pathlib import PurePath

NAMES_SHOWN = 12
LONGEST_NAME = 100


class InputError(ValueError):
    """Bad input. The message gives the cause and the remedy; commands print it and exit with status 2."""

    def __init__(
        self,
        message: str,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
        column: int | str | None = None,
    ) -> None:
        super().__init__(message, file, line, column)
        self.message, self.file, self.line, self.column = message, file, line, column

    def __str__(self) -> str:
        parts = [self.file, self.line and f"line {self.line}", self.column and f"column {self.column}"]
        place = ", ".join(str(part) for part in parts if part)
        return f"{place}: {self.message}" if place else self.message


def describe(error: BaseException) -> str:
    """One line, with the file's name but not its folder."""
    import traceback  # here, since every command imports this module at its start

    text = " ".join(str(error).split())[:500]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".py")]
    known = frames and not isinstance(error, SyntaxError)  # which gives its own place
    place = f" ({PurePath(frames[-1].filename).name}, line {frames[-1].lineno})" if known else ""
    return f"{type(error).__name__}: {text}{place}"


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` most resembles, letter case aside."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in valid}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return by_folded[matches[0]] if matches else None


def listing(names: Iterable[str]) -> str:
    """Names joined by commas, cut short where there are many."""
    names = list(names)
    hidden = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """A message such as: unknown state 'yse'. Did you mean 'yes'? Valid: yes, no."""
    valid, name = list(valid), name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "..."
    guess = nearest(name, valid)
    hint = f" Did you mean {guess!r}?" if guess else ""
    return f"unknown {kind} {name!r}.{hint} Valid: {listing(valid) or 'none'}."
