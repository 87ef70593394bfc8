"""Works out how a plain text is laid out, and undoes its hard wraps."""

import re
from itertools import pairwise
from typing import NamedTuple

from engine.readers.headings import starts_chapter
from engine.text.chat import UNSPACED

_CLOSERS = "\"'”’»)」』）_*"
_STOPS = tuple(".!?…。！？．।؟")
_INNER_STOP = re.compile(r"[^\W\d][^\W\d][.!?…।؟][\"'”’»]? +\S|[。！？．][^\n”」』]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNSPACED_WRAP = re.compile(
    rf"\n(?:(?<=[{UNSPACED}]\n)|(?=[{UNSPACED}])|(?<=[{UNSPACED}][^\w\n]\n)|(?=[^\w\n][{UNSPACED}]))"
)
_PADDING = re.compile(r"\n[ \u3000]+(?=\n)|(?<![ \u3000])[ \u3000]+(?=\n)")
_SPACES = re.compile("   *")  # two literal spaces are found faster than one and a repeat
_WRAP_INDENT = re.compile(r"\n[ \u3000]+")


class Layout(NamedTuple):
    width: int  # the column at which lines are wrapped, or 0
    blank_lines: bool  # whether blank lines part the paragraphs
    unspaced: bool  # whether the script is one without spaces between words
    double_spaced: bool = False  # whether a blank line follows every wrapped line


def find_layout(head: str) -> Layout:
    unspaced = len(_UNSPACED.findall(head[:4000])) > len(head[:4000]) / 10
    lines = [line.rstrip() for line in head.split("\n")]
    width = _wrap_width(lines, unspaced)
    double_spaced = False
    if not width and len(lines) > 8 and lines.count("") >= len(lines) // 2:
        lines = [line.rstrip() for line in head.replace("\n\n", "\n").split("\n")]
        width = _wrap_width(lines, unspaced)
        double_spaced = width > 0
    return Layout(width, lines[:-1].count("") * 25 > len(lines), unspaced, double_spaced)


def is_prose(head: str, layout: Layout) -> bool:
    """Whether a text is made of paragraphs, as opposed to one message a line."""
    if layout.width:
        return True
    lines = [line for line in map(str.strip, head.split("\n")) if line]
    several = sum(len(line) for line in lines if ends_sentence(line) and _INNER_STOP.search(line))
    if several * 2 > len(head):
        return True
    blocks = [block for block in map(str.strip, head.split("\n\n")) if block]
    finished = sum(len(block) for block in blocks if ends_sentence(block))
    return len(blocks) > 1 and len(lines) <= 3 * len(blocks) and finished * 2 > len(head)


def ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_STOPS)


def paragraphs(text: str, layout: Layout) -> list[str]:
    """The paragraphs of a text, each on one line."""
    if layout.double_spaced:
        text = text.replace("\n\n", "\n")
    if layout.width and layout.blank_lines and not layout.unspaced:
        if " \n" in text:
            text = _PADDING.sub(lambda padding: "\n" * (padding[0][0] == "\n"), text)
        found = [single_spaced(block.replace("\n", " ").strip()) for block in text.split("\n\n")]
    else:
        found = [unwrap(block) for block in _line_groups(text, layout.width)]
    return list(filter(None, found))


def unwrap(block: str) -> str:
    """Wrapped lines as one, with no space put between Chinese or Japanese characters."""
    if "\n" in block and not block.isascii():
        block = _UNSPACED_WRAP.sub("", _WRAP_INDENT.sub("\n", block))
    return single_spaced(block.replace("\n", " ").strip())


def single_spaced(text: str) -> str:
    return _SPACES.sub(" ", text)


def _wrap_width(lines: list[str], unspaced: bool) -> int:
    """Wrapped text has many lines of about one length that stop in mid-sentence, and hardly any longer."""
    pairs = [(line, after) for line, after in pairwise(lines) if line and after and not _is_rule(line)]
    if not pairs:
        return 0
    lengths = sorted(len(line) for line, _ in pairs)
    width = lengths[len(pairs) * 9 // 10]
    if not (12 if unspaced else 28) <= width <= 200 or lengths[len(pairs) * 97 // 100] > 1.3 * width:
        return 0
    run_on = [(line, after) for line, after in pairs if len(line) >= 0.75 * width and not ends_sentence(line)]
    if len(run_on) < 0.3 * len(pairs):
        return 0
    # Verse and lists also have even lines, but start them with capitals or have no full stops inside.
    sample = run_on[:: len(run_on) // 100 + 1]
    capitals = sum(after.lstrip()[0].isupper() for _, after in sample)
    inner_stops = sum(bool(_INNER_STOP.search(line)) for line, _ in sample)
    final_stops = sum(ends_sentence(line) for line, after in pairwise([*lines, ""]) if line and not after)
    punctuated = inner_stops / len(sample) + final_stops / len(pairs) >= 0.08
    return width if punctuated and capitals <= 0.6 * len(sample) else 0


def _line_groups(text: str, width: int) -> list[str]:
    """Parts paragraphs where no blank line does: after a short line, or before an indented one."""
    groups: list[list[str]] = []
    previous, margin = "", 0
    for padded in text.split("\n"):
        line = padded.strip()
        indent = len(padded) - len(padded.lstrip())
        if not (line and previous) or _is_rule(line) or _is_rule(previous) or starts_chapter(line):
            joined = False
        elif line[0].islower() and not ends_sentence(previous):
            joined = True
        elif width:
            enough = 0.7 if ends_sentence(previous) or previous.isascii() else 0.45
            full = len(previous) >= enough * width and not starts_chapter(previous)
            # Unspaced scripts wrap at any character, so a line can start with a space by chance.
            joined = full and (indent <= margin or (indent == 1 and padded[0] == " "))
        else:
            joined = False
        if joined:
            groups[-1].append(line)
        elif line:
            groups.append([line])
        previous, margin = line, indent
    return ["\n".join(group) for group in groups]


def _is_rule(line: str) -> bool:
    return line.startswith(("---", "===", "***", "* *"))
