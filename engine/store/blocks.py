"""A file's messages between being read and being stored."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from engine.messages import Kind, Message
from engine.store.bodies import body_of, split_bodies
from engine.store.sources import DIGEST_BYTES

_STARTS_TOKEN = np.array([chr(byte).isascii() and not chr(byte).isalnum() for byte in range(256)])
_STARTS_TOKEN[0xE2:0xF5] = True  # symbols, emoji, Chinese and Japanese


class Block:
    """Some messages, packed, because a large export as Python objects is several times its text."""

    def __init__(self, listed: list[Message]) -> None:
        spoken, kinds, ids, authors, times, speakers, replies = zip(*listed, strict=True)
        self.has_speakers = any(speakers)
        bodies = list(
            map(body_of, spoken, speakers, strict=True) if self.has_speakers else map(str.encode, spoken)
        )
        self.data, self.sizes, self.kinds = b"".join(bodies), array("q", map(len, bodies)), bytes(kinds)
        self.ids, self.authors, self.times, self.replies = (
            array("q", column) for column in (ids, authors, times, replies)
        )

    def bodies(self) -> list[bytes]:
        return [self.data[start:end] for start, end in pairwise(accumulate(self.sizes, initial=0))]

    def tokens(self) -> int:
        """Roughly how many words and marks it holds."""
        return int(np.count_nonzero(_STARTS_TOKEN[np.frombuffer(self.data, np.uint8)]))


@dataclass
class File:
    """A file that has been read, and then the report of what was learned from it."""

    name: str
    format: str
    skipped: Counter[str]
    fingerprint: bytes = b""
    blocks: list[Block] = field(default_factory=list, repr=False)
    length: int = 0  # messages read
    examples: list[Message] = field(default_factory=list)  # a few that were stored
    messages: int = 0  # stored
    words: int = 0
    has_chat: bool = False  # among those stored
    duplicate: bool = False  # the chain already had this text
    renewed: bool = False  # it replaced an earlier reading that lacked its speakers

    @property
    def is_script(self) -> bool:
        """Whether it has speakers, and is no record of real people."""
        chat = any(
            Kind.CHAT in block.kinds and (any(block.times) or any(block.authors)) for block in self.blocks
        )
        return not chat and any(block.has_speakers for block in self.blocks)

    def texts(self) -> Iterator[bytes]:
        for block in self.blocks:
            yield from split_bodies(block.bodies())[0]

    def digests(self, lengths: Collection[int]) -> dict[int, bytes]:
        """The digest of its first messages, for each of these numbers of them that it has."""
        hashes, found, done = [hashlib.sha256() for _ in range(3)], {}, 0
        for block in self.blocks:
            count, first, start = len(block.sizes), 0, 0
            for last in sorted({length - done for length in lengths if 0 < length - done < count} | {count}):
                end = start + sum(block.sizes[first:last])
                parts: Any = memoryview(block.data)[start:end], block.sizes[first:last], block.ids[first:last]
                for each, part in zip(hashes, parts, strict=True):
                    each.update(part)
                found[done + last] = hashlib.sha256(b"".join(each.digest() for each in hashes)).digest()
                first, start = last, end
            done += count
        return {length: found[length][:DIGEST_BYTES] for length in lengths if length in found}


def count_words(text: bytes) -> int:
    """Space-separated words, and Chinese and Japanese characters (whose UTF-8 starts with E3 to E9)."""
    data = np.frombuffer(b" " + text, np.uint8)
    unspaced = data[1:] - np.uint8(0xE3) < 7
    return int(np.count_nonzero(unspaced | ((data[1:] > 32) & (data[:-1] <= 32))))
