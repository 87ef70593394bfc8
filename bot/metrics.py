"""An optional endpoint for health checks and Prometheus. It shows no text and no id."""

import math
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from discord.ext import commands
lazy from aiohttp import web

from bot import runtime
from config.errors import SettingsError
from engine.errors import StoreError
from engine.library import Library


@asynccontextmanager
async def serve_metrics(bot: commands.AutoShardedBot, library: Library, address: str) -> AsyncIterator[None]:
    """`address` is a port on the loopback interface, or HOST:PORT. Without one, nothing is served."""
    if not address:
        yield
        return
    outcomes: Counter[str] = Counter(ok=0, failed=0)

    async def health(_: web.Request) -> web.Response:
        try:
            await library.learner.clock()
        except StoreError:
            return web.Response(status=503, text="The database cannot be reached.\n")
        if not bot.is_ready() or any(shard.is_closed() for shard in bot.shards.values()):
            return web.Response(status=503, text="Not connected to Discord.\n")
        return web.Response(text="ok\n")

    async def metrics(_: web.Request) -> web.Response:
        gauges = {
            "servers": len(bot.guilds),
            "gateway_latency_seconds": bot.latency if math.isfinite(bot.latency) else "NaN",
            "waiting_events": library.learner.backlog,
            "loaded_chains": len(library.memory.loaded()),
            "loaded_chain_bytes": library.memory.nbytes,
            "spilled_chain_bytes": library.memory.on_disk,
            "resident_bytes": runtime.own_memory(),
        }
        lines = [f"# TYPE ravenry_{name} gauge\nravenry_{name} {value}\n" for name, value in gauges.items()]
        lines.append("# TYPE ravenry_commands_total counter\n")
        lines += [f'ravenry_commands_total{{outcome="{name}"}} {count}\n' for name, count in outcomes.items()]
        return web.Response(text="".join(lines))

    async def count(_: Any, *error: Exception) -> None:
        outcomes["failed" if error else "ok"] += 1

    bot.add_listener(count, "on_command_completion")
    bot.add_listener(count, "on_command_error")
    app = web.Application()
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    runner, (host, _, port) = web.AppRunner(app, access_log=None), address.rpartition(":")
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host.strip("[]") or "127.0.0.1", int(port)).start()
        except OSError, OverflowError:
            raise SettingsError(
                "MARKOV_METRICS names an address that cannot be listened on. Choose another."
            ) from None
        yield
    finally:
        await runner.cleanup()
