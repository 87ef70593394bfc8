"""A stand-in for Discord on loopback, for testing and timing the real bot process.

    async with StandIn() as discord:
        channel = discord.add_channel(discord.add_guild())
        async with BotProcess(discord, env={"MARKOV_EXAMPLE": "1"}) as bot:
            reply = await discord.ask(channel, "!markov k=3")
            print(reply.text, reply.latency, bot.rss())
            code, seconds = await bot.terminate()
            await bot.start()  # the same folder, so the same database

StandIn(shards=1, content_intent=True, rate_limits=False)
    Building    add_guild, add_channel, add_thread, add_user, add_history; remove_guild, remove_channel
    People      admin owns every guild; member, and anyone from add_user, has only @everyone's rights
    Talking     say, ask, slash, edit, delete, bulk_delete; member is the default author
    Listening   wait_for; sent (the bot's messages and edits), commands (as last synced),
                unknown (requests that the stand-in does not serve, answered 404)
    Faults      fail (429 or 403 on chosen routes), drop_connections

BotProcess(discord, command=, env=, token=, database_url=, shards=, ready_text=)
    start, terminate, kill, wait, wait_until_ready, wait_for_log, rss, own_memory, log, folder. Entering
    it starts it and raises BotExited, with the exit code and the log, if it ends before it is ready.

Events that happen while no bot is connected change the history and are never replayed, as on Discord.
Roles, buttons and most slash options are left to the in-process tests. discord.py's own
pauses are kept: five seconds between shards, and two before `on_ready`.
"""

from tests.standin.model import Channel, Guild, Message, User
from tests.standin.process import BotExited, BotProcess
from tests.standin.server import StandIn

__all__ = ["BotExited", "BotProcess", "Channel", "Guild", "Message", "StandIn", "User"]
