"""The buttons under a sentence. Their ids hold the request, so they outlive a restart with nothing stored."""

import json
import re
from enum import StrEnum
from typing import Any, NamedTuple, Self

import discord

_ID = "ravenry:(?P<action>[awsd])(?P<asker>[0-9]*):(?P<part>.*)"
_ROOM = 70  # characters of the request in each id, which may have 100
_WILDEST = 0.5


class Ask(NamedTuple):
    """A request for sentences, as it was typed."""

    start: str = ""
    about: bool = False
    member: int = 0
    options: dict[str, str] = {}  # noqa: RUF012 (never changed in place)

    def wilder(self, k: int | None, alpha: float) -> Self:
        """One step from the given k and alpha towards nonsense."""
        step = (
            {"k": str(min(k or 3, 3) - 1)}
            if k != 1
            else {"alpha": f"{max(alpha, min(_WILDEST, alpha + 0.1)):.2g}"}
        )
        return self._replace(options={**self.options, **step, "greedy": "no"})


class Action(StrEnum):
    AGAIN = "a"
    WILDER = "w"
    SOURCES = "s"
    DELETE = "d"


class SentenceButton(discord.ui.DynamicItem[discord.ui.Button[Any]], template=_ID):
    def __init__(self, action: Action, asker: int, part: str) -> None:
        super().__init__(
            discord.ui.Button(label=action.name.title(), custom_id=f"ravenry:{action}{asker}:{part}")
        )
        self.action, self.asker = action, asker

    @classmethod
    async def from_custom_id(cls, interaction: discord.Interaction, item: Any, match: re.Match[str]) -> Self:
        return cls(Action(match["action"]), int(match["asker"]), match["part"])

    async def callback(self, interaction: discord.Interaction) -> None:
        interaction.client.dispatch("sentence_button", interaction, self.action, self.asker)


def buttons_for(ask: Ask, asker: int) -> discord.ui.View:
    actions, text = list(Action), _encoded(ask)
    if len(text) > _ROOM * len(actions):  # too long to repeat, but tracing needs only the voice
        actions, text = (
            actions[2:],
            _encoded(Ask(member=ask.member, options={"from": ask.options.get("from", "")})),
        )
        text = text if len(text) <= _ROOM * len(actions) else ""
    view = discord.ui.View(timeout=None)
    for place, action in enumerate(actions):
        view.add_item(SentenceButton(action, asker, text[place * _ROOM :][:_ROOM]))
    view.stop()  # or discord.py would keep it for as long as the process runs
    return view


def _encoded(ask: Ask) -> str:
    return json.dumps(ask, ensure_ascii=False, separators=(",", ":"))


def ask_of(message: discord.Message) -> Ask:
    """The request that a message's buttons hold; without any, a plain one."""
    ids = [
        getattr(each, "custom_id", "") or ""
        for row in message.components
        for each in getattr(row, "children", ())
    ]
    text = "".join(found["part"] for each in ids if (found := re.fullmatch(_ID, each)))
    return Ask(*json.loads(text)) if text else Ask()
