"""Reads Markdown as prose: its paragraphs, quotes and list items, without the syntax.

markdown-it-py takes three times as long as this, which makes `markov train` a fifth slower.
"""

import html
import re
from collections.abc import Iterator

from engine.readers.chunks import PARAGRAPH_BREAKS, chunks, without_long_runs
from engine.readers.document import Batches, Reading
from engine.readers.formats.prose import HEADINGS, book_messages
from engine.readers.gutenberg import START
from engine.readers.layout import single_spaced, unwrap
from engine.readers.textfile import TextFile
from engine.text.chat import drop_controls, strip_emphasis
from engine.text.links import drop_links

_SIGNS = re.compile(r"^#{1,6} \S[^\n]*\n\n|^```|\]\([^\s()]+\)|\*\*\w[^*\n]*\*\*", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)\n[\w-]+ ?[:=].*?\n\1\n", re.DOTALL)
_QUOTE = re.compile(r"(?: {0,3}> ?)+")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,})")
_UNDERLINE = re.compile(r"=+|-+")
_TABLE_RULE = re.compile(r"[ :|-]{3,}")
_NOT_PROSE = re.compile(r"#{1,6}(?: |$)|\||\[[^\[\]]+\]: |(?:[-*_] *){3,}$|\[!\w+\]$|:::")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +(?:\[[ xX]\] )?")
_ONLY_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*\)")
_TARGET = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])"
_IMAGE = re.compile(rf"!\[[^\[\]]*\]{_TARGET}|\[\^[^\[\]]+\]")
_LINK = re.compile(rf"\[([^\[\]]*)\]{_TARGET}|\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]")
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z\d]*(?:\s[^<>]*)?/?>|<!--[^<>]*-->")
_CODE = "code blocks"


def matches(file: TextFile) -> bool:
    head, lines = file.head, file.head.count("\n")
    # Chat lines have bold words too, but no blank lines between them.
    marked = head.count("\n\n") * 20 > lines and (
        file.start.startswith("# ") or len(_SIGNS.findall(head)) >= max(2, lines / 40)
    )
    return bool(marked or _FRONT_MATTER.match(head)) and not START.search(head)


def read(file: TextFile, reading: Reading) -> Batches:
    front = _FRONT_MATTER.match(file.head)
    blocks = map(drop_controls, file.blocks)
    return book_messages(_paragraphs(blocks, front.end() if front else 0, reading), reading)


def _paragraphs(blocks: Iterator[str], start: int, reading: Reading) -> Iterator[list[str]]:
    closer = ""  # what ends the code block or comment that is open
    in_list = in_table = False
    for chunk in chunks(blocks, PARAGRAPH_BREAKS):
        if chunk.isspace():
            continue
        groups: list[list[str]] = [[]]
        for padded in chunk[start:].split("\n"):
            if quote := _QUOTE.match(padded):
                padded = padded[quote.end() :]
            line = padded.strip()
            in_table = in_table and "|" in line
            if closer:
                closed = closer in line if closer == "-->" else line.startswith(closer)
                closer = "" if closed else closer
            elif fence := _FENCE.match(line):
                closer = fence[0]
                reading.skipped[_CODE] += 1
                groups.append([])
            elif line.startswith("<!--") and "-->" not in line:
                closer = "-->"
            elif not line or in_table:
                groups.append([])
            elif groups[-1] and (_UNDERLINE.fullmatch(line) or ("|" in line and _TABLE_RULE.fullmatch(line))):
                in_table = "|" in line
                groups[-1] = []
                reading.skipped[HEADINGS] += 1
            elif _NOT_PROSE.match(line):
                groups.append([])
                reading.skipped[HEADINGS] += 1
            elif item := _ITEM.match(line):
                in_list = True
                # An item that is only a link is an entry in a table of contents.
                groups.append([] if _ONLY_LINK.fullmatch(line, item.end()) else [line[item.end() :]])
            elif groups[-1] or in_list or not padded.startswith("    "):
                in_list = in_list and (bool(groups[-1]) or padded.startswith(" "))
                groups[-1].append(line.removesuffix("\\"))
        start = 0
        texts = (_plain(unwrap("\n".join(group))) for group in groups if group)
        yield [single_spaced(without_long_runs(text, reading)).strip() for text in texts]


def _plain(text: str) -> str:
    if "[" in text:
        text = _LINK.sub(r"\1\2", _IMAGE.sub("", text))
    if "<" in text:
        text = _TAG.sub("", text.replace("<br", " <br"))
    return unescape(drop_links(strip_emphasis(text)))


def unescape(text: str) -> str:
    """Text with its character references spelt out."""
    if "&" not in text:
        return text
    # Python refuses to convert a number of thousands of digits.
    return drop_controls(html.unescape(re.sub(r"&#\d{9,};?", "", text)))
