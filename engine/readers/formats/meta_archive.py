"""Reads the group chats in the archive of a Facebook or Instagram account."""

import re
from collections import Counter
from collections.abc import Mapping

from engine.readers.archives import OTHER_FILES, read_parts
from engine.readers.chat import PRIVATE
from engine.readers.containers import Entry
from engine.readers.document import Batches, Reading

_BOXES = "inbox|archived_threads|filtered_threads|message_requests|e2ee_cutover"
_THREAD = re.compile(rf"(.*?)((?:your_\w+/)?(?:messages/)?(?:(?:{_BOXES})/)?)[^/]+/message_\d+\.json")
_PARTICIPANTS = re.compile(rb'"participants"\s*:\s*\[([^\]]*)')


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    """One conversation's folder is no archive, as somebody has picked it out."""
    threads = [found for path in files if "message_" in path and (found := _THREAD.fullmatch(path))]
    beside = Counter(root for root, _ in {(each[1], each.string.rpartition("/")[0]) for each in threads})
    return {each[1] for each in threads if each[1][-1:] in ("", "/") and (each[2] or beside[each[1]] > 1)}


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    reading.format = "messenger"

    def objection(path: str) -> str:
        if not _THREAD.fullmatch(path):
            return OTHER_FILES
        with files[path].open() as stream:
            listed = _PARTICIPANTS.search(stream.read(1 << 16))
        return "" if listed and listed[1].count(b'"name"') > 2 else PRIVATE

    return read_parts(files, reading, objection)
