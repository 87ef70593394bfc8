"""Reads the data package that Discord sends a user: every message they wrote, a file a channel."""

import json
import re
from collections.abc import Iterable, Mapping

from engine.readers.chat import discord_id
from engine.readers.containers import Entry
from engine.readers.decoding import decode
from engine.readers.detection import read_text
from engine.readers.document import Batches, FileError, NotTextError, Reading

# The folders' names follow the user's language; the files' names do not.
_CHANNEL = re.compile(r"(?:^|/)(?:c\d+|\d{15,20})/messages\.(json|csv)$", re.IGNORECASE)
_ACCOUNT = re.compile(r"[^/]+/user\.json", re.IGNORECASE)


def package_folders(paths: Iterable[str]) -> set[str]:
    """The folders, each "" or ending in a slash, whose subfolder holds channels."""
    channels = (_CHANNEL.search(path) for path in paths if not path.startswith("__MACOSX/"))
    parents = {channel.string[: channel.start()] for channel in channels if channel}
    return {parent[: parent.rfind("/") + 1] for parent in parents}


def read_package(files: Mapping[str, Entry], reading: Reading) -> Batches:
    owner = _owner(files)
    for path, entry in files.items():
        channel = _CHANNEL.search(path)
        if not channel:
            reading.skipped["files other than messages"] += 1
            continue
        part = Reading(reading.token_length, skipped=reading.skipped, owner=owner)
        try:
            yield from read_text(decode(entry.blocks()), path, channel[1].lower(), part)
        except NotTextError:
            reading.skipped["channels without messages"] += 1
        except FileError as error:
            raise FileError(f"holds {path[-80:]}, which {error}") from None


def _owner(files: Mapping[str, Entry]) -> int:
    """The account's id, which the messages themselves lack."""
    for path, entry in files.items():
        if _ACCOUNT.fullmatch(path):
            try:
                return discord_id(json.loads(entry.whole())["id"])
            except ValueError, LookupError, TypeError, RecursionError:
                raise FileError(f"holds a damaged {path[-80:]}. Download the package again.") from None
    return 0
