"""The one gate for users' text on its way to Discord."""

import re
from collections.abc import Collection

from engine.chain.bans import Bans
from engine.text.chat import drop_controls
from engine.text.secrets import redact

# An invisible character breaks a construct whatever precedes it. A backslash can itself be escaped.
BREAK = "\u200b"
_CONSTRUCTS = re.compile(
    r"<(?=[@#/]|t:|id:|sound:)"  # mentions and widgets, but not custom emoji
    r"|@(?=everyone|here)"
    r"|\](?=\(|$)"  # masked links
    r"|`(?=``)"  # code fences
    r"|#(?=\s|$)"  # headings and subtext; the caller may put a space after the text
    r"|^[-\s*_~|+.\d]*>+(?=\s|$)",  # quotes
    re.MULTILINE,
)
_EMOJI = re.compile(r"<a?(:\w+:)(\d+)>")
_INLINE = re.compile(r"<a?:\w+:\d+>|([\\*_~|`])")


class Gate:
    """Takes out links, invites, secrets and banned phrases, and leaves no markup that could ping or mislead.

    With `emoji`, only those custom ones may be used, and others are shown by name.
    """

    def __init__(self, bans: Bans, emoji: Collection[int] | None = None) -> None:
        self._bans, self._emoji = bans, emoji

    def speech(self, text: str) -> str:
        """Generated text keeps its emphasis and custom emoji."""
        return _CONSTRUCTS.sub(rf"\g<0>{BREAK}", self.bare(text))

    def plain(self, text: str) -> str:
        """Anyone's text, shown as it is."""
        escaped = _INLINE.sub(lambda found: rf"\{found[1]}" if found[1] else found[0], self.bare(text))
        return _CONSTRUCTS.sub(rf"\g<0>{BREAK}", escaped)

    def bare(self, text: str) -> str:
        """For places that show no markup, such as autocomplete."""
        if (usable := self._emoji) is not None:
            text = _EMOJI.sub(lambda found: found[0] if int(found[2]) in usable else found[1], text)
        return self._bans.masked(redact(text if text.isprintable() else drop_controls(text)))
