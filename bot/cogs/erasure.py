"""`forget`."""

import discord
from discord.ext import commands

from bot.commands.clicks import AskersView, run_click
from bot.commands.command import SCOPE, Trait, command, scope_choices
from bot.commands.context import Context
from bot.commands.erasing import chains_in, erase, lingering
from bot.commands.notices import named_chain
from bot.services.audience import chat_channels
from bot.services.history.job import HistoryJobs
from engine.errors import UserError
from engine.keys import ChainKey
from engine.library import Library
from engine.options import Criteria, parse_duration
from engine.reports import counted


class Erasure(commands.Cog):
    def __init__(self, library: Library, history: HistoryJobs) -> None:
        self._library, self._history = library, history

    @command(
        "@member | since=2h | file=NAME | text=PHRASE | speaker=NAME | all",
        Trait.MANAGE,
        member="Erase this member's messages",
        since="Erase what was said in the last 30m, 2h, 7d…; a book counts from when it was trained",
        file="Erase what came from this file",
        text="Erase the messages that hold this phrase, and keep them out",
        speaker="Erase what a file gives to this speaker",
        all="Erase the whole chain, after asking",
        name="One of this server's named chains, instead",
        scope=SCOPE,
    )
    @scope_choices
    async def forget(
        self,
        ctx: Context,
        *,
        member: discord.User | None = None,
        since: str | None = None,
        file: str = "",
        text: str = "",
        speaker: str = "",
        all: bool = False,
        name: str = "",
        scope: str | None = None,
    ) -> None:
        """Erase text from this channel's own chain, or from all of the server's.

        Given together, the options erase only what matches them all.
        """
        criteria = Criteria(
            member.id if member else 0,
            parse_duration(since) if since else 0,
            file,
            text.strip(),
            speaker.strip(),
        )
        target, named = ctx.scope(scope), named_chain(ctx, name) if name else None
        if all == bool(criteria):
            raise UserError(
                "Say what to forget: @member, since=2h, file=NAME, text=PHRASE or speaker=NAME; or else "
                "all by itself."
            )
        if named and not await self._library.summary(named):
            raise UserError(f"This server has no chain named “{named.name}”. {ctx.typed} chains lists them.")
        if not all:
            await ctx.answer(await erase(ctx, self._library, target, criteria, named))
            return
        where = (
            f"`{named.name}`"
            if named
            else "this server"
            if isinstance(target, discord.Guild)
            else target.mention
        )
        question = Confirmation(ctx, self._library, self._history, scope, name)
        question.message = await ctx.answer(
            f"Erase everything that I have learned in {where}? This cannot be undone.", view=question
        )


class Confirmation(AskersView):
    """The buttons under `forget all`."""

    def __init__(
        self, ctx: Context, library: Library, history: HistoryJobs, scope: str | None, name: str
    ) -> None:
        super().__init__(ctx, 60, "No answer came, so nothing was erased.")
        self._library, self._history, self._scope, self._name = library, history, scope, name

    @discord.ui.button(label="Erase everything", style=discord.ButtonStyle.danger)
    async def erase(self, interaction: discord.Interaction, _: discord.ui.Button[Confirmation]) -> None:
        await run_click(interaction, "forget", self._erase)

    async def _erase(self, ctx: Context) -> None:
        scope, named = ctx.scope(self._scope), named_chain(ctx, self._name) if self._name else None
        await self.close(ctx, "Erasing…")
        keys = [named] if named else await chains_in(self._library, scope)
        if not named:
            await self._history.cancel(scope)
            for each in chat_channels(scope) if isinstance(scope, discord.Guild) else ():
                await self._history.cancel(each)
            keys += [ChainKey.of_server(scope.id)] * isinstance(scope, discord.Guild)
        count = counted(await self._library.forget.everything(keys), "message")
        ctx.audit(scope, f"erased all {count}{' of a named chain' * bool(named)}")
        outcome = f"Erased {count}."
        if not named and ctx.services.coverage.since(ctx.managed):
            outcome += (
                f" I still learn from new ones, until `{ctx.services.prefixes.typed(ctx.home)} learn off`."
            )
        assert ctx.interaction
        await ctx.interaction.edit_original_response(content=outcome + lingering(self._library))

    @discord.ui.button(label="Keep it")
    async def keep(self, interaction: discord.Interaction, _: discord.ui.Button[Confirmation]) -> None:
        self.stop()
        await interaction.response.edit_message(content="Nothing was erased.", view=None)
