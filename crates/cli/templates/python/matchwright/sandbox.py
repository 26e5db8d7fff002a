"""What both worlds need inside the sandbox: columns as lists, `print`, and errors."""

import builtins
import io
import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Generic, NoReturn, TypeVar

from componentize_py_types import Err
from wit_world.imports import diagnostics, types

from . import parameters

Module = TypeVar("Module")
T = TypeVar("T")


def split(items: Sequence[T], offsets: list[int]) -> list[list[T]]:
    return [list(items[start:end]) for start, end in pairwise(offsets)]


def strings(column: types.Strings) -> list[str]:
    return [column.utf8[start:end].decode() for start, end in pairwise(column.offsets)]


def numbers(column: types.NumberColumn) -> list[float | None]:
    cells = zip(column.values, column.present, strict=True)
    return [value if present else None for value, present in cells]


def texts(column: types.TextColumn) -> list[str | None]:
    words, cells = strings(column.dictionary), zip(column.codes, column.present, strict=True)
    return [words[code] if present else None for code, present in cells]


def waits(now: int, create_times: list[int]) -> list[float]:
    return [max(now - created, 0) / 1e6 for created in create_times]


def rows(given: Iterable[int]) -> list[int]:
    """Checked here, where a mistake is an exception with a message and not a crash."""
    checked = list(given)
    for row in checked:
        if not isinstance(row, int) or not 0 <= row < 2**32:
            raise TypeError(f"{row!r} is not a row number")
    return checked


class _Log(io.StringIO):
    """Sends whole lines to the run's log."""

    unfinished = ""

    def write(self, text: str, /) -> int:
        *lines, self.unfinished = (self.unfinished + text).split("\n")
        for line in lines:
            diagnostics.log(line)
        return len(text)


class Exports(Generic[Module]):
    """The exports that both worlds have. componentize-py makes the instance."""

    module: type[Module]

    def parameter_schema(self) -> str:
        return _guarded(lambda: json.dumps(parameters.schema(self.module)), diagnostics.abort)

    def check_parameters(self, text: str) -> None:
        self.call(text, 0, lambda _: None)

    def call(self, text: str, seed: int, work: Callable[[Module], T]) -> T:
        random.seed(seed)
        return _guarded(lambda: work(parameters.read(self.module, text)), lambda _: None)


def _absent(*_: Any, **__: Any) -> NoReturn:
    raise OSError("a run has no clock, files or entropy; use its input, and the module random")


def _guarded(work: Callable[[], T], on_failure: Callable[[str], Any]) -> T:
    log = sys.stdout = sys.stderr = _Log()
    # Reaching for a file, a clock or entropy would crash the run without naming the line.
    sys.path.clear()
    builtins.open = os.urandom = time.sleep = _absent
    time.time = time.time_ns = time.monotonic = time.perf_counter = _absent
    try:
        return work()
    except BaseException as error:
        message = str(error) if isinstance(error, parameters.ParameterError) else _describe(error)
        on_failure(message)
        raise Err(message) from None
    finally:
        if log.unfinished:
            log.write("\n")


def _describe(error: BaseException) -> str:
    """Without the module `traceback`, which reads source files."""
    places, step = [], error.__traceback__
    while step:
        if step.tb_frame.f_globals.get("__package__") != __package__:
            file = step.tb_frame.f_code.co_filename.rpartition("/")[2]
            places.append(f", at {file}:{step.tb_lineno}")
        step = step.tb_next
    advice = "; import at the top of the file" if isinstance(error, ImportError) else ""
    return f"{type(error).__name__}: {error}{''.join(reversed(places[-4:]))}{advice}"
