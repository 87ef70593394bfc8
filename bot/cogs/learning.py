"""Switches live learning on and off."""

from typing import Literal

import discord
from discord.ext import commands

from bot import markdown
from bot.commands.command import Trait, command
from bot.commands.context import Context
from bot.commands.notices import learning_notice, require_reading, tell_parent, voice_notes
from bot.services.enrolment import Enrolment, describe
from engine.errors import UserError
from engine.options import bare


class Learning(commands.Cog):
    def __init__(self, enrolment: Enrolment) -> None:
        self._enrolment = enrolment

    @command(
        "on | off [all]",
        Trait.MANAGE,
        switch="Whether to learn",
        all="Every channel that is open to everyone and not age-restricted, later ones too",
        role="With all, on a gated server: the role that counts as everyone",
    )
    async def learn(
        self,
        ctx: Context,
        switch: Literal["on", "off"],
        *,
        all: bool = False,
        role: discord.Role | None = None,
    ) -> None:
        """Learn from new messages in this channel or in all open ones, or stop.

        Covers public threads too. Off until someone switches it on, which posts a notice for members. A
        channel's
        own `learn off` outlasts `learn on all`.
        """
        home, wanted = ctx.managed, bare(switch)
        if wanted not in ("on", "off"):
            raise UserError(f"Type {ctx.typed} learn on, or {ctx.typed} learn off.")
        if role and not (all and wanted == "on"):
            raise UserError(f"role= goes with {ctx.typed} learn on all.")
        if wanted == "off":
            await (
                self._enrolment.stop_all(ctx.whole_server())
                if all
                else ctx.services.preferences.change(home, learning_since=0)
            )
            ctx.audit(home.guild if all else home, "switched learning off")
            await ctx.answer(
                f"Learning is off{' in every channel' * all}. What I have learned stays until `{ctx.typed} "
                "forget all`."
            )
            return
        require_reading(ctx)
        if not (ctx.interaction or ctx.can_post):
            raise UserError("I need the Send Messages permission here, to tell members.")
        await (self._learn_all(ctx, role.id if role else None) if all else self._learn_here(ctx))

    async def _learn_here(self, ctx: Context) -> None:
        home = ctx.managed
        if not home.permissions_for(home.guild.me).view_channel:
            raise UserError("I need the View Channel permission here, to see new messages.")
        await self._enrolment.start(home, ctx.message.id)
        ctx.audit(home, "switched learning on")
        notice = learning_notice(ctx.typed, f"new messages in {home.mention} and its public threads")
        await ctx.answer(markdown.with_notes([notice], voice_notes(ctx)))
        await tell_parent(ctx, notice)

    async def _learn_all(self, ctx: Context, role: int | None) -> None:
        guild = ctx.whole_server()
        survey = self._enrolment.survey(guild, role)
        await self._enrolment.enrol(guild, role, survey, ctx.message.id)
        ctx.audit(guild, "switched learning on in the open channels")
        notice = learning_notice(ctx.typed, "this server's open channels")
        await ctx.answer(markdown.with_notes([notice], describe(survey)))
        await self._enrolment.tell_members(ctx.home, guild, survey, notice)
