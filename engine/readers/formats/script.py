"""Reads plays, screenplays and transcripts: a message a speech, with its speaker."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.messages import Kind, Message
from engine.readers.chat import speaker_name
from engine.readers.chunks import LINE_BREAKS, LONGEST, clean_chunks, passages
from engine.readers.document import Batches, Reading
from engine.readers.gutenberg import without_boilerplate
from engine.readers.headings import starts_chapter
from engine.readers.layout import ends_sentence, find_layout, unwrap
from engine.readers.textfile import TextFile

DIRECTIONS = "directions and headings"

_SMALL = "a-zß-ÿа-я"
_WORD = rf"[^\W_{_SMALL}][\w'’-]*+\.?"
_NAME = rf"{_WORD}(?: (?:{_WORD}|(?:of|the|and|de|van|von|&|#\d)(?: the)?)){{0,4}}"
_CAPITALS = rf"[^\W\d_{_SMALL}][^\W{_SMALL}]*+(?:(?:[ '’&#-]{{1,3}}|\. )[^\W{_SMALL}]++){{0,4}}"
_ASIDE = r"(?: ?[(\[][^()\[\]]{0,80}[)\]]){0,2}"


class _Style(NamedTuple):
    label: re.Pattern[str]  # the name, and the speech's first words
    after_blank: bool  # whether a label comes only after a blank line
    resumes: bool  # whether a speech goes on after a blank line


_STYLES = [
    _Style(re.compile(rf"\s*[*_]*({pattern}"), after_blank, resumes)
    for pattern, after_blank, resumes in (
        (rf"{_NAME}){_ASIDE}[*_]*(?: ?:[*_]* +|：)(\S.*)", False, False),
        (rf"{_NAME}){_ASIDE}[*_]* ?[:：][*_]*\s*()$", True, True),
        (rf"{_CAPITALS}){_ASIDE}\.[*_]*(?: +(\S.*)|\s*$)", True, True),
        (rf"{_CAPITALS}){_ASIDE}\s*()$", True, False),
        (rf"(?<=_){_NAME})\.?_\.? +(\S.*)", False, True),
    )
]
_HEADING = re.compile(
    r"\s*(?:\d+\.? +)?(?:(?:INT|EXT|I/E)[. /]|(?:ACT|SCENE|Act|Scene)(?: [IVX\d]+\b"
    r"|[.:]| [A-Z]+\.?$)|FADE |THE END"
    r"|(?:\w+ ){1,2}TO:$|\(?(?:CONTINUED|MORE)\)?:?$|DRAMATIS|PROLOGUE$|EPILOGUE$)"
)
_MOVE = re.compile(r"\s*(?:(?:Re-e|E)nter [^!?]*|Exit(?: [A-Z].{0,40})?\.?|Exeunt\b.*|\d+\.?)$")
_BRACKETS = re.compile(r"\[[^\[\]]*(?:\]|$)|^[^\[]*\]|_?\(_[^()]*\)_?")
_PARENTHESES = re.compile(r"\([^()]{0,300}\)|（[^（）]{0,300}）")
_EXIT = re.compile(r"\s{2,}(?:Exit|Exeunt)\b.*")
_SMALL_WORD = re.compile(r"(?<= )[a-z][a-z']*")
_FIRST_WORD = re.compile(r"[A-Z][a-z']*\b")
_NO_PERSON = re.compile(
    r"(?i:title|author|date|subject|from|to|note|error|info|warning|debug|source|step \d+)"
)
_MOST_WORDS = 100_000


def matches(file: TextFile) -> bool:
    style, share = _best_style(file.head)
    screenplay = len(re.findall(r"^\W*\d* *(?:INT|EXT)\.", file.head, re.MULTILINE)) > 1
    return share >= (0.15 if screenplay else 0.35 if style.resumes else 0.5)


def read(file: TextFile, reading: Reading) -> Batches:
    style, head = _best_style(file.head)[0], file.head
    wrapped, small = find_layout(head).width > 0, set(_SMALL_WORD.findall(head))
    # In older plays, parentheses hold spoken words, and brackets the directions.
    asides_spoken = style.resumes and not re.search(r"[.:] \([^()]*\) [A-Z]", head)
    batches = (
        chunk.removesuffix("\n").split("\n") for chunk in clean_chunks(file.blocks, LINE_BREAKS, reading)
    )
    found = (line for batch in without_boilerplate(batches, reading) for line in batch)
    for name, lines in _speeches(found, style, wrapped):
        text = _BRACKETS.sub("", _joined(lines, small)).replace("_", "") if name else ""
        text = " ".join((text if asides_spoken else _PARENTHESES.sub("", text)).split()).lstrip(".,: ")
        if not any(map(str.isalnum, text)):
            reading.skipped[DIRECTIONS] += 1
            continue
        speaker = speaker_name(_as_written(name), reading)
        yield [Message(part, Kind.PROSE, speaker=speaker) for part in passages(text)]


def _best_style(head: str) -> tuple[_Style, float]:
    """The way of labelling that gives most of the text to speakers who take turns, and that share."""
    lines = head.partition("*** START")[2 * ("*** START" in head)].split("\n")[:1500]
    best = _STYLES[0], 0.0
    for style in _STYLES:
        if sum(map(bool, map(style.label.match, lines))) < max(3, len(lines) / 100):
            continue
        speeches = [
            each for each in _speeches(lines, style._replace(resumes=False), True) if each[0] and each[1]
        ]
        turns = Counter(name for name, _ in speeches if not _NO_PERSON.fullmatch(name))
        recurring = sum(count for count in turns.values() if count > 1)
        if len(turns) > 1 and recurring * 2 >= len(speeches) and max(turns.values()) < 0.9 * len(speeches):
            spoken = sum(len(name) + sum(map(len, map(str.strip, own))) for name, own in speeches)
            best = max(best, (style, spoken / sum(map(len, map(str.strip, lines)))), key=lambda each: each[1])
    return best


def _speeches(lines: Iterable[str], style: _Style, wrapped: bool) -> Iterator[tuple[str, list[str]]]:
    """Each speaker with their lines. What nobody says has no name."""
    name, own, size, blank, indent = "", list[str](), 0, True, 0
    for line in lines:
        if not line.strip():
            blank = True
            continue
        margin = len(line) - len(line.lstrip())
        heading = bool(_HEADING.match(line)) or starts_chapter(line.strip())
        may_start = blank or not (style.after_blank and name) or margin > indent + 4
        label = style.label.match(line) if may_start and not heading else None
        if (
            label
            or heading
            or size > LONGEST
            or not _goes_on(line, own, style, blank, wrapped, margin - indent)
        ):
            if name or own:
                yield name, own
            name, own, size = label[1] if label else name * (size > LONGEST), [], 0
        if text := label[2] if label else "" if name and _MOVE.match(line) else line:
            own.append(_EXIT.sub("", text).strip())
            size += len(text)
        blank, indent = False, indent if line.lstrip().startswith("(") else margin
    if name or own:
        yield name, own


def _goes_on(line: str, own: list[str], style: _Style, blank: bool, wrapped: bool, shift: int) -> bool:
    """Whether a line without a label belongs to the speech before it."""
    if not own:
        return not blank or style.resumes or shift < 0
    if blank:
        return style.resumes
    if style.after_blank:
        return style.resumes or shift > -5  # a screenplay's action starts further left
    return wrapped or line[0].isspace() or line[0].islower() or not ends_sentence(own[-1])


def _joined(lines: list[str], small: set[str]) -> str:
    """Verse starts each line with a capital, which a word that is written small elsewhere loses here."""
    if len(small) < _MOST_WORDS:
        small.update(_SMALL_WORD.findall(" ".join(lines)))
    for place, line in enumerate(lines[1:], 1):
        word = _FIRST_WORD.match(line)
        if (
            word
            and word[0].lower() in small
            and word[0] not in ("I", "O")
            and not ends_sentence(lines[place - 1])
        ):
            lines[place] = line[0].lower() + line[1:]
    return unwrap("\n".join(lines))


def _as_written(label: str) -> str:
    """A name in capitals as a reader would write it: King Richard III."""
    if not label.isupper():
        return label
    words = (word if re.fullmatch("[IVX]+", word) else word.title() for word in label.split())
    return re.sub(r"(?<= )(?:Of|The|And)(?= )|(?<=['’])S\b", lambda found: found[0].lower(), " ".join(words))
