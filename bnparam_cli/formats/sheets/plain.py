"""The fast path of delimited text: blocks whose every line is one whole row."""

import csv
import re
import sys

import numpy as np
from numpy.typing import NDArray

from bnparam_cli.formats.sheets.sheet import Chunk
from bnparam_cli.model.arrays import Ints
from bnparam_cli.model.compiled import Kernel, compiled

SHORTEST = 2**18  # characters; for fewer, importing Numba takes longer than it saves

_QUOTED = re.compile(r'"[^"]*"')
_LINE_FEED = 10
# A cell's key is its bytes as digits, times an odd number that spreads keys over the hash table.
_BASE, _SCATTER = np.uint64(257), np.uint64(0x9E3779B97F4A7C15)
_KEY_BYTES = 7  # two cells that have one key and one length can differ only before this many last bytes


def is_worthwhile(block: str) -> bool:
    return len(block) >= SHORTEST or "numba" in sys.modules or not Kernel.may_interpret


def split_plain(block: str, separator: str, width: int, first_line: int) -> Chunk | None:
    """What the csv module would read, or None if a row is ragged or a quote does more than wrap a cell."""
    data = (block if block.endswith("\n") else f"{block}\n").encode()
    signs = np.frombuffer(data, np.uint8)
    n_rows = np.count_nonzero(signs == _LINE_FEED)
    if n_rows * width > len(data):
        return None
    codes, distinct = np.empty((width, n_rows), np.int64), np.empty((width * n_rows, 3), np.int64)
    slots = np.zeros(2 << codes.size.bit_length(), np.int32)
    found = _number_cells(signs, ord(separator), codes, distinct, slots)
    texts = [data[start:end].decode().lstrip(" ") for start, end in distinct[:found, :2].tolist()]
    if not texts or max(map(len, texts)) > csv.field_size_limit():
        return None
    if '"' in block:
        if any(text.startswith('"') and not _QUOTED.fullmatch(text) for text in texts):
            return None
        texts = [text[1:-1] if text.startswith('"') else text for text in texts]
    return Chunk(texts, codes, np.arange(first_line, first_line + n_rows, dtype=np.int64)).merged()


@compiled
def _number_cells(
    signs: NDArray[np.uint8], separator: int, codes: Ints, distinct: Ints, slots: NDArray[np.int32]
) -> int:
    """Fill `codes`, (columns, rows), and return how many distinct cells there are: 0 if a row is ragged.

    `distinct` gets the start, end and key of each. `slots` is a hash table of their codes, counted from 1.
    Unsigned numbers may overflow, and as positions they spare Numba a test for negative ones.
    """
    width, n_rows = codes.shape
    found = end = 0
    for row in range(n_rows):
        for column in range(width):
            start, digits, sign = end, np.uint64(0), signs[np.uint64(end)]
            while sign != separator and sign != _LINE_FEED:
                digits, end = digits * _BASE + sign, end + 1
                sign = signs[np.uint64(end)]
            if (sign == _LINE_FEED) != (column == width - 1):
                return 0
            key = np.int64(digits * _SCATTER)
            slot = key >> 32
            while True:
                slot &= len(slots) - 1
                code = slots[slot] - 1
                if code < 0:
                    distinct[found, 0], distinct[found, 1], distinct[found, 2] = start, end, key
                    code, found, slots[slot] = found, found + 1, found + 1
                    break
                known, at = distinct[code, 0], start
                if distinct[code, 2] == key and distinct[code, 1] - known == end - start:
                    while at < end - _KEY_BYTES and signs[np.uint64(at)] == signs[np.uint64(known)]:
                        at, known = at + 1, known + 1
                    if at >= end - _KEY_BYTES:
                        break
                slot += 1
            codes[column, row] = code
            end += 1
    return found
