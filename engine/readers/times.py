"""Reads the dates of exports, however their locale or a spreadsheet spells them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = (
    r"(?:\d{1,4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,4}[.日]?(?: ?г\.)?"
    r"|\d{1,2}[- ][A-Za-z]{3,9}\.?[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})"
)
_HALF = r"(?:[AaPp]\.?\s?[Mm]\.?|上午|下午|晚上|凌晨|中午|午前|午後|오전|오후|ص|م|vorm\.|nachm\.)"
# A date and a time of day, as a pattern without groups.
STAMP = rf"{_DATE}[,،]? (?:(?:à|um|at|às) )?(?:{_HALF} ?)?\d{{1,2}}[:.]\d\d(?:[:.]\d\d)?(?:\s?{_HALF})?"

_PARTS = re.compile(rf"({_DATE})(?:\D{{1,12}}(\d{{1,2}})[:.](\d\d)(?:[:.](\d\d))?)?")
_FIELD = re.compile(r"\d+|[A-Za-z]+")
_AFTERNOON = re.compile(r"(?<![a-z])p\.?\s?m|下午|晚上|午後|오후|م|nachm", re.IGNORECASE)
_MORNING = re.compile(r"(?<![a-z])a\.?\s?m|上午|凌晨|午前|오전|ص|vorm", re.IGNORECASE)
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)$")
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_LATEST = 2**33


class Clock:
    """Gives Unix seconds, or 0 for what is not a date. A time without a zone counts as UTC.

    01/02/2024 is read in the order that the file's other dates prove, and is 0 until one does.
    """

    def __init__(self, samples: Iterable[str] = ()) -> None:
        self._day_first: bool | None = None
        for sample in samples:
            if self._day_first is None:
                self.seconds(sample)

    def seconds(self, value: object) -> int:
        text = str(value).strip()[:60]
        try:
            if _EPOCH.fullmatch(text):
                seconds = float(text) / (1000 if float(text) > _LATEST else 1)
            else:
                seconds = self._moment(text)
        except ValueError, OverflowError:
            return 0
        return int(seconds) if 0 < seconds < _LATEST else 0

    def _moment(self, text: str) -> float:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return self._spelt(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def _spelt(self, text: str) -> float:
        parts = _PARTS.search(text)
        if not parts:
            return 0
        year, month, day = self._date(parts[1])
        hour, minute, second = (int(part or 0) for part in parts.groups()[1:])
        if hour < 12 and _AFTERNOON.search(text):
            hour += 12
        elif hour == 12 and _MORNING.search(text):
            hour = 0
        seconds = datetime(year + 2000 * (year < 100), month, day, hour, minute, second, 0, UTC).timestamp()
        if offset := _OFFSET.search(text, parts.end()):
            seconds -= int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3]) * 60)
        return seconds

    def _date(self, date: str) -> tuple[int, int, int]:
        first, second, third = _FIELD.findall(date)
        if first.isalpha():
            first, second = second, first
        if second.isalpha():
            return int(third), _MONTHS.index(second[:3].lower()) + 1, int(first)
        one, two, three = int(first), int(second), int(third)
        if len(first) == 4:
            return one, two, three
        if (one > 12) != (two > 12):
            self._day_first = one > 12
        elif self._day_first is None and "." in date:
            self._day_first = True  # no locale puts the month first and writes dots
        if self._day_first is None and one != two:
            raise ValueError("the order of day and month is unknown")
        return (three, two, one) if self._day_first else (three, one, two)
