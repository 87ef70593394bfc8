"""Commands for setting up a host: `compile` and `doctor`."""

import os
from collections.abc import Callable
lazy import asyncio

import typer

from config.errors import SettingsError
from engine.errors import UserError
from engine.reports import counted
from trainer.session import with_library
from trainer.terminal import note, result
lazy from config.settings import load_settings
lazy from engine.jit import cache_folder
lazy from engine.library import Library, compile_all, is_compiled
lazy from engine.plots.fonts import choose_fonts

app = typer.Typer()

_SCRIPTS = {"Chinese and Japanese": "猫の", "Korean": "말", "Thai": "ก", "Devanagari": "क"}


@app.command("compile")
def compile_() -> None:
    """Compile the engine now, so that no later start waits for it. For build steps; needs no database."""
    folder = _cache()
    asyncio.run(compile_all())
    if not is_compiled():
        raise UserError(f"Compiling failed, or {folder} cannot be written to. Set NUMBA_CACHE_DIR.")
    note(f"Compiled into {folder}.")


def _settings() -> str:
    settings = load_settings()
    if problem := settings.storage_problem:
        raise UserError(problem)
    return "valid"


def _token() -> str:
    if not load_settings().discord_token:
        raise Warning("not set, which only markov-bot minds. Put DISCORD_TOKEN in .env.")
    return "set"


def _database() -> str:
    async def look(library: Library) -> str:
        async with library.database.writing():
            kind = "SQLite" if library.database.is_sqlite else "PostgreSQL"
        return f"{kind}, writable, {counted(len(await library.chains()), 'chain')}"

    return with_library(look)


def _key() -> str:
    if not load_settings().encryption_key:
        raise Warning("none, so text is stored plain. Set MARKOV_ENCRYPTION_KEY and run `markov encrypt`.")
    return "set"


def _fonts() -> str:
    missing = choose_fonts(_SCRIPTS.values())[1]
    if lacking := [name for name, sample in _SCRIPTS.items() if missing & set(sample)]:
        raise Warning(
            f"none for {', '.join(lacking)}. For pictures in those, install fonts-noto-cjk or "
            "fonts-noto-core."
        )
    return "found"


def _cache() -> str:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{folder} cannot be made: {error.strerror}. Set NUMBA_CACHE_DIR.") from None
    if not os.access(folder, os.W_OK) and not any(folder.iterdir()):
        raise UserError(f"{folder} is read-only, so every start compiles. Set NUMBA_CACHE_DIR.")
    return str(folder)


def _compiled() -> str:
    if not is_compiled():
        raise Warning("not yet, so the first start takes longer. Run `markov compile`.")
    return "yes"


@app.command()
def doctor() -> None:
    """Check the settings, the database, its key, the fonts and the cache, and name each remedy."""
    checks: dict[str, Callable[[], str]] = {
        "settings": _settings,
        "token": _token,
        "database": _database,
        "key": _key,
    }
    failed = False
    for name, check in (checks | {"fonts": _fonts, "cache": _cache, "compiled": _compiled}).items():
        try:
            result(f"ok\t{name}: {check()}")
        except Warning as advice:
            result(f"note\t{name}: {advice}")
        except (UserError, SettingsError) as error:
            result(f"FAULT\t{name}: {error}")
            failed = True
    raise typer.Exit(int(failed))
