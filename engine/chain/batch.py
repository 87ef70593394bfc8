"""Messages by column, as a chain takes them."""

from collections.abc import Container, Sequence
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from engine.arrays import Arrays
from engine.messages import Kind, Message
from engine.selection import Content
from engine.text.encoder import Encoder
from engine.text.vocabulary import Vocabulary

SPEAKER_MARK = "\x04"  # starts a speaker's name in the vocabulary, so that it is no word of the text
SLOT_SHIFT = 3  # a row's group is its `Content`, and above that the slot of its chain in a merged one


class Batch(NamedTuple):
    """An optional column may be left empty. See `Rows` for what they hold."""

    keys: Sequence[int]
    authors: Sequence[int]
    kinds: Sequence[int]
    texts: list[bytes]
    contents: Sequence[int] = ()
    times: Sequence[int] = ()
    replies: Sequence[int] = ()
    places: Sequence[int] = ()
    speakers: Sequence[str] = ()

    @classmethod
    def of(cls, messages: Sequence[Message], keys: Sequence[int], place: int = 0) -> Self:
        """One file's messages. `keys` are those of all of its messages so far, and end with these ones'."""
        texts, kinds, _, authors, times, speakers, links = zip(*messages, strict=True)
        first = len(keys) - len(messages)
        replies = [
            keys[at + link] if -at <= link < 0 else max(link, 0) for at, link in enumerate(links, first)
        ]
        contents = list(map({kind: int(Content.of_file(kind)) for kind in Kind}.__getitem__, kinds))
        bodies, places = [text.encode() for text in texts], [place] * len(texts)
        return cls(keys[first:], authors, kinds, bodies, contents, times, replies, places, speakers)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """Of batches that lack no column but their speakers."""
        whole = (each._replace(speakers=each.speakers or [""] * len(each.keys)) for each in batches)
        return cls(*([value for part in parts for value in part] for parts in zip(*whole, strict=True)))

    def without(self, keys: Container[int]) -> Self:
        wanted = [key not in keys for key in self.keys]
        return type(self)(*(list[Any](compress(column, wanted)) for column in self))

    def _without_gifs(self) -> tuple[list[bytes], Sequence[str]]:
        """A heard message may end with a GIF's link. It is kept in place of a speaker, and so is no word."""
        if Content.HEARD not in self.contents or b"https://" not in b"".join(self.texts):
            return self.texts, self.speakers
        texts, speakers = list(self.texts), list(self.speakers) or [""] * len(self.texts)
        for at, text in enumerate(self.texts):
            rest, _, last = text.rpartition(b"\n")
            if last.startswith(b"https://") and self.contents[at] == Content.HEARD:
                texts[at], speakers[at] = rest, last.decode()
        return texts, speakers

    def encode(self, encoder: Encoder, vocabulary: Vocabulary) -> Arrays:
        """The `tokens`, and each message's `lengths` and columns of `Rows`."""

        def column(values: Sequence[int], kind: type, default: int = 0) -> np.ndarray:
            return np.array(values, kind) if len(values) else np.full(len(self.keys), default, kind)

        texts, speakers = self._without_gifs()
        encoded = encoder.encode(texts, np.array(self.kinds, np.uint8))
        names = [name for name in dict.fromkeys(speakers) if name]
        numbers = {"": 0}
        if names:
            spellings = [SPEAKER_MARK + " ".join(name.split()) for name in names]
            numbers |= zip(names, vocabulary.add(spellings).tolist(), strict=True)
        return encoded._asdict() | {
            "keys": column(self.keys, np.int64),
            "authors": column(self.authors, np.int64),
            "groups": column(self.contents, np.int16, Content.HEARD),
            "times": column(self.times, np.int64).clip(0, 2**32 - 1).astype(np.uint32),
            "replies": column(self.replies, np.int64),
            "places": place_codes(column(self.places, np.int64)),
            "speakers": column([numbers[name] for name in speakers] if names else (), np.int32),
        }


def place_codes(places: np.ndarray) -> np.ndarray:
    """Ids as 31 bits. A small one, such as a file's, stays as it is."""
    return np.asarray(places % (2**31 - 1), np.int32)


def in_slot(columns: Arrays, slot: int | np.ndarray) -> Arrays:
    """The messages as part of a merged chain, in which a repeat is capped within its own chain alone."""
    if not np.any(slot):
        return columns
    digests, groups = columns["digests"], columns["groups"]
    return columns | {"digests": digests ^ (digests != 0) * (2 * slot), "groups": groups | slot << SLOT_SHIFT}
