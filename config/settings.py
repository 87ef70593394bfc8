"""Every setting, read by a call and never at import."""

import os
from pathlib import Path
from typing import Annotated, Any

import msgspec
import platformdirs
from dotenv import dotenv_values
from msgspec import Meta

from config.errors import SettingsError

_Count = Annotated[int, Meta(ge=1)]
_WIPING_HOSTS = (
    "DYNO",
    "RAILWAY_ENVIRONMENT_NAME",
    "RAILWAY_ENVIRONMENT",
    "RAILWAY_PROJECT_ID",
    "FLY_APP_NAME",
    "FLY_MACHINE_ID",
)
_NO_VOLUMES = "/tmp", "/dev", "/run", "/var/tmp"
_HEROKU = (Path("/etc/heroku"),)
_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def _default_database() -> str:
    return f"sqlite:///{Path(platformdirs.user_data_dir('ravenry')) / 'ravenry.db'}"


def _variable(name: str) -> str:
    return name.upper() if name in ("discord_token", "database_url") else f"MARKOV_{name.upper()}"


class Settings(msgspec.Struct, frozen=True, rename=_variable):
    discord_token: str = ""
    database_url: str = msgspec.field(default_factory=_default_database)
    encryption_key: Annotated[str, Meta(min_length=16)] | None = None
    prefix: Annotated[str, Meta(pattern=r"^\S{1,20}$")] = "!markov"
    read_messages: bool = True  # false: learn from no message, and run without the message-content intent
    contact: str = ""  # how members reach the operator; shown with the privacy policy
    privacy_url: str = ""  # the operator's own privacy policy, if any
    memory_mb: _Count = 160
    disk_mb: Annotated[int, Meta(ge=0)] = 2000  # for chains that leave memory
    shard_count: _Count | None = None
    shards: Annotated[str, Meta(pattern=r"^\d+(-\d+)?$")] = ""  # this process's share, such as 0-3
    log_level: Annotated[str, Meta(pattern=r"(?i)^(debug|info|warning|error)$")] = "INFO"

    metrics: Annotated[str, Meta(pattern=r"^((\S+:)?\d{1,5})?$")] = ""  # where to serve /health and /metrics

    max_upload_mb: _Count | None = None
    max_unpacked_mb: _Count | None = None
    max_archive_depth: Annotated[int, Meta(ge=1, le=20)] | None = None
    max_token_length: Annotated[int, Meta(ge=10, le=2000)] | None = None
    max_chain_mb: Annotated[int, Meta(ge=1, le=1000)] | None = None  # positions in a chain are 32 bits
    max_server_mb: _Count | None = None

    def __repr__(self) -> str:
        return "Settings(…)"  # three of them are secrets

    @property
    def limits(self) -> dict[str, Any]:
        """The limits that the operator has set, as arguments for the engine's `Limits`."""
        given = msgspec.structs.asdict(self).items()
        return {name[4:]: value for name, value in given if name.startswith("max_") and value is not None}

    @property
    def storage_problem(self) -> str | None:
        """Why a SQLite file would be lost here: these hosts wipe all but a volume at each deploy."""
        hosted = any(name in os.environ for name in _WIPING_HOSTS)
        if not (hosted and self.database_url.startswith("sqlite")):
            return None
        path = Path(self.database_url.partition(":///")[2].partition("?")[0]).expanduser().resolve()
        mounts = [folder for folder in path.parents[:-1] if folder.is_mount()]
        # Heroku has no volumes, though it mounts folders.
        if mounts and not str(mounts[0]).startswith(_NO_VOLUMES) and not any(map(Path.exists, _HEROKU)):
            return None
        return (
            "This host wipes its disk, which would lose a SQLite database; add PostgreSQL and set "
            "DATABASE_URL to its address, or set it to a file on a mounted volume."
        )


def load_settings() -> Settings:
    """The environment overrules .env. An empty value counts as none."""
    try:
        saved = dotenv_values(".env", interpolate=False, encoding="utf-8-sig")
    except UnicodeError:
        raise SettingsError("The .env file is not UTF-8. Save it again with that encoding.") from None
    given = {name.upper(): value.strip() for name, value in (*saved.items(), *os.environ.items()) if value}
    if switch := given.get(_variable("read_messages"), "").lower():
        given[_variable("read_messages")] = _SWITCHES.get(switch, switch)
    try:
        return msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        problem = problem.replace("`", "").replace(" | null", "").replace(", got str", "")
        raise SettingsError(f"{name.rstrip('`')} is not valid. {problem}.") from None
