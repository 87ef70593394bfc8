"""Reads the tweets in the archive of a Twitter or X account."""

import re
from collections.abc import Mapping

from engine.readers.archives import OTHER_FILES, read_parts
from engine.readers.chat import PRIVATE
from engine.readers.containers import Entry
from engine.readers.document import Batches, Reading

_TWEETS = re.compile(r"(.*?)(?:data/)?(?:tweets?(?:-part\d+)?|js/tweets/\d{4}_\d\d)\.js")
_USERNAME = re.compile(rb'"username"\s*:\s*"(\w+)"')


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    found = (each for path in files if path.endswith(".js") and (each := _TWEETS.fullmatch(path)))
    return {each[1] for each in found if each[1][-1:] in ("", "/") and _is_data(files[each.string])}


def _is_data(entry: Entry) -> bool:
    with entry.open() as stream:
        return bool(re.search(rb"window\.YTD|Grailbird", stream.read(40)))


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    account = files.get("data/account.js") or files.get("account.js")
    name = account and _USERNAME.search(account.whole())
    reading.format, reading.names[""] = "twitter", name[1].decode() if name else ""

    def objection(path: str) -> str:
        if (tweets := _TWEETS.fullmatch(path)) and not tweets[1]:
            return ""
        return PRIVATE if "direct-message" in path else OTHER_FILES

    return read_parts(files, reading, objection)
