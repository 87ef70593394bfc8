"""Runs a typed command. Its options are read from the slash command's own declaration."""

import inspect
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import discord
from discord import AppCommandOptionType as Type
from discord.app_commands import Parameter
from discord.ext import commands

from bot import audience, failures
from bot.context import Context
from bot.declaring import Command, typed_name
from engine.errors import UserError
from engine.options import bare, parse_number, parse_switch, split_options

if TYPE_CHECKING:
    from bot.client import Ravenry

_RIGHTS = "optout", "optin", "privacy", "help"
_MENTIONS = {Type.user: re.compile(r"<@!?(\d{1,19})>"), Type.channel: re.compile(r"<#(\d{1,19})>")}


def command_in(bot: Ravenry, channel: int, content: str) -> str | None:
    """What follows the prefix in a command, or None if the message is none."""
    own_id = bot.user.id if bot.user else 0
    if found := _pattern(bot.prefix_in(channel), own_id).match(content):
        return content[found.end() :].lstrip(",:").strip()
    # A member's rights are within reach without knowing the channel's prefix.
    for prefix in (bot.settings.prefix, f"<@{own_id}>"):
        if found := _pattern(prefix, own_id).match(content):
            _, command, rest = bot.menu.find(text := content[found.end() :].strip())
            if command.name in _RIGHTS and not rest:
                return text
    return None


@lru_cache(maxsize=1024)
def _pattern(prefix: str, bot_id: int) -> re.Pattern[str]:
    # A mention may come first, which lets the bot read a command without the message-content intent.
    # "!markov" must not claim "!markovian", nor "." claim "...well".
    boundary = r"(?!\w)" if prefix[-1].isalnum() else r"(?=[\w\s<]|$)"
    # Phones put a space after "!", and Chinese and Japanese keyboards type it wide.
    typed = re.sub(r"^!(?=\w{4})", "[!！] ?", re.escape(prefix))
    return re.compile(rf"(?:<@!?{bot_id}>\s*)?{typed}{boundary}", re.IGNORECASE)


async def run(ctx: Context, text: str) -> None:
    ctx.invoked_with, command, rest = ctx.bot.menu.find(text)
    ctx.command = command
    try:
        await ctx.admit()
        await command(ctx, **await _arguments(ctx, command, rest))
    except Exception as error:
        await failures.report(ctx, error)
    finally:
        await ctx.stop_working()


async def before_slash(ctx: Context) -> None:
    """Admits a slash command, and reads its first field like typed text, for people who type all in there."""
    await ctx.admit()
    command: Any = ctx.command
    loose = options_of(command)[0]
    if loose and (text := ctx.kwargs.get(loose.name)):
        ctx.invoked_with = typed_name(command)
        try:
            ctx.kwargs |= {loose.name: ""} | await _arguments(ctx, command, text)
        except Exception as error:
            raise commands.CommandInvokeError(error) from None


@cache
def options_of(command: Command) -> tuple[Parameter | None, dict[str, Parameter]]:
    """The option that takes the loose words, and those that are typed by name."""
    assert command.app_command
    declared = inspect.signature(command.callback).parameters
    typed = [option for option in command.app_command.parameters if option.type is not Type.attachment]
    named = {each.name: each for each in typed if declared[each.name].kind is inspect.Parameter.KEYWORD_ONLY}
    return next((option for option in typed if option.name not in named), None), named


async def _arguments(ctx: Context, command: Command, text: str) -> dict[str, Any]:
    loose, named = options_of(command)
    text, given = split_options(text, named) if named else (text, {})
    for name, option in named.items():
        if option.type in _MENTIONS and (mentions := _MENTIONS[option.type].findall(text)):
            if len(set(mentions)) > 1:
                raise UserError(f"Name one {name} at a time.")
            given[name], text = mentions[0], " ".join(_MENTIONS[option.type].sub("", text).split())
        elif option.type is Type.boolean and not loose and bare(text) == name:
            given[name], text = "yes", ""
    arguments = {name: await _convert(ctx, named[name], value) for name, value in given.items()}
    if text and loose:
        arguments[loose.name] = await _with_names(ctx, text)
    elif text or (loose and loose.required):
        problem = f"I don't understand “{text[:40]}” there" if text else "Something is missing"
        usage = command.usage or " ".join(f"{name}=…" for name in named)
        form = f"{ctx.typed} {ctx.invoked_with} {usage}".strip()
        quoting = ' Put a name with spaces in quotes: file="my book.txt".' if "file" in given else ""
        raise UserError(f"{problem}. Type {form}, or see {ctx.typed} help {ctx.invoked_with}.{quoting}")
    return arguments


async def _with_names(ctx: Context, text: str) -> str:
    """Members and channels as the chain has learned them."""
    for kind, pattern in _MENTIONS.items():
        for mention in list(pattern.finditer(text))[:5]:
            found: Any = await _look_up(ctx, kind, int(mention[1]))
            if found and kind is Type.user:
                text = text.replace(mention[0], found.global_name or found.name)
            elif found and audience.is_public(found):
                text = text.replace(mention[0], f"#{found.name}")
    return text


async def _convert(ctx: Context, option: Parameter, text: str) -> Any:
    if option.type is Type.boolean:
        return parse_switch(option.name, text)
    if option.type in (Type.integer, Type.number):
        kind: Any = int if option.type is Type.integer else float
        number = text.removesuffix("%") if option.name == "chance" else text
        return parse_number(option.name, number, kind, option.min_value or 0, option.max_value or 0)
    if option.type in _MENTIONS:
        digits = re.fullmatch(r"(?:<[@#]!?)?([0-9]{1,19})>?", text)
        found = digits and await _look_up(ctx, option.type, int(digits[1]))
        if not found:
            raise UserError(f"I cannot find that {option.name}. Pick one from the list that Discord shows.")
        return found
    return text


async def _look_up(ctx: Context, kind: Type, number: int) -> object:
    if kind is Type.channel:
        return ctx.guild and ctx.guild.get_channel(number)
    try:
        # Someone who has left the server can still be named by id.
        return discord.utils.get(ctx.message.mentions, id=number) or await ctx.bot.fetch_user(number)
    except discord.NotFound:
        return None
