"""Reads books and articles, one message a paragraph."""

import re
from collections.abc import Iterator

from engine.messages import Kind, Message
from engine.readers.chunks import LONGEST, PARAGRAPH_BREAKS, clean_chunks, has_sentences
from engine.readers.document import Batches, Reading
from engine.readers.formats import lines
from engine.readers.gutenberg import START, without_boilerplate
from engine.readers.headings import is_heading
from engine.readers.layout import find_layout, is_prose, paragraphs, single_spaced
from engine.readers.textfile import TextFile

HEADINGS = "headings, contents and notes"

_NOTE = re.compile(
    r"\[(?:(?:Illustration|Footnote|Sidenote|Picture|Image|Transcriber|Project Gutenberg|Pg |Page )"
    r"(?:[^\[\]]|\[[^\[\]]*\])*(?:\]|$)|\*?\d{0,4}\]|[A-Z]\])"
)
_FOOTNOTE = re.compile(r"\[\*?\d*\] ")
_STARS = re.compile(r"\*+(?: ?\(\d\))?")
# An underscore between two letters or digits is part of a name, not a mark of italics.
_ITALICS = re.compile(r"_(?:(?<![^\W_]_)|(?![^\W_]))")
_LONGEST_TITLE_LIST = 1000


def matches(file: TextFile) -> bool:
    if lines.is_endless(file.head):
        return has_sentences(file.start)
    return bool(START.search(file.head)) or is_prose(file.head, find_layout(file.head))


def read(file: TextFile, reading: Reading) -> Batches:
    if lines.is_endless(file.head) and not has_sentences(file.head):
        return lines.read(file, reading)
    layout = find_layout(file.head)
    batches = (paragraphs(chunk, layout) for chunk in clean_chunks(file.blocks, PARAGRAPH_BREAKS, reading))
    return book_messages(batches, reading)


def book_messages(batches: Iterator[list[str]], reading: Reading) -> Batches:
    """The paragraphs that belong to the story, without the editor's marks."""
    titles: list[str] | None = []  # all that the text has had so far, if only headings
    for batch in without_boilerplate(batches, reading):
        messages = []
        for paragraph in batch:
            if "[" in paragraph or "_" in paragraph or "*" in paragraph:
                paragraph = _without_marks(paragraph)
                if not paragraph:
                    reading.skipped[HEADINGS] += 1
            if not paragraph:
                continue
            if len(paragraph) > LONGEST:
                messages += lines.cut_up(paragraph)
            elif is_heading(paragraph):
                reading.skipped[HEADINGS] += 1
                if titles is not None and len(titles) < _LONGEST_TITLE_LIST:
                    titles.append(paragraph)
            else:
                messages.append(Message(paragraph, Kind.PROSE))
        if messages:
            titles = None
            yield messages
    # Where nothing else was written, what looked like headings is the text.
    if titles and len(titles) < _LONGEST_TITLE_LIST:
        kept = [Message(title, Kind.PROSE) for title in titles if any(map(str.isalpha, title))]
        reading.skipped.subtract({HEADINGS: len(kept)})
        if not reading.skipped[HEADINGS]:
            del reading.skipped[HEADINGS]
        yield kept


def _without_marks(paragraph: str) -> str:
    if "[" in paragraph:
        paragraph = "" if _FOOTNOTE.match(paragraph) else _NOTE.sub("", paragraph)
    if "*" in paragraph:
        paragraph = _STARS.sub(_star, paragraph)
    if "_" in paragraph:
        paragraph = _ITALICS.sub("", paragraph)
    return single_spaced(paragraph).strip()


def _star(stars: re.Match[str]) -> str:
    """Stars mark footnotes and emphasis, except inside a word or a sum, as in "f**k" and "2*3"."""
    text, (start, end) = stars.string, stars.span()
    around = text[max(0, start - 1) : start] + text[end : end + 1]
    return stars[0] if len(around) == 2 and around.isalnum() else ""
