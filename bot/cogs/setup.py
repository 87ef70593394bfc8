"""`setup`: the whole server's voice, from one message with menus."""

from contextlib import suppress
from typing import Any

import discord
from discord.ext import commands

from bot import markdown
from bot.cogs.training import Training
from bot.commands.clicks import AskersView, run_click
from bot.commands.command import Group, Trait, command
from bot.commands.context import Context
from bot.commands.notices import learning_notice, require_reading
from bot.services.enrolment import Enrolment, describe
from bot.services.failures import NETWORK_ERRORS
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from bot.services.voices import Kind

_LEARNING = {
    "both": "Learn from past and new messages in the open channels",
    "new": "Learn only from new messages",
    "past": "Learn only from past messages",
}
_CHANCES = {
    "0": "Talk only when asked",
    "0.5": "Join in now and then (1 message in 200)",
    "2": "Join in often (1 in 50)",
}
_GAP = 120  # seconds, for a server that lets the bot join in


class Setup(commands.Cog):
    def __init__(
        self, preferences: PreferenceBook, prefixes: Prefixes, enrolment: Enrolment, training: Training
    ) -> None:
        self._preferences, self._prefixes, self._enrolment, self._training = (
            preferences,
            prefixes,
            enrolment,
            training,
        )

    @command("", Trait.MANAGE, Group.SERVER)
    async def setup(self, ctx: Context) -> None:
        """Choose what I learn from, where I talk and how often, for the whole server."""
        guild = ctx.whole_server()
        require_reading(ctx)
        survey = ctx.services.coverage.survey(guild, ctx.preferences.everyone)
        text = (
            "**Set me up.** Each channel will speak from all that its own readers can read, so nothing "
            "private "
            "gets out. Nothing changes until you press Start."
        )
        form = Form(ctx, self._enrolment, self._training)
        form.message = await ctx.answer(markdown.with_notes([text], describe(survey)), view=form)

    @commands.Cog.listener()
    async def on_guild_join(self, guild: discord.Guild) -> None:
        places = [each for each in guild.text_channels if each.permissions_for(guild.me).send_messages]
        if not places or self._preferences.of(guild).greeted:
            return
        await self._preferences.change(guild, greeted=True, joined=True)
        place = min(places, key=lambda each: (each != guild.system_channel, each.position))
        typed = self._prefixes.typed(place)
        command = "/markov server setup" if typed == "/markov" else f"{typed} setup"
        with suppress(*NETWORK_ERRORS):
            await place.send(f"Hello. I learn nothing until someone with Manage Server runs `{command}`.")


def _options(labels: dict[str, str]) -> list[discord.SelectOption]:
    return [
        discord.SelectOption(label=label, value=value, default=not at)
        for at, (value, label) in enumerate(labels.items())
    ]


class Form(AskersView):
    def __init__(self, ctx: Context, enrolment: Enrolment, training: Training) -> None:
        super().__init__(ctx, 840, "Setup timed out, and nothing was changed.")
        self._enrolment, self._training = enrolment, training
        self._learning, self._chance = "both", 0.0
        self._role: int | None = None
        self._places: list[int] = []

    @discord.ui.select(options=_options(_LEARNING), custom_id="setup-learn")
    async def learning(self, interaction: discord.Interaction, select: discord.ui.Select[Form]) -> None:
        self._learning = select.values[0]
        await interaction.response.defer()

    @discord.ui.select(
        cls=discord.ui.RoleSelect,
        placeholder="Gated server? The role that every member has",
        min_values=0,
        custom_id="setup-role",
    )
    async def role(self, interaction: discord.Interaction, select: Any) -> None:
        self._role = select.values[0].id if select.values else None
        await interaction.response.defer()

    @discord.ui.select(
        cls=discord.ui.ChannelSelect,
        placeholder="Where I talk; everywhere if you pick none",
        channel_types=[discord.ChannelType.text, discord.ChannelType.voice, discord.ChannelType.forum],
        min_values=0,
        max_values=25,
        custom_id="setup-talk",
    )
    async def places(self, interaction: discord.Interaction, select: Any) -> None:
        self._places = [each.id for each in select.values]
        await interaction.response.defer()

    @discord.ui.select(options=_options(_CHANCES), custom_id="setup-chance")
    async def chance(self, interaction: discord.Interaction, select: discord.ui.Select[Form]) -> None:
        self._chance = float(select.values[0])
        await interaction.response.defer()

    @discord.ui.button(label="Start", style=discord.ButtonStyle.success)
    async def start(self, interaction: discord.Interaction, _: discord.ui.Button[Form]) -> None:
        await run_click(interaction, "setup", self._apply)

    @discord.ui.button(label="Cancel")
    async def cancel(self, interaction: discord.Interaction, _: discord.ui.Button[Form]) -> None:
        self.stop()
        await interaction.response.edit_message(content="Nothing was changed.", view=None)

    async def _apply(self, ctx: Context) -> None:
        guild, book = ctx.whole_server(), ctx.services.preferences
        survey = self._enrolment.survey(guild, self._role)
        notice = learning_notice(ctx.services.prefixes.typed(ctx.home), "this server's open channels")
        await self.close(ctx, markdown.with_notes([notice], describe(survey)))
        assert ctx.interaction
        await self._enrolment.enrol(
            guild, self._role, survey, 0 if self._learning == "past" else ctx.interaction.id
        )
        places = list(filter(None, map(guild.get_channel, self._places)))
        gap = book.of(guild).gap or _GAP * bool(self._chance)
        await book.change(
            guild,
            use=[[Kind.SERVER, None, 1.0]],
            chance=self._chance,
            gap=gap,
            talk="no" if places else "yes",
        )
        await book.change_channels(places, talk="yes")
        ctx.audit(guild, "ran setup")
        await self._enrolment.tell_members(ctx.home, guild, survey, notice)
        if self._learning != "new":
            await self._training.read_server(ctx, self._role)
