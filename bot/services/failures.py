"""Puts any failure into a sentence."""

import logging
import math

import aiohttp
import discord
from discord import app_commands
from discord.ext import commands

from bot.gate import Gate
from engine.errors import StoreError, UserError
from engine.reports import counted

log = logging.getLogger(__name__)

NETWORK_ERRORS = discord.HTTPException, aiohttp.ClientError, ConnectionError, TimeoutError


class NotAllowed(commands.CheckFailure):
    """A refusal. Its message is Markdown, for the asker."""


class Silenced(NotAllowed):
    """A refusal that only an interaction gets, as that can be answered in private."""


class TooSoon(commands.CheckFailure):
    def __init__(self, seconds: float, told: bool) -> None:
        self.seconds = seconds
        self.told = told  # about this same wait


def explain(error: Exception, channel: int, gate: Gate) -> str:
    """A sentence for the asker. What only the operator can mend goes to the log."""
    if isinstance(error, NotAllowed):
        return str(error)
    if isinstance(error, TooSoon):
        return f"Not so fast. Try again in {counted(math.ceil(error.seconds), 'second')}."
    if isinstance(error, StoreError):
        log.error("%s", error)
        return "My database has a problem, so that is not done. Try again soon, or tell whoever runs me."
    if isinstance(error, UserError):
        return gate.plain(str(error))
    if isinstance(error, app_commands.TransformerError):
        return "I cannot use one of those options. Pick a value from the list that Discord shows."
    if isinstance(error, discord.Forbidden):
        log.warning("Discord refused a request in channel %d: the bot lacks a permission.", channel)
        return (
            "Discord refused me. I need View Channel, Send Messages, Read Message History and Attach Files."
        )
    if isinstance(error, NETWORK_ERRORS):
        log.warning("A request in channel %d failed: %s.", channel, getattr(error, "status", "no answer"))
        return "Discord did not answer me properly. Try again."
    log.error("A bug showed in channel %d.", channel, exc_info=error)
    return "Something went wrong on my side. It is in my log, for whoever runs me."
