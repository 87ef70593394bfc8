"""Reads typed arguments by the slash command's own declaration, and completes words."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import discord
from discord import AppCommandOptionType as Type
from discord.app_commands import Parameter
from discord.ext import commands

from bot.commands.checks import require_welcome
from bot.commands.command import Choices, offer
from bot.commands.context import Context
from bot.services import audience
from engine.errors import UserError
from engine.options import bare, parse_number, parse_switch, split_options
from engine.voice import Voice

_BLEND = re.compile(r",|:\d")
_MENTIONS = {Type.user: re.compile(r"<@!?(\d{1,19})>"), Type.channel: re.compile(r"<#(\d{1,19})>")}
_CONVERTERS: dict[Type, Any] = {
    Type.user: commands.UserConverter,
    Type.channel: commands.GuildChannelConverter,
    Type.role: commands.RoleConverter,
}


async def read_arguments(ctx: Context) -> None:
    """Fill `ctx.kwargs` from typed text. People also type it all into a slash command's first field."""
    loose = ctx.command.loose
    try:
        if not ctx.interaction:
            ctx.kwargs = await _arguments(ctx, ctx.text)
        elif loose and (text := ctx.kwargs.get(loose.name)):
            ctx.invoked_with = ctx.command.typed_name
            ctx.kwargs |= {loose.name: ""} | await _arguments(ctx, text)
    except Exception as error:
        raise commands.CommandInvokeError(error) from None


async def complete_word(interaction: discord.Interaction[Any], typed: str) -> Choices:
    """Finish the last word from the voice that speaks there."""
    before, space, last = typed.rpartition(" ")
    return await _complete(
        interaction, lambda voice: [before + space + word for word in voice.complete(last)]
    )


async def complete_speaker(interaction: discord.Interaction[Any], typed: str) -> Choices:
    before, comma, last = typed.rpartition(",")

    def names(voice: Voice) -> list[str]:
        found = (
            each for each in voice.speakers() if last.strip().casefold() in " ".join(each.names).casefold()
        )
        return [f"{before}{comma} {each.name}".strip() for each in islice(found, 25)]

    return await _complete(interaction, names)


async def _complete(interaction: discord.Interaction[Any], question: Callable[[Voice], list[str]]) -> Choices:
    ctx: Context = await interaction.client.get_context(interaction)
    with suppress(UserError, commands.CheckFailure):
        ctx.command = ctx.services.menu.commands["say"]
        require_welcome(ctx)
        if ctx.services.compiled.is_set():
            found, gate = await (await ctx.voice()).ask(question), ctx.gate
            return offer([each for each in found if gate.bare(each) == each])
    return []


async def _arguments(ctx: Context, text: str) -> dict[str, Any]:
    loose, named = ctx.command.loose, ctx.command.named
    text, given = split_options(text, named) if named else (text, {})
    for name, option in named.items():
        if (
            name in ("member", "channel")
            and not (name == "channel" and _BLEND.search(text))
            and (mentions := _MENTIONS[option.type].findall(text))
        ):
            if len(set(mentions)) > 1:
                raise UserError(f"Name one {name} at a time.")
            given[name], text = mentions[0], " ".join(_MENTIONS[option.type].sub("", text).split())
        elif option.type is Type.boolean and (name == "all" or not loose) and name in map(bare, text.split()):
            given[name], text = "yes", " ".join(word for word in text.split() if bare(word) != name)
    arguments = {named[name].name: await _convert(ctx, named[name], value) for name, value in given.items()}
    if text and loose:
        arguments[loose.name] = text if loose.name in ("name", "speakers") else await _with_names(ctx, text)
    elif text or (loose and loose.required):
        problem = f"I don't understand “{text[:40]}” there" if text else "Something is missing"
        usage = ctx.command.usage or " ".join(f"{name}=…" for name in named)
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
            elif found and audience.Audience(found.guild).is_public(found):
                text = text.replace(mention[0], f"#{found.name}")
    return text


async def _convert(ctx: Context, option: Parameter, text: str) -> Any:
    if option.type is Type.boolean:
        return parse_switch(option.display_name, text)
    if option.type in (Type.integer, Type.number):
        kind: Any = int if option.type is Type.integer else float
        number = text.removesuffix("%") if option.name == "chance" else text
        return parse_number(option.name, number, kind, option.min_value or 0, option.max_value or 0)
    if option.type is Type.role and ctx.guild and bare(text) in ("@everyone", "everyone"):
        return ctx.guild.default_role
    if option.type in _CONVERTERS:
        digits = re.fullmatch(r"(?:<[@#][!&]?)?([0-9]{1,19})>?[,.]?", text)
        found = digits and await _look_up(ctx, option.type, int(digits[1]))
        if not found:
            raise UserError(f"I cannot find that {option.name}. Pick one from the list that Discord shows.")
        return found
    return text


async def _look_up(ctx: Context, kind: Type, number: int) -> object:
    converter: Any = _CONVERTERS[kind]()
    with suppress(commands.BadArgument):
        # Someone who has left can still be named by id. Outside a server, a channel would be sought in all.
        return (ctx.guild or kind is Type.user) and await converter.convert(ctx, str(number))
    return None
