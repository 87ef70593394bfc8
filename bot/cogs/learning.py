"""Switches live learning on and off."""

from typing import Literal

from discord.ext import commands

from bot import markdown
from bot.commands.command import Trait, command
from bot.commands.context import Context
from bot.commands.notices import borrowing_notes, require_reading, tell_parent
from bot.services.history.catch_up import CatchUp
from engine.errors import UserError
from engine.library import Library
from engine.options import bare


class Learning(commands.Cog):
    def __init__(self, library: Library, catch_up: CatchUp) -> None:
        self._library, self._catch_up = library, catch_up

    @command("on | off", Trait.MANAGE, switch="Whether to learn")
    async def learn(self, ctx: Context, switch: Literal["on", "off"]) -> None:
        """Learn from new messages in this channel, or stop.

        Covers its public threads too. Off until someone switches it on, which posts a notice for members.
        """
        home, wanted = ctx.managed, bare(switch)
        if wanted not in ("on", "off"):
            raise UserError(f"Type {ctx.typed} learn on, or {ctx.typed} learn off.")
        if wanted == "off":
            await ctx.services.preferences.change(home, learning_since=0)
            await ctx.answer(f"Learning is off. What I have learned stays until `{ctx.typed} forget all`.")
            return
        require_reading(ctx)
        if not home.permissions_for(home.guild.me).view_channel:
            raise UserError("I need the View Channel permission here, to see new messages.")
        if not (ctx.interaction or ctx.can_post):
            raise UserError("I need the Send Messages permission here, to tell members.")
        if not ctx.preferences.learning_since:
            # Makes the chain, so that a delete is remembered even if it comes before its message.
            await self._library.learner.begin_history(home.id, home.guild.id)
            await ctx.services.preferences.change(home, learning_since=ctx.message.id, has_read=True)
            self._catch_up.start_fresh(home.id)
        notice = (
            f"**I am learning from new messages in {home.mention}** and its public threads, to make up "
            "sentences like them. A message that you edit or delete is forgotten.\n"
            f"`{ctx.typed} optout` erases yours and keeps them out; `{ctx.typed} privacy` says what I keep."
        )
        await ctx.answer(markdown.with_notes([notice], borrowing_notes(ctx)))
        await tell_parent(ctx, notice)
