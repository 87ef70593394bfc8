"""1,000 channels and 50M tokens in the real bot, under 200 requests and 500 messages a second."""

import asyncio
import gc
import re
import socket
import tempfile

import aiohttp

from benchmarks.common import header, parser_of, row
from benchmarks.community import Community
from benchmarks.staging import Chatter, after, paced, spread, stored_messages
from tests.standin import BotProcess, StandIn


async def minute(community, bot, share):
    """Each request's delay or None, and the peak memory with and without mapped files."""
    over = after(60)
    delays, sizes, *_ = await asyncio.gather(
        paced(200 * share, community.request, over),
        paced(5, lambda: asyncio.sleep(0, (bot.rss(), bot.own_memory())), over),
        paced(500 * share, community.speak, over),
        paced(0.5 * share, community.purge, over),
        *(community.hog(channel, over) for channel in community.heavy.channels[:10]),
    )
    return delays, tuple(map(max, *sizes, strict=True))


def report(name, delays, peak):
    answered = [delay for delay in delays if delay is not None]
    sizes = [f"{size / 1e6:.0f} MB" for size in peak]
    row(name, f"{len(delays):,}", len(delays) - len(answered), *spread(answered), *sizes)


async def own_failures(port):
    """The bot's own count, which covers the replies to mentions, as those have no buttons."""
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}/metrics") as response:
        return int(re.search(r'outcome="failed"} (\d+)', await response.text())[1])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def run(community, url, options):
    port, before, every, peak = free_port(), await stored_messages(url), [], (0, 0)
    settings = {"MARKOV_METRICS": str(port), "MARKOV_MEMORY_MB": options.memory}
    settings["MARKOV_DISK_MB"] = options.disk
    async with BotProcess(community.discord, database_url=url, ready_text="Ready", env=settings) as bot:
        await bot.until_idle()  # a start compares each channel with its history
        header(
            "minute", "requests", "failed", "median", "99th percentile", "worst", "peak memory", "less files"
        )
        gc.disable()  # the stand-in's own pauses are not the bot's
        for number in range(1, options.minutes + 1):
            delays, size = await minute(community, bot, options.share)
            report(number, delays, size)
            every, peak = every + delays, tuple(map(max, peak, size, strict=True))
            community.discord.sent.clear()
            if number == 10 < options.minutes:
                report("the first ten", every, peak)
        report("all", every, peak)
        for task in community.regrets:
            task.cancel()
        await community.request()  # the bot has then heard all that came before
        print(f"\nThe bot counted {await own_failures(port)} failures.")
        code, seconds = await bot.terminate()
    lost = before + community.said - community.deleted - await stored_messages(url)
    print(
        f"Of {community.said:,} messages, {lost} were lost. SIGTERM took {seconds:.1f} s; exit code {code}."
    )


async def main():
    parser = parser_of(__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--database", help="an empty PostgreSQL database's URL, in place of SQLite")
    parser.add_argument("--share", type=float, default=1, help="of the traffic, such as 0.25")
    parser.add_argument("--memory", default="", help="MARKOV_MEMORY_MB, in place of the default")
    parser.add_argument("--disk", default="", help="MARKOV_DISK_MB, in place of the default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = options.database or f"sqlite:///{folder}/bot.db"
        async with StandIn(rate_limits=True) as discord:
            community = Community(discord, Chatter(options.data))
            print(f"{len(community.channels):,} channels hold {await community.fill(url):,} tokens.")
            await run(community, url, options)


if __name__ == "__main__":
    asyncio.run(main())
