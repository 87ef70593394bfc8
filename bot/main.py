"""The `markov-bot` process: its signals and its exit."""

import asyncio
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

# These take a second or two to import, so a signal must be handled before they are.
lazy from importlib.metadata import version

from config.errors import SettingsError
from engine.errors import UserError
lazy from bot import runtime
lazy from bot.logs import start_logging
lazy from bot.runner import serve
lazy from config.settings import load_settings

log = logging.getLogger(__name__)

_SIGNALS = signal.SIGTERM, signal.SIGINT
_GRACE = 4.0  # seconds; some hosts kill a process after five


def main() -> NoReturn:
    if sys.argv[1:] == ["--version"]:
        print(f"ravenry {version('ravenry')}")
        _exit(0)
    if sys.argv[1:]:
        print("markov-bot takes no arguments. It reads DISCORD_TOKEN and its other settings from .env.")
        _exit(0 if sys.argv[1] in ("-h", "--help") else 2)
    for number in _SIGNALS:
        signal.signal(number, lambda *_: _exit(0))
    try:
        # Not asyncio.run, which would wait for the worker threads.
        asyncio.new_event_loop().run_until_complete(_run())
    except (SettingsError, UserError) as error:
        print(error, file=sys.stderr)
        _exit(1)
    except Exception:
        log.exception("The bot stopped because of a bug.")
        _exit(1)
    _exit(0)


async def _run() -> None:
    settings, loop = load_settings(), asyncio.get_running_loop()
    start_logging(settings)
    runtime.before_start()
    serving = asyncio.create_task(serve(settings))

    def stop() -> None:
        if not serving.cancelling():
            log.info("Stopping.")
            # Whatever is cut off here was never confirmed, and catching up finds its messages again.
            threading.Timer(_GRACE, _exit, [0]).start()
            serving.cancel()

    for number in _SIGNALS:
        try:
            loop.add_signal_handler(number, stop)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
    try:
        with suppress(asyncio.CancelledError):
            await serving
    except UserError as error:
        if not serving.cancelling():
            raise
        log.warning("%s The last messages will be read again at the next start.", error)


def _exit(code: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, RuntimeError):
            stream.flush()
    os._exit(code)
