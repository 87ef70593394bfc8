"""Taking words back."""

from contextlib import suppress

import discord
from discord.ext import commands

from bot.commands.command import Trait, command
from bot.commands.context import Context
from bot.services import failures
from bot.services.jobs import Jobs
from engine.errors import UserError
from engine.keys import ChainKey
from engine.library import Library
from engine.options import parse_duration
from engine.reports import counted


class Erasure(commands.Cog):
    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library, self._jobs = library, jobs

    @command(
        "@member | since=2h | file=NAME | all",
        Trait.MANAGE,
        member="Erase this member's messages",
        since="Erase what was said in the last 30m, 2h, 7d…; a book counts from when it was trained",
        file="Erase what came from this file",
        all="Erase this channel's whole chain, after asking",
    )
    async def forget(
        self,
        ctx: Context,
        *,
        member: discord.User | None = None,
        since: str | None = None,
        file: str | None = None,
        all: bool = False,
    ) -> None:
        """Erase text from this channel's own chain.

        Given together, a member, a span and a file erase only what matches them all.
        """
        if all == bool(member or since or file):
            raise UserError("Say what to forget: @member, since=2h or file=NAME; or else all by itself.")
        if all:
            question = Confirmation(ctx, self._library, self._jobs)
            question.message = await ctx.answer(
                f"Erase everything that I have learned in {ctx.managed.mention}? This cannot be undone.",
                view=question,
            )
            return
        seconds = parse_duration(since) if since else None
        count = await self._library.forget.messages(
            ChainKey.of_channel(ctx.managed.id), member.id if member else None, seconds, file or None
        )
        await ctx.answer(f"Erased {counted(count, 'message')} from this channel's chain.")

    @command("", Trait.PRIVATE)
    async def optout(self, ctx: Context) -> None:
        """Erase your messages from every chain, and never learn from you again."""
        await self._library.forget.opt_out(ctx.author.id)
        # No count, which would tell this channel how much they say in other servers.
        await ctx.answer(
            "You are opted out. Your messages are erased from my chains in every server, and I will not "
            f"learn from you or imitate you. `{ctx.typed} optin` allows it again."
        )

    @command("", Trait.PRIVATE)
    async def optin(self, ctx: Context) -> None:
        """Let me learn from what you write from now on."""
        if await self._library.forget.opt_in(ctx.author.id):
            await ctx.answer(
                "You are opted in. I may learn what you write from now on, where learning is on."
            )
        else:
            await ctx.answer("You had not opted out, so nothing changes.")


class Confirmation(discord.ui.View):
    """The buttons under `forget all`."""

    def __init__(self, ctx: Context, library: Library, jobs: Jobs) -> None:
        super().__init__(timeout=60)
        self._ctx, self._library, self._jobs = ctx, library, jobs
        self.message: discord.Message | None = None

    async def interaction_check(self, interaction: discord.Interaction) -> bool:
        if interaction.user.id != self._ctx.author.id:
            refusal = "Only the member who asked can answer."
        elif not interaction.permissions.manage_channels:
            refusal = "You no longer have the Manage Channels permission here."
        else:
            return True
        await interaction.response.send_message(refusal, ephemeral=True)
        return False

    @discord.ui.button(label="Erase everything", style=discord.ButtonStyle.danger)
    async def erase(self, interaction: discord.Interaction, _: discord.ui.Button[Confirmation]) -> None:
        self.stop()
        await interaction.response.edit_message(content="Erasing…", view=None)
        home = self._ctx.managed
        try:
            await self._jobs.cancel(home.id)
            await self._library.channels.end_job(home.id)
            count = await self._library.forget.everything(ChainKey.of_channel(home.id))
            outcome = f"Erased {counted(count, 'message')}."
            if self._ctx.preferences.learning_since:
                outcome += f" I still learn from new ones, until `{self._ctx.typed} learn off`."
        except Exception as error:
            outcome = failures.explain(error, home.id)
        await interaction.edit_original_response(content=outcome)

    @discord.ui.button(label="Keep it")
    async def keep(self, interaction: discord.Interaction, _: discord.ui.Button[Confirmation]) -> None:
        self.stop()
        await interaction.response.edit_message(content="Nothing was erased.", view=None)

    async def on_timeout(self) -> None:
        if self.message:
            with suppress(*failures.NETWORK_ERRORS):
                await self.message.edit(content="No answer came, so nothing was erased.", view=None)
