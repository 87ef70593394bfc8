"""Makes Markdown fit in a message."""

from collections.abc import Iterable, Sequence

from discord.abc import GuildChannel

LIMIT = 2000


def fit(text: str, room: int = LIMIT) -> str:
    """Cuts at a space if there is one near, so as not to split a link or an emoji."""
    if len(text) <= room:
        return text
    kept = text[: room - 1]
    space = max(kept.rfind(" "), kept.rfind("\n"))
    return (kept[:space] if space > max(room - 100, room // 2) else kept) + "…"


def with_notes(paragraphs: Sequence[str], notes: Sequence[str], between: str = "\n") -> str:
    """The notes, in small print, always survive; the paragraphs share the rest of a message."""
    footer = "".join(f"\n-# {note}" for note in notes)
    room = LIMIT - len(footer)
    if len(between.join(paragraphs)) > room:
        paragraphs = [fit(paragraph, room // len(paragraphs) - len(between)) for paragraph in paragraphs]
    return between.join(paragraphs) + footer


def abridged(lines: list[str], most: int) -> list[str]:
    """Keeps the last line, which is often a total."""
    if len(lines) <= most:
        return lines
    return [*lines[: most - 2], f"… and {len(lines) - most + 1:,} more", lines[-1]]


def channel_list(channels: Iterable[GuildChannel], most: int = 25) -> str:
    """As mentions, which show their names only to those who can see them."""
    mentions = [channel.mention for channel in channels]
    return " ".join(mentions[:most]) + f" and {len(mentions) - most} more" * (len(mentions) > most) or "none"
