"""Reads the paragraphs of HTML, on its own or as the chapters of an EPUB."""

import re
from collections.abc import Iterator

from engine.readers.chunks import LINE_BREAKS, chunks, without_long_runs
from engine.readers.document import Batches, NotTextError, Reading
from engine.readers.formats.markdown import unescape
from engine.readers.formats.prose import HEADINGS, book_messages
from engine.readers.layout import unwrap
from engine.readers.textfile import TextFile
from engine.text.chat import drop_controls

_PAGE = re.compile(r"(?i:<(?:!doctype html|html|head|body)\b)|^<(?:p|div|h1)[ >]")
_CHAT_PAGE = re.compile(r'chatlog__|<div class="page_wrap">')
# html.parser keeps an unclosed tag's whole tail and rescans it with each block; this does not.
_TOKEN = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)([^<>]*)>|<!--|-->|<[!?][^<>]*>")
_BLOCKS = re.compile(r"p|div|li|d[dt]|blockquote|section|article|body|t[dhr]|hr|pre|[ou]l|table")
_HEADING = re.compile(r"h[1-6]")
_UNREAD = re.compile(
    r"h[1-6]|head|title|script|style|svg|math|nav|footer|aside|figcaption|sup|r[tp]|button|select|noscript"
)
_UNREAD_ROLE = re.compile(
    r"""(?:class|type|role)=["'](?:[^"'=]*[ :-])?"""
    r"(?:toc|pagenum|pagebreak|noteref|fnanchor|footnote|caption|copyright-page|titlepage|colophon|imprint"
    r"""|pg-boilerplate)["' ]"""
)
_CAN_BE_UNREAD = frozenset(("a", "span", "div", "section", "body", "table", "ul", "ol", "p"))
_LONGEST_PARAGRAPH = 1 << 20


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
    page = _Page(reading)
    for chunk in chunks(map(drop_controls, blocks), (">", *LINE_BREAKS)):
        position = 0
        for token in _TOKEN.finditer(chunk):
            page.text(chunk[position : token.start()])
            page.token(token)
            position = token.end()
        page.text(chunk[position:])
        yield page.take()
    page.end_paragraph()
    yield page.take()


class _Page:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._paragraphs: list[str] = []
        self._parts: list[str] = []
        self._size = 0
        self._unread = ""  # the tag whose content is being passed over
        self._depth = 0
        self._in_comment = self._in_link = self._outside_link = False

    def take(self) -> list[str]:
        taken, self._paragraphs = self._paragraphs, []
        return taken

    def text(self, text: str) -> None:
        if text and not (self._unread or self._in_comment):
            self._parts.append(text)
            self._outside_link = self._outside_link or not (self._in_link or text.isspace())
            self._size += len(text)
            if self._size > _LONGEST_PARAGRAPH:
                self.end_paragraph()

    def token(self, token: re.Match[str]) -> None:
        if self._in_comment:
            self._in_comment = not token[0].endswith("-->")
        elif token[2]:
            self._tag(token[2].lower(), bool(token[1]), token[3])
        elif token[0] == "<!--":
            self._in_comment = self._unread not in ("script", "style")

    def end_paragraph(self) -> None:
        if self._outside_link:
            text = unwrap(unescape("".join(self._parts)))
            self._paragraphs.append(without_long_runs(text, self._reading).strip())
        elif "".join(self._parts).strip():  # nothing but a link: a menu or contents entry
            self._reading.skipped[HEADINGS] += 1
        self._parts, self._size, self._outside_link = [], 0, False

    def _tag(self, name: str, closing: bool, attributes: str) -> None:
        empty = attributes.endswith("/")
        if self._unread:
            if name == self._unread and not empty:
                # Paragraphs need no end tag, and neither they nor scripts nest.
                self._depth += -1 if closing or name == "p" else name != "script"
            if not self._depth or (name == "body" and self._unread == "head"):
                self._unread = ""
            return
        if _BLOCKS.fullmatch(name):
            self.end_paragraph()
        elif _HEADING.fullmatch(name):
            self.end_paragraph()
            self._reading.skipped[HEADINGS] += 1
        elif name == "br":
            self.text("\n")
        if closing or empty:
            self._in_link = self._in_link and name != "a"
        elif _UNREAD.fullmatch(name) or (name in _CAN_BE_UNREAD and _UNREAD_ROLE.search(attributes)):
            self._unread, self._depth = name, 1
        elif name == "a":
            self._in_link = "href" in attributes
