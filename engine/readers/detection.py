"""Finds a text's format from its content, and starts the reader for it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from engine.readers import gutenberg
from engine.readers.cutting import has_sentences, peek
from engine.readers.document import Batches, NotTextError, Reading
from engine.readers.layout import find_layout, is_prose
from engine.readers.lines import is_endless, read_lines
from engine.readers.markdown import looks_like_markdown, read_markdown
from engine.readers.prose import read_prose
from engine.readers.signatures import binary_file
from engine.readers.tables import looks_like_table, read_table
from engine.readers.transcripts import is_discord_txt, is_whatsapp, read_discord_txt, read_whatsapp
from engine.readers.webpages import read_html
from engine.text.chat import drop_controls

_JSON = re.compile(
    r"(?://[^\n]*\n\s*|```json\w*\s*)*+"
    r'(?:(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\}|$)|\[\s*(?:"(?:[^"\\\n]|\\.)*"\s*[,\]]|\]$))'
)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HTML = re.compile(r"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_HTML_FRAGMENT = re.compile(r"<(?:p|div|h1)[ >]")
_CHAT_PAGE = re.compile(r'chatlog__|<div class="page_wrap">')
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f]")


def read_text(blocks: Iterator[str], name: str, format: str, reading: Reading) -> Batches:
    head, blocks = peek(blocks)
    if not head:
        raise NotTextError("is empty. Choose a file with text in it.", "an empty file")
    if len(_CONTROL.findall(head, 0, 4096)) > max(4, len(head[:4096]) / 20):
        raise binary_file()
    if format == "auto":
        format = _find_format(head, PurePosixPath(name.lower().removesuffix(".gz")).suffix)
    reading.format = format
    if format == "json":
        from engine.readers.json_exports import read_json  # loads msgspec

        return read_json(blocks, reading)
    readers = {
        "prose": read_prose,
        "markdown": read_markdown,
        "html": read_html,
        "lines": read_lines,
        "csv": read_table,
        "discord-txt": read_discord_txt,
        "whatsapp": read_whatsapp,
    }
    return readers[format](blocks, reading)


def _find_format(raw_head: str, suffix: str) -> str:
    """The suffix counts for Markdown, which can start with anything, and where content is unclear."""
    head = drop_controls(raw_head)
    start = head.strip()
    if suffix in (".md", ".markdown"):
        return "markdown"
    if _JSON.match(start) or (suffix in _JSON_SUFFIXES and start.startswith(("{", "[", '"', "```"))):
        return "json"
    if start.startswith("<") and (_HTML.search(start, 0, 2000) or _HTML_FRAGMENT.match(start)):
        if _CHAT_PAGE.search(head):
            raise NotTextError("is a chat saved as a web page. Export it as JSON.", "a chat saved as HTML")
        return "html"
    if start.startswith("<?xml"):
        raise NotTextError("is XML of an unknown kind. Save its text as plain text or CSV.", "XML")
    if is_discord_txt(start):
        return "discord-txt"
    if suffix in (".csv", ".tsv") or looks_like_table(raw_head):
        return "csv"
    if is_whatsapp(start):
        return "whatsapp"
    if gutenberg.START.search(head):
        return "prose"
    if looks_like_markdown(head):
        return "markdown"
    if is_endless(head):
        return "prose" if has_sentences(start) else "lines"
    return "prose" if is_prose(head, find_layout(head)) else "lines"
