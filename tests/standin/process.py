"""The real bot, as a child process that can reach only the stand-in."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import platformdirs
import psutil

from tests.standin.server import StandIn
from tests.standin.world import TOKEN

REDIRECT = Path(__file__).resolve().parent / "redirect"
PROJECT = Path(__file__).resolve().parents[2]
INHERITED = ("PATH", "LANG", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR")


class BotExited(Exception):
    def __init__(self, code: int, log: str) -> None:
        super().__init__(f"the bot exited with {code}:\n{log}")
        self.code = code
        self.log = log


class BotProcess:
    def __init__(
        self,
        discord: StandIn,
        *,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        token: str = TOKEN,
        database_url: str | None = None,
        shards: int | None = None,
        ready_text: str = "",
        engine_text: str = "The engine is ready",
    ) -> None:
        """It is ready once `shards` shards (by default all) have connected and `ready_text` is in its log."""
        self._discord = discord
        self._command = command or [sys.executable, "-m", "bot"]
        # Another command may be an installed copy, which the checkout must not shadow.
        self._path = [REDIRECT] if command else [REDIRECT, PROJECT]
        self._env = env or {}
        self._token = token
        self._shards = discord.world.shards if shards is None else shards
        self._ready_text, self._engine_text = ready_text, engine_text
        self._client = secrets.token_hex(4)
        self._process: subprocess.Popen[bytes] | None = None
        self._group_alive = False
        self._temporary = TemporaryDirectory(prefix="standin-")
        self.folder = Path(self._temporary.name)
        self._log_file = self.folder / "bot.log"
        self.database_url = database_url or f"sqlite:///{self.folder / 'bot.db'}"

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, error_type: object = None, *_: object) -> None:
        try:
            if self._process:
                await self.kill()
                if error_type:
                    print(self.log[-10_000:], file=sys.stderr)  # It usually explains the failure.
        finally:
            self._temporary.cleanup()

    @property
    def log(self) -> str:
        """Standard output and error since the last start."""
        return self._log_file.read_text(encoding="utf-8", errors="replace")

    async def start(self, *, timeout: float = 120) -> None:
        """Start it, killing any earlier run, and wait until it is ready."""
        if self._process:
            await self.kill()
        with self._log_file.open("wb") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Its own group, so that its children can be killed with it.
            )
        self._group_alive = True
        await self.wait_until_ready(timeout=timeout)

    async def wait_until_ready(self, *, timeout: float = 120) -> None:
        """Also for after its connections were dropped."""
        gateway = self._discord.gateway
        await self._until(
            lambda: (
                gateway.shards_connected(self._client) >= self._shards
                and all(text in self.log for text in (self._ready_text, self._engine_text))
            ),
            "be ready",
            timeout,
        )

    async def wait_for_log(self, text: str, *, timeout: float = 30) -> None:
        await self._until(lambda: text in self.log, f"log {text!r}", timeout)

    async def until_idle(self) -> None:
        process = psutil.Process(self._process.pid)
        while await asyncio.to_thread(process.cpu_percent, 3) > 10:
            pass

    def rss(self) -> int:
        """Resident bytes, with its children's."""
        parent = psutil.Process(self._process.pid)
        total = parent.memory_info().rss
        for child in parent.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += child.memory_info().rss
        return total

    def own_memory(self) -> int:
        """Resident bytes less those of files, such as libraries, which the system may drop at any time."""
        memory = psutil.Process(self._process.pid).memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    async def wait(self, *, timeout: float = 30) -> int:
        """Its exit code, once it ends."""
        await self._until(lambda: self._process.poll() is not None, "exit", timeout)
        self._discord.gateway.forget(self._client)
        return self._process.returncode

    async def terminate(self, *, timeout: float = 30) -> tuple[int, float]:
        """Send SIGTERM; return the exit code and the seconds that it took."""
        started = time.perf_counter()
        self._process.terminate()
        return await self.wait(timeout=timeout), time.perf_counter() - started

    async def kill(self) -> None:
        """Send SIGKILL to it and its children."""
        if self._group_alive:  # Only once: afterwards the number may be given to a stranger.
            self._group_alive = False
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        await self.wait()

    def _environment(self) -> dict[str, str]:
        return {
            "NUMBA_CACHE_DIR": platformdirs.user_cache_dir("ravenry"),  # or each new HOME would compile
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            "HOME": str(self.folder),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "DATABASE_URL": self.database_url,
            **self._env,
            # Last, so that a test cannot undo the redirection. sitecustomize fills in the token.
            "PYTHONPATH": os.pathsep.join(map(str, self._path)),
            "STANDIN_URL": f"http://{self._discord.world.address}/{self._client}",
            "STANDIN_TOKEN": self._token,
            "DISCORD_TOKEN": "",
        }

    async def _until(self, done: Callable[[], bool], what: str, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while True:
            code = self._process.poll()  # First, so that its last words still count.
            if done():
                return
            if code is not None:
                raise BotExited(code, self.log)
            if time.monotonic() > deadline:
                raise TimeoutError(f"the bot did not {what} in {timeout} s:\n{self.log[-10_000:]}")
            await asyncio.sleep(0.01)
