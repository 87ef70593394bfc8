"""Steps through JSON of any size, holding only a block or two of it.

ijson takes as long to parse a large export as this takes to parse and clean it, and it refuses the
comments and trailing commas of files edited by hand.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from engine.readers.document import FileError

# Files edited by hand or pasted from a page have comments, code fences and trailing commas, and
# none of these makes them ambiguous.
_BLANK = re.compile(r"(?:[\s\ufeff\x1a]++|//[^\n]*+\n|```\w*+)*+")
_OPENING = re.compile(r'\{\s*"[^"]{0,40}"|.', re.DOTALL)
_LARGEST_VALUE = 1 << 22
_FIRST_RUN = 1 << 12
_LONGEST_RUN = 1 << 18
_LOOKAHEAD = 1 << 10
_DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._text = ""
        self._at = 0
        self._dropped = 0  # characters before `_text`

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while True:
            self._fill(_LOOKAHEAD)
            blank = _BLANK.match(self._text, self._at)
            if not blank or blank.end() == self._at:
                return self._text[self._at : self._at + 1]
            self._at = blank.end()

    def value(self) -> Any:
        """The next value, whole."""
        self.peek()
        while True:
            held = len(self._text) - self._at
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                # An error near the end of what is held may only mean that more is to come.
                rest = self._text[error.pos : error.pos + 13]
                unfinished = len(rest) < 13 and "}" not in rest and "]" not in rest
                if not (unfinished or error.msg.startswith("Unterminated")):
                    raise self._invalid(error.pos) from None
            except RecursionError, ValueError:
                raise self._invalid(self._at) from None
            if held > _LARGEST_VALUE:
                raise FileError("has a JSON record of over 4 MB. Save long texts as plain text.")
            self._fill(min(2 * held, _LARGEST_VALUE) + 1)
            if len(self._text) - self._at == held:
                raise self._invalid(len(self._text))

    def roots(self) -> Iterator[None]:
        """Stops at each value at the top level. The caller consumes it."""
        while self.peek():
            yield
            if self.peek() == ",":
                self._at += 1

    def members(self) -> Iterator[str]:
        """Yields the keys of the object that comes next. The caller consumes each one's value."""
        for _ in self.items("}"):
            if self.peek() != '"':
                raise self._invalid(self._at)
            key = self.value()
            self._expect(":")
            yield key

    def items(self, closer: str = "]") -> Iterator[None]:
        """Stops at each element of the array that comes next. The caller consumes it."""
        self._expect("[" if closer == "]" else "{")
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._expect(",")
        self._at += 1

    def runs(self, decoder_for: Callable[[Any], Callable[[str], list[Any]]]) -> Iterator[list[Any]]:
        """The elements of the array that comes next, many at a time.

        Elements tend to start alike, so the last place where the text repeats the start of this
        one probably begins another. All before it goes to a fast decoder, which `decoder_for`
        chooses from the first element. A wrong guess is not valid JSON, and that stretch is then
        read one element at a time.
        """
        decode = None
        size, slow_until = _FIRST_RUN, 0
        for _ in self.items():
            run = None
            if decode and self._dropped + self._at >= slow_until:
                run = self._run(decode, size)
                if run is None:
                    slow_until = self._dropped + self._at + size
                size = min(2 * size, _LONGEST_RUN)
            if run is None:
                run = [self.value()]
                decode = decode or decoder_for(run[0])
            yield run

    def _run(self, decode: Callable[[str], list[Any]], size: int) -> list[Any] | None:
        lead = self._text[max(0, self._at - 64) : self._at]
        self._fill(size)
        opening = _OPENING.match(self._text, self._at)
        if not opening or "," not in lead:
            return None
        separator = lead[lead.rindex(",") :] + opening[0]
        end = self._at + size
        for _ in range(4):
            end = self._text.rfind(separator, self._at, end)
            if end < 0:
                break
            try:
                run = decode(f"[{self._text[self._at : end]}]")
            except msgspec.ValidationError, RecursionError:
                break
            except msgspec.DecodeError:
                continue
            self._at = end
            return run
        return None

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(self._at)
        self._at += 1

    def _fill(self, size: int) -> None:
        while len(self._text) - self._at < size and (block := next(self._blocks, None)) is not None:
            self._dropped += self._at
            self._text, self._at = self._text[self._at :] + block, 0

    def _invalid(self, at: int) -> FileError:
        if at >= len(self._text):
            return FileError("is truncated: its JSON stops in the middle. Export or download it again.")
        near = " ".join(self._text[max(0, at - 20) : at + 20].split())
        return FileError(
            f"is not valid JSON at character {self._dropped + at + 1:,}, near {near!r}. "
            "Repair it, or export it again."
        )
