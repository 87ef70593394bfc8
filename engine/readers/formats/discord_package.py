"""Reads the data package that Discord sends a user: every message they wrote, a file a channel."""

import re
from collections.abc import Mapping
from json import loads

from engine.readers.chat import discord_id
from engine.readers.containers import Entry
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.formats import csv, json
from engine.readers.textfile import TextFile

# The folders' names follow the user's language; the files' names do not.
_CHANNEL = re.compile(r"(?:^|/)(?:c\d+|\d{15,20})/messages\.(json|csv)$", re.IGNORECASE)
_ACCOUNT = re.compile(r"[^/]+/user\.json", re.IGNORECASE)


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    channels = (_CHANNEL.search(path) for path in files if not path.startswith("__MACOSX/"))
    parents = {channel.string[: channel.start()] for channel in channels if channel}
    return {parent[: parent.rfind("/") + 1] for parent in parents}


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    reading.format, owner = "discord-package", _owner(files)
    for path, entry in files.items():
        channel = _CHANNEL.search(path)
        if not channel:
            reading.skipped["files other than messages"] += 1
            continue
        part = Reading(reading.token_length, skipped=reading.skipped, owner=owner)
        try:
            yield from (csv if channel[1].lower() == "csv" else json).read(
                TextFile(path, entry.blocks()), part
            )
        except NotTextError:
            reading.skipped["channels without messages"] += 1
        except FileError as error:
            raise FileError(f"holds {path[-80:]}, which {error}") from None


def _owner(files: Mapping[str, Entry]) -> int:
    """The account's id, which the messages themselves lack."""
    for path, entry in files.items():
        if _ACCOUNT.fullmatch(path):
            try:
                return discord_id(loads(entry.whole())["id"])
            except ValueError, LookupError, TypeError, RecursionError:
                raise FileError(f"holds a damaged {path[-80:]}. Download the package again.") from None
    return 0
