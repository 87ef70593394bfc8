"""Reads a Slack workspace's export: a folder a channel, and a file a day."""

import re
from collections.abc import Mapping
from typing import Any

from engine.readers.archives import OTHER_FILES, read_parts, small_json
from engine.readers.chat import PRIVATE
from engine.readers.containers import Entry
from engine.readers.document import Batches, Reading

_DAY = re.compile(r"(.*/|)([^/]+)/\d{4}-\d\d-\d\d\.json")
_DIRECT = re.compile(r"D[A-Z\d]{8,}|mpdm-.*")


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    roots = {day[1] for path in files if path.endswith(".json") and (day := _DAY.fullmatch(path))}
    return {
        root for root in roots if any(f"{root}{name}.json" in files for name in ("channels", "users", "dms"))
    }


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    reading.format = "slack"
    reading.names.update(
        small_json(files, "users.json", lambda users: dict(map(_named, users)), reading.names)
    )
    private = {
        name
        for listing in ("dms.json", "mpims.json", "groups.json")
        for name in small_json(
            files, listing, lambda chats: [each.get("name") or each["id"] for each in chats], list[str]()
        )
    }

    def objection(path: str) -> str:
        day = _DAY.fullmatch(path)
        return OTHER_FILES if not day else PRIVATE if day[2] in private or _DIRECT.fullmatch(day[2]) else ""

    return read_parts(files, reading, objection)


def _named(user: dict[str, Any]) -> tuple[str, str]:
    profile = user.get("profile") or {}
    return user["id"], str(profile.get("display_name") or profile.get("real_name") or user.get("name") or "")
