"""What a channel's or a server's managers choose."""

import re
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import SCOPE, Trait, command, k_choices, offer, scope_choices
from bot.commands.context import Context
from bot.commands.overview import SERVER_ONLY, SETTINGS, describe, shown
from bot.services.failures import NotAllowed
from bot.services.retention import Retention
from engine.errors import UserError
from engine.library import UNSET
from engine.options import bare, parse_duration, parse_k, parse_number

_LONGEST_COOLDOWN, _SHORTEST_KEEP = 3600, 3600
_TALK = "no", "commands", "yes"


class ChannelSettings(commands.Cog):
    def __init__(self, retention: Retention) -> None:
        self._retention = retention

    @command(
        "",
        Trait.MANAGE,
        k="The usual words of context, or auto",
        alpha="The usual creativity, from 0 to 1",
        chance="The percentage of messages that I answer unprompted, such as 0.5",
        gap="The least time between unprompted messages, such as 2m",
        cooldown="Seconds between one member's commands: 0 for none, auto to allow short bursts",
        imitation="Whether members and a chat's speakers may be imitated",
        prefix="What typed commands start with",
        talk="Whether I talk: never, on commands alone, or also to mentions and by chance",
        users="The role that may use me",
        keep="Erase chat older than this, such as 90d; or forever",
        gifs="Whether to learn GIF links, and repeat those that three members have posted",
        slurs="Whether I may say slurs, in the whole server",
        moderators="The role that may manage me, in the whole server",
        log="The server's audit log",
        reset="Settings to take back, such as k,use",
        scope=SCOPE,
    )
    @app_commands.choices(talk=offer(list(_TALK)))
    @k_choices
    @scope_choices
    async def settings(
        self,
        ctx: Context,
        *,
        k: str | None = None,
        alpha: app_commands.Range[float, 0, 1] | None = None,
        chance: app_commands.Range[float, 0, 100] | None = None,
        gap: str | None = None,
        cooldown: str | None = None,
        imitation: bool | None = None,
        prefix: str | None = None,
        talk: str | None = None,
        users: discord.Role | None = None,
        keep: str | None = None,
        gifs: bool | None = None,
        slurs: bool | None = None,
        moderators: discord.Role | None = None,
        log: discord.TextChannel | None = None,
        reset: str = "",
        scope: str | None = None,
    ) -> None:
        """Show or change this channel's settings, or the server's.

        A channel's own setting wins over the server's. Only Manage Server changes `moderators` and `log`.
        """
        values = (
            k,
            alpha,
            chance,
            gap,
            cooldown,
            imitation,
            prefix,
            talk,
            users,
            keep,
            gifs,
            slurs,
            moderators,
            log,
        )
        changes = {
            name: _parsed(name, value)
            for name, value in zip(SETTINGS, values, strict=True)
            if value is not None
        }
        for name in reset.lower().replace(",", " ").split():
            if name not in (*SETTINGS, "use"):
                raise UserError(f"There is no setting “{name[:20]}”. They are {', '.join(SETTINGS)} and use.")
            changes[name] = UNSET
        target, wide = ctx.scope(scope), {name: changes.pop(name) for name in SERVER_ONLY if name in changes}
        if wide.keys() - {"slurs"} and not ctx.permissions_of_asker.manage_guild:
            raise NotAllowed(
                "You need the Manage Server permission to change the moderators' role or the log."
            )
        former_log = wide.get("log") is not None and ctx.preferences.log
        for place, own in ((ctx.whole_server() if wide else target, wide), (target, changes)):
            if own:
                entry = "set " + ", ".join(shown(name, value, quiet=True) for name, value in own.items())
                if former_log and own is wide:  # so that moving the log leaves a trace in it
                    ctx.audit(place, entry)
                await ctx.services.preferences.change(place, **own)
                ctx.audit(place, entry)
        if "keep" in changes:
            await self._retention.expire(ctx.server)
        lines, notes = describe(ctx, target)
        await ctx.answer(
            markdown.fit(
                "\n".join(
                    [
                        "Saved. " * bool(changes or wide) + lines[0],
                        *lines[1:],
                        *(f"-# {each}" for each in notes),
                    ]
                )
            )
        )


def _parsed(name: str, value: Any) -> Any:
    match name:
        case "k":
            return parse_k(value)
        case "cooldown":
            seconds = bare(value).removesuffix("s")
            return None if seconds == "auto" else parse_number(name, seconds, float, 0.0, _LONGEST_COOLDOWN)
        case "gap":
            return 0 if bare(value) in ("0", "none") else parse_duration(value, name)
        case "keep":
            if (
                0
                < (span := 0 if bare(value) in ("forever", "always") else parse_duration(value, name))
                < _SHORTEST_KEEP
            ):
                raise UserError("keep must be at least 1h, or forever. Note that m means minutes.")
            return span
        case "talk":
            if bare(value) not in _TALK:
                raise UserError(f"talk must be no, commands or yes, not “{value[:20]}”.")
            return bare(value)
        case "prefix" if not re.fullmatch(r"[^\s`<@\\/][^\s`<@\\]{0,19}", value):
            raise UserError(
                "prefix must be 1 to 20 characters, with no space, `, <, @ or \\, and not start with /."
            )
        case "moderators" if value.is_default():
            raise UserError("Everyone cannot be a moderator. reset=moderators takes the role back.")
        case "users" | "moderators":
            return 0 if value.is_default() else value.id
        case "log":
            if not (
                isinstance(value, discord.TextChannel) and value.permissions_for(value.guild.me).send_messages
            ):
                raise UserError(
                    "The log must be a text channel in which I have View Channel and Send Messages."
                )
            return value.id
    return value
