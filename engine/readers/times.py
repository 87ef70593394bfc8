"""Knows a date and time by its shape in any locale, and reads those that it can."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime

_MONTH = r"[^\W\d_][^\s\d,.:/\-]{1,13}\.?"
_GAP = r"(?:[-/.年月년월]| de | del |\. |[년월] |, | ?г\. ?)"
DATE = (
    rf"(?:\d{{1,4}}{_GAP}\d{{1,2}}{_GAP}\d{{1,4}}|\d{{1,2}}(?:{_GAP}| ){_MONTH}(?:{_GAP}| )\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}}(?:,? \d{{4}})?|\d{{4}}(?:{_GAP}| ){_MONTH}(?:{_GAP}"
    rf"| )\d{{1,2}}|\d{{1,2}}[/.]\d{{1,2}})"
)
CLOCK = r"\d{1,2}(?:[:.：時时h]| h |시 )\d\d(?:(?:[:.：]| min )\d\d(?:\.\d{1,6})?)?"
_WORDS = r"[^\d\[\]:<>\n]"  # an era, a weekday, a word for the time of day, a zone
# A date and a time of day in either order and any digits, as a pattern without groups. It ends lazily.
STAMP = (
    rf"{_WORDS}{{0,14}}?(?:{DATE}{_WORDS}{{1,24}}?{CLOCK}|{CLOCK}{_WORDS}{{1,24}}?{DATE})"
    rf"(?: ?[+-]\d\d:?\d\d)?{_WORDS}{{0,24}}?"
)

_PARTS = re.compile(rf"(?:({CLOCK})\D{{1,24}}?)??(?<!\d)({DATE})(?![\d:])(?:\D{{1,24}}?({CLOCK}))?")
_NUMBER = re.compile(r"\d+")
_FIELD = re.compile(r"\d+|(?!del? |г\.)[^\W\d_年月년월]{3,}")
_MONTHS = [
    re.compile(names, re.IGNORECASE)
    for names in "jan|ene|gen|янв f[eé][bv]|фев m[aä]r|mrt|мар a[pbv]r|апр m[ae][yig]|ма[йя] jun|juin|giu|июн"  # noqa: SIM905
    " jul|juil|lug|июл aug|ao[uû]|ago|авг se[pt]|сен o[ckut]t|окт nov|ноя d[eéi][czs]|дек".split()
]
_AFTERNOON = re.compile(
    r"(?<![^\W\d_])(?:p\.?\s?m|nachm|abends|mittags|afternoon|evening|noon|tarde|μ\.μ|ip\.|em\b|du\.|odp|CH\b"
    r"|ÖS|PTG|م|ب\.ظ|بعد|अपराह्न|शाम|दोपहर|вечера|дня)|下午|晚上|傍晚|中午|午後|오후",
    re.IGNORECASE,
)
_NIGHT = re.compile(r"night|nachts|noche|noite|रात|ночи")
_MORNING = re.compile(
    r"(?<![^\W\d_])(?:a\.?\s?m|vorm|morgens|morning|π\.μ|ap\.|fm\b|SA\b|ÖÖ|ص|ق\.ظ)|上午|凌晨|午前|오전",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)$")
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_TWEETED = re.compile(r"\w{3} (\w{3} \d\d) ([\d:]{8}) ([+-]\d{4}) (\d{4})")
_LATEST = 2**33
_BUDDHIST_ERA = 543


class Clock:
    """Gives Unix seconds, or 0 for what is not a date. A time without a zone counts as UTC.

    01/02/2024 is read in the order that the file's other dates prove, and is 0 until one does.
    """

    def __init__(self, samples: Iterable[str] = ()) -> None:
        self._day_first: bool | None = None
        self._day = "", 0.0  # the last date, and its midnight
        for sample in samples:
            if self._day_first is None:
                self.seconds(sample)

    def seconds(self, value: object) -> int:
        text = str(value).strip()[:80]
        try:
            if _EPOCH.fullmatch(text):
                seconds = float(text) / (1000 if float(text) > _LATEST else 1)
            else:
                seconds = self._moment(text)
        except ValueError, OverflowError:
            return 0
        return int(seconds) if 0 < seconds < _LATEST else 0

    def _moment(self, text: str) -> float:
        if tweeted := text[3:4] == " " and _TWEETED.fullmatch(text):
            return self._spelt(tweeted.expand(r"\1 \4 \2 \3"))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return self._spelt(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def _spelt(self, text: str) -> float:
        parts = _PARTS.search(text)
        if not parts:
            return 0
        if parts[2] != self._day[0]:
            self._day = parts[2], self._midnight(parts[2])
        hour, minute, second, *_ = *map(int, _NUMBER.findall(parts[1] or parts[3] or "")), 0, 0, 0
        if hour <= 12:
            words, night = text.replace(parts[2], " "), bool(_NIGHT.search(text))
            if _AFTERNOON.search(words) or (night and 6 <= hour < 12):
                hour = hour % 12 + 12
            elif night or _MORNING.search(words):
                hour %= 12
        seconds = self._day[1] + hour * 3600 + minute * 60 + second
        if offset := _OFFSET.search(text, parts.end()):
            seconds -= int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3]) * 60)
        return seconds if hour < 24 and minute < 60 else 0

    def _midnight(self, date: str) -> float:
        year, month, day = self._date(date)
        year += 2000 if year < 100 else -_BUDDHIST_ERA if year > 2400 else 0
        if year > time.gmtime().tm_year + 1:
            raise ValueError("the year is of another calendar")
        return datetime(year, month, day, tzinfo=UTC).timestamp()

    def _date(self, date: str) -> tuple[int, int, int]:
        first, second, third = _FIELD.findall(date)
        if not first.isdigit():
            first, second = second, first
        if not second.isdigit():
            month = [bool(names.match(second)) for names in _MONTHS].index(True) + 1
            return (int(first), month, int(third)) if len(first) == 4 else (int(third), month, int(first))
        one, two, three = int(first), int(second), int(third)
        if len(first) > 2:
            return one, two, three
        if (one > 12) != (two > 12):
            self._day_first = one > 12
        elif self._day_first is None and "." in date:
            self._day_first = True  # no locale puts the month first and writes dots
        if self._day_first is None and one != two:
            raise ValueError("the order of day and month is unknown")
        return (three, two, one) if self._day_first else (three, one, two)
