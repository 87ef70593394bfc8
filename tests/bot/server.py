"""A simulated server, and short ways to act in it."""

import itertools

import discord
from simcord.backend.models import Overwrite
from simcord.builders import ChannelHandle

from engine.errors import NoChainError
from engine.keys import ChainKey
from engine.selection import Selection
from tests.library.helpers import voice_of

PUBLIC_THREAD, PRIVATE_THREAD = 11, 12
BOOK = "\n".join(
    f"The {who} {did} the {what} {where} and nobody {knew} about it."
    for who, did, what, where, knew in itertools.islice(
        itertools.product(
            ("raven", "queen", "knight", "miller"),
            ("stole", "found", "hid"),
            ("crown", "letter", "key"),
            ("in the tower", "under the bridge", "behind the mill"),
            ("knew", "spoke", "cared"),
        ),
        0,
        None,
        7,
    )
).encode()


class Server:
    def __init__(self, env):
        self.env, self.bot, self.library = env, env.bot, env.bot.library
        self.guild = env.create_guild(shard_id=0)
        managers = self.guild.create_role("Managers", permissions=discord.Permissions(manage_channels=True))
        self.admin = self.guild.add_member(env.create_user("admin"), roles=[managers])
        owners = self.guild.create_role("Owners", permissions=discord.Permissions(manage_guild=True))
        self.owner = self.guild.add_member(env.create_user("owner"), roles=[owners])
        self.alice = self.guild.add_member(env.create_user("alice"))
        self.bob = self.guild.add_member(env.create_user("bob"))
        self.channel = self.guild.create_text_channel("general")
        self.last = None

    async def open(self):
        await self.env.settle()
        await self.slash("settings", cooldown="0")

    async def send(self, text, by=None, at=None, **extras):
        """What the bot then posts there, or None."""
        channel = at or self.channel
        sent = await (by or self.admin).send(channel, text, **extras)
        replies = [each for each in channel.history() if each.id > sent.id]
        self.last = replies[0] if replies else None
        return self.last and self.last.content

    async def prefix(self, name, words="", /, by=None, at=None, upload=None, **options):
        typed = [f"{option}={getattr(value, 'mention', value)}" for option, value in options.items()]
        text = " ".join(["!markov", name, words, *typed])
        return await self.send(text, by, at, attachments=[upload] if upload else [])

    async def slash(self, name, words="", /, by=None, at=None, upload=None, **options):
        if words:
            options[self.bot.menu.commands[name].loose.name] = words
        if upload:
            options["file"] = upload
        result = await (by or self.admin).slash(
            at or self.channel, self.bot.menu.commands[name].app_command.qualified_name, **options
        )
        self.last = result.response if result.response and result.response.content else result.followups[0]
        return self.last.content

    async def train(self, text=BOOK, at=None, name="book.txt"):
        return await self.prefix("train", at=at, upload=(name, text))

    async def knows(self, word, channel=None):
        """Whether a channel's own chain holds the word."""
        try:
            return word in await voice_of(
                self.library, Selection.of(ChainKey.of_channel((channel or self.channel).id))
            ).complete(word)
        except NoChainError:
            return False

    async def thread(self, kind=PUBLIC_THREAD, parent=None):
        backend = self.env.backend
        made = backend.create_thread((parent or self.channel).id, "thread", self.admin.id, type=kind)
        for user in (self.admin, self.alice, backend.bot_user):
            backend.add_thread_member(made.id, user.id)
        await self.env.settle()
        return ChannelHandle(self.env, self.guild, made)

    async def overwrite(self, channel, who, **permissions):
        allow, deny = discord.PermissionOverwrite(**permissions).pair()
        is_member = who.id not in self.env.backend.get_guild(self.guild.id).roles
        self.env.backend.set_overwrite(channel.id, Overwrite(who.id, int(is_member), allow.value, deny.value))
        await self.env.settle()

    async def hide(self, channel):
        """From everyone but the admin and the bot."""
        await self.overwrite(channel, self.guild.default_role, view_channel=False)
        for who in (self.admin, self.bot.user):
            await self.overwrite(channel, who, view_channel=True)

    async def deny_bot(self, **permissions):
        """simcord's bot has every permission through its role, so this takes the role's away too."""
        backend = self.env.backend
        for role in self.guild.me.roles[1:]:
            backend.edit_role(self.guild.id, role.id, {"permissions": 0})
        await self.overwrite(self.channel, self.bot.user, **dict.fromkeys(permissions, False))
