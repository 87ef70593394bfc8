"""Reads the data package that Discord sends a user: every message they wrote, a file a channel."""

import re
from collections.abc import Mapping

from engine.readers.archives import OTHER_FILES, read_parts, small_json
from engine.readers.chat import PRIVATE, discord_id
from engine.readers.containers import Entry
from engine.readers.document import Batches, Reading

_PRIVATE_TYPES = {"DM", "GROUP_DM", "PRIVATE_THREAD", "GUILD_PRIVATE_THREAD", "1", "3", "12"}
# The folders' names follow the user's language; the files' names do not.
_CHANNEL = re.compile(r"(?:^|/)(?:c\d+|\d{15,20})/messages\.(json|csv)$", re.IGNORECASE)
_ACCOUNT = re.compile(r"[^/]+/user\.json", re.IGNORECASE)


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    channels = (_CHANNEL.search(path) for path in files if not path.startswith("__MACOSX/"))
    parents = {channel.string[: channel.start()] for channel in channels if channel}
    return {parent[: parent.rfind("/") + 1] for parent in parents}


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    account = next(filter(_ACCOUNT.fullmatch, files), "")
    # The messages themselves lack their author.
    reading.owner, reading.names[""] = small_json(
        files, account, lambda user: (discord_id(user["id"]), str(user.get("username", ""))), (0, "")
    )
    reading.format, indexes = "discord-package", dict[str, dict[str, object]]()

    def objection(path: str) -> str:
        if not _CHANNEL.search(path):
            return OTHER_FILES
        *parents, folder, _ = path.split("/")
        index = "/".join([*parents, "index.json"])
        if index not in indexes:
            indexes[index] = small_json(files, index, dict, {})
        listed = str(indexes[index].get(folder.lstrip("c"))).startswith("Direct Message with")
        about = "/".join([*parents, folder, "channel.json"])
        return PRIVATE if listed or small_json(files, about, _is_private, False) else ""

    return read_parts(files, reading, objection)


def _is_private(channel: dict[str, object]) -> bool:
    return str(channel.get("type")).upper() in _PRIVATE_TYPES or bool(channel.get("recipients"))
