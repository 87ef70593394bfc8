"""`help`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import Choices, Trait, command, offer
from bot.commands.context import Context
from bot.commands.menu import Menu
from bot.commands.usage import details, heading, option_help
from engine.errors import UserError

_OVERVIEW = """\
**I make up sentences from what I am taught.**
`{say}` says something
`{say} the king` starts with your words
`{say} @member` or `as=Holmes` imitates
`{typed} about dragons` keeps a topic
**Play:** speakers, scene, invent
**Explore:** predict, score, graph, sources, similar, analogy, map, stats
**Your data:** privacy, mydata, optout, optin
**Managers:** setup, train, learn, use, chains, forget, ban, unban, settings
-# `{typed} help say` explains one."""


class Help(commands.Cog):
    def __init__(self, menu: Menu) -> None:
        self._menu = menu

    async def _complete_command(self, _: discord.Interaction, typed: str) -> Choices:
        return offer([name for name in self._menu.commands if typed.lower() in name])

    @command("[COMMAND]", Trait.PRIVATE, name="The command to explain")
    @app_commands.autocomplete(name=_complete_command)
    async def help(self, ctx: Context, name: str = "") -> None:
        """Show what I can do, or explain one command."""
        typed, menu = ctx.typed, self._menu
        wanted = " ".join(name.lower().split())
        if not wanted:
            await ctx.answer(
                _OVERVIEW.format(typed=typed, say="/markov say" if typed == "/markov" else typed)
            )
        elif found := menu.commands.get(wanted):
            options = [f"- `{form}` {meaning}" for form, meaning in option_help(found)]
            await ctx.answer("\n".join([f"`{heading(typed, wanted, found)}`", details(found), *options]))
        elif family := {each: found for each, found in menu.commands.items() if each.split()[0] == wanted}:
            lines = [f"`{heading(typed, each, found)}`\n{found.short_doc}" for each, found in family.items()]
            note = f"These need Manage Channels. `{typed} learn on` learns new messages as they come."
            await ctx.answer(markdown.with_notes(lines, [note]))
        else:
            near = menu.nearest(wanted)
            hint = f"Did you mean {near}?" if near else f"{typed} help lists them."
            raise UserError(f"There is no command “{name[:30]}”. {hint}")
