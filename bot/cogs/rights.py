"""What any member can do about their own words."""

import asyncio
import io
import json
import zipfile
from datetime import UTC, datetime
from importlib import resources

import discord
from discord.ext import commands

from bot import markdown
from bot.commands.command import Group, Trait, command
from bot.commands.context import Context
from bot.commands.erasing import lingering
from bot.services.audience import is_private_thread
from engine.library import Kept, Library
from engine.reports import counted

_LARGEST_FILE = 8 << 20


class Rights(commands.Cog):
    def __init__(self, library: Library) -> None:
        self._library = library
        self._exporting = asyncio.Lock()

    @command("", Trait.PRIVATE)
    async def privacy(self, ctx: Context) -> None:
        """Show what I keep, and how to have it erased."""
        settings = ctx.services.settings
        policy = resources.files("bot").joinpath("privacy.md").read_text(encoding="utf-8")
        notes = [
            f"Contact: {markdown.fit(settings.contact, 150) or 'ask this server’s admins who runs the bot.'}"
        ]
        if settings.privacy_url:
            notes.append(f"The operator's own policy: <{settings.privacy_url}>")
        if not settings.read_messages:
            notes.append("Learning from messages is switched off in every server.")
        await ctx.answer(
            markdown.with_notes([policy.strip().replace("!markov", ctx.typed)], [_here(ctx), *notes])
        )

    @command("[imitation]", Trait.PRIVATE, imitation="Keep your words, and only forbid imitating you")
    async def optout(self, ctx: Context, *, imitation: bool = False) -> None:
        """Erase your messages from every chain, and never learn from you again."""
        if imitation:
            await self._library.forget.forbid_imitation(ctx.author.id)
            await ctx.answer(
                f"I will not imitate you, in any server. Your words stay. `{ctx.typed} optin` allows it "
                "again."
            )
            return
        await self._library.forget.opt_out(ctx.author.id)
        # No count, which would tell this channel how much they say in other servers.
        await ctx.answer(
            "You are opted out. Your messages are erased from my chains in every server, and I will not "
            f"learn from you or imitate you. `{ctx.typed} optin` allows it again.{lingering(self._library)}"
        )

    @command("", Trait.PRIVATE)
    async def optin(self, ctx: Context) -> None:
        """Let me learn from what you write from now on, and imitate you."""
        if await self._library.forget.opt_in(ctx.author.id):
            await ctx.answer(
                "You are opted in. I may learn what you write from now on, where learning is on."
            )
        else:
            await ctx.answer("You had not opted out, so nothing changes.")

    @command("", Trait.PRIVATE, Group.DATA)
    async def mydata(self, ctx: Context) -> None:
        """Get a file of all that I keep of yours, in private."""
        async with self._library.limiter.turn("mydata", ctx.server), self._exporting:
            kept, choices = (
                await self._library.written_by(ctx.author.id),
                await self._library.forget.choices_of(ctx.author.id),
            )
            facts = {
                "user": str(ctx.author.id),
                "opted_out": bool(choices.opted_out),
                "imitation": not choices.not_imitated,
            }
            files = await asyncio.to_thread(_files, facts, kept)
        for number, file in enumerate(files, 1):
            text = f"I keep {counted(len(kept), 'message')} of yours. `{ctx.typed} optout` erases them."
            await ctx.answer_in_private(
                text + f" Part {number} of {len(files)}." * (len(files) > 1), file=file
            )


def _here(ctx: Context) -> str:
    if not ctx.home or is_private_thread(ctx.channel):
        return "I never learn from this conversation."
    if ctx.services.coverage.since(ctx.home):
        return "I am learning from new messages in this channel."
    earlier = " I may hold earlier ones." * ctx.preferences.has_read
    return f"I am not learning from new messages in this channel.{earlier}"


def _files(facts: dict[str, object], kept: list[Kept]) -> list[discord.File]:
    """One JSON file; zipped, and then split, as far as Discord's size limit needs."""
    messages = [
        {"time": datetime.fromtimestamp(each.time, UTC).isoformat(), "text": each.text}
        | {"channel": str(each.channel or each.chain.channel or ""), "id": str(each.message or "")}
        | ({} if each.channel else {"from_a_file": True, "name": each.speaker})
        for each in kept
    ]
    data = json.dumps(facts | {"messages": messages}, ensure_ascii=False, indent=1).encode()
    if len(data) <= _LARGEST_FILE:
        return [discord.File(io.BytesIO(data), "mydata.json")]
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mydata.json", data)
    if packed.tell() > _LARGEST_FILE:
        return _files(facts, kept[: len(kept) // 2]) + _files(facts, kept[len(kept) // 2 :])
    packed.seek(0)
    return [discord.File(packed, "mydata.zip")]
