"""Fails if an upgrade of discord.py changes what bot/internals.py relies on."""

import discord

from bot import internals
from bot.commands.sync import _essence
from bot.internals import Post


async def test_a_page_of_history_reads_as_live_messages_do(server):
    first = await server.alice.send(server.channel, f"hello {server.bob.mention}")
    second = await server.bob.send(server.channel, "hello", reply_to=first)
    page = await internals.history_page(server.bot, server.channel.id, 2, 0)
    assert page == [Post.of(second), Post.of(first)] and page[0].reply_to == first.id


async def test_overwrites_are_those_of_the_public_interface(server):
    await server.overwrite(server.channel, server.bob, view_channel=False, send_messages=True)
    channel = server.bot.get_channel(server.channel.id)
    ((target, rule),) = channel.overwrites.items()
    assert list(internals.overwrites(channel)) == [(target.id, False, *(each.value for each in rule.pair()))]


async def test_a_server_can_be_dropped_from_the_cache(server):
    internals.remove_guild(server.bot, server.guild.id)
    assert server.bot.get_guild(server.guild.id) is None


async def test_typed_arguments_bypass_discord_pys_parser(server):
    assert "sample" in await server.send('!markov say "the n=1')


async def test_a_sync_notices_each_change(server):
    (root, _) = registered = await internals.registered_commands(server.bot)
    assert _essence(registered) == _essence(
        [each.to_dict(server.bot.tree) for each in server.bot.tree.get_commands()]
    )
    changes = {"contexts": [2], "integration_types": [1], "nsfw": True}
    for name, value in (changes | {"default_member_permissions": discord.Permissions.none().value}).items():
        assert _essence(root | {name: value}) != _essence(root)
