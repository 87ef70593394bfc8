"""Reads the paragraphs of HTML, on its own or as the chapters of an EPUB."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from engine.readers.chunks import without_long_runs
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.formats.markdown import unescape
from engine.readers.formats.prose import HEADINGS, book_messages
from engine.readers.layout import unwrap
from engine.readers.textfile import TextFile
from engine.text.chat import drop_controls

_PAGE = re.compile(r"(?i:<(?:!doctype html|html|head|body)\b)|^<(?:p|div|h1)[ >]")
_CHAT_PAGE = re.compile(r'chatlog__|<div class="page_wrap">|class="[^"]*(?:uiBoxWhite|_a6-g)')
_BLOCKS = {"p", "div", "li", "dd", "dt", "blockquote", "section", "article", "body", "td", "th", "tr"}
_BLOCKS |= {"hr", "pre", "ol", "ul", "table"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_UNREAD = {*_HEADINGS, "head", "title", "script", "style", "svg", "math", "nav", "footer", "aside"}
_UNREAD |= {"figcaption", "sup", "rt", "rp", "button", "select", "noscript"}
_UNREAD_ROLE = re.compile(
    r"(?<![^ :-])(?:toc|pagenum|pagebreak|noteref|fnanchor|footnote|caption|copyright-page|titlepage"
    r"|colophon|imprint|pg-boilerplate)(?![^ ])"
)
_CAN_BE_UNREAD = {"a", "span", "div", "section", "body", "table", "ul", "ol", "p"}
_LONGEST_PARAGRAPH = 1 << 20
_LONGEST_TAG = 1 << 25  # saved pages hold whole pictures in their tags


def matches(file: TextFile) -> bool:
    """Raises NotTextError for markup that would be misread, whether as a page or as plain text."""
    page = file.start.startswith("<") and bool(_PAGE.search(file.start, 0, 2000))
    if page and _CHAT_PAGE.search(file.head):
        raise NotTextError("is a chat saved as a web page. Export it as JSON.", "a chat saved as HTML")
    if not page and file.start.startswith("<?xml"):
        raise NotTextError("is XML of an unknown kind. Save its text as plain text or CSV.", "XML")
    return page


def read(file: TextFile, reading: Reading) -> Batches:
    return book_messages(html_paragraphs(file.blocks, reading), reading)


def html_paragraphs(blocks: Iterator[str], reading: Reading) -> Iterator[list[str]]:
    page, position, held = _Page(reading), (0, 0), 0
    for block in blocks:
        # Hidden from the parser, a reference costs one conversion a paragraph, and cannot fail.
        page.feed(drop_controls(block).replace("&", "\0"))
        # The parser keeps an unclosed tag, comment or script in memory.
        held, position = held + len(block) if page.getpos() == position else 0, page.getpos()
        if held > _LONGEST_TAG:
            raise FileError("has a tag, comment or script of over 32 MB. Save its text as plain text.")
        yield page.take()
    page.close()
    page.end_paragraph()
    yield page.take()


class _Page(HTMLParser):
    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self._reading = reading
        self._paragraphs: list[str] = []
        self._parts: list[str] = []
        self._size = self._depth = 0
        self._unread = ""  # the tag whose content is being passed over
        self._in_link = self._outside_link = False

    def take(self) -> list[str]:
        taken, self._paragraphs = self._paragraphs, []
        return taken

    def handle_data(self, data: str) -> None:
        if not self._unread and (self._parts or not data.isspace()):
            self._parts.append(data)
            self._outside_link = self._outside_link or not (self._in_link or data.isspace())
            self._size += len(data)
            if self._size > _LONGEST_PARAGRAPH:
                self.end_paragraph()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unread:
            # Paragraphs and the head need no end tag.
            if self._unread == tag == "p" or (self._unread, tag) == ("head", "body"):
                self._unread = ""
            self._depth += tag == self._unread
        if self._unread:
            return
        if tag in _BLOCKS or tag in _HEADINGS:
            self.end_paragraph()
        if tag in _UNREAD or (attrs and tag in _CAN_BE_UNREAD and _has_unread_role(attrs)):
            self._unread, self._depth = tag, 1
            if tag in _HEADINGS:
                self._reading.skipped[HEADINGS] += 1
        elif tag == "br":
            self.handle_data("\n")
        elif tag == "a":
            self._in_link = "href" in dict(attrs)

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            self._depth -= tag == self._unread
            self._unread = self._unread if self._depth else ""
        elif tag in _BLOCKS:
            self.end_paragraph()
        elif tag == "a":
            self._in_link = False

    def end_paragraph(self) -> None:
        if self._outside_link:
            text = unwrap(unescape("".join(self._parts).replace("\0", "&")))
            self._paragraphs.append(without_long_runs(text, self._reading).strip())
        elif self._parts:  # nothing but a link: a menu or contents entry
            self._reading.skipped[HEADINGS] += 1
        self._parts, self._size, self._outside_link = [], 0, False


def _has_unread_role(attributes: list[tuple[str, str | None]]) -> bool:
    roles = (value for name, value in attributes if value and name.endswith(("class", "type", "role")))
    return any(map(_UNREAD_ROLE.search, roles))
