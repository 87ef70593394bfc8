"""Commands that manage chains: `chains`, `share`, `forget` and `optout`."""

import sys
from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from engine.errors import UserError
from engine.keys import ChainKey
from engine.options import Criteria, parse_duration
from engine.reports import LINGERING, counted
from trainer.session import Chain, Channel, describe, discord_id, key_from, share_hint, with_library
from trainer.terminal import note, result
lazy from engine.library import EVERYWHERE, Library

app = typer.Typer()


@app.command()
def chains() -> None:
    """List the stored chains, and where each is shared."""

    async def show(library: Library) -> None:
        for each in (listed := await library.chains()):
            name = f"channel {each.key.channel}" if each.key.channel else each.key
            where = "everywhere" if EVERYWHERE in each.shared else f"with {', '.join(each.shared)}"
            extras = "\tvectors" * each.has_vectors + f"\tshared {where}" * bool(each.shared)
            result(f"{name}\t{counted(each.messages, 'message')}\t{each.size / 2**20:.1f} MB{extras}")
        for key in await library.unshared_chat():
            note(share_hint(key))
        if not listed:
            note("There are no chains yet. Make one with `markov train FILE`.")

    with_library(show)


@app.command()
def share(
    name: Annotated[str, typer.Argument(help="A named chain.")],
    server: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Add a server; may be repeated.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Every server and direct message.")
    ] = False,
    nowhere: Annotated[bool, typer.Option("--nowhere", help="Take all sharing back.")] = False,
) -> None:
    """Say where the chat in a chain may speak in Discord. Its books speak everywhere.

    Training more chat into the chain takes all sharing back.
    """
    key = ChainKey.named(name)
    if bool(server) + everywhere + nowhere != 1:
        raise UserError("Say where: --server ID, --everywhere or --nowhere.")

    async def change(library: Library) -> set[int]:
        before = await library.summary(key)
        kept = [int(each) for each in before.shared if each != EVERYWHERE] if before and server else []
        servers = {*kept, *map(discord_id, server or [])}
        await library.share(key, None if everywhere else servers)
        return servers

    servers = ", ".join(map(str, sorted(with_library(change))))
    where = "everywhere" if everywhere else "nowhere" if nowhere else f"in these servers: {servers}"
    result(f"The chat in “{key}” now speaks {where}.")


def _erase(erasure: Callable[[Library], Awaitable[int]]) -> str:
    async def run(library: Library) -> int:
        count = await erasure(library)
        if library.forget.lingering:
            note(LINGERING)
        await library.prepare_all()
        return count

    return counted(with_library(run), "message")


@app.command()
def forget(
    author: Annotated[int | None, typer.Option(metavar="ID", help="One Discord user's messages.")] = None,
    since: Annotated[str | None, typer.Option(metavar="SPAN", help="The last 30m, 2h, 7d and so on.")] = None,
    file: Annotated[str, typer.Option(metavar="NAME", help="One file, as `stats` names it.")] = "",
    text: Annotated[str, typer.Option(metavar="PHRASE", help="The messages that hold a phrase.")] = "",
    speaker: Annotated[str, typer.Option(metavar="NAME", help="Those that a file gives to a speaker.")] = "",
    everything: Annotated[bool, typer.Option("--all", help="The whole chain.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before --all.")] = False,
    chain: Chain = None,
    channel: Channel = None,
) -> None:
    """Erase text from a chain, and from the database's bytes."""
    key, user = key_from(chain, channel), 0 if author is None else discord_id(author)
    criteria = Criteria(
        user, 0 if since is None else parse_duration(since), file, text.strip(), speaker.strip()
    )
    if everything == bool(criteria):
        raise UserError(
            "Say what to forget: --author, --since, --file, --text or --speaker (which combine), or else "
            "--all."
        )

    async def erase(library: Library) -> int:
        if everything:
            return await library.forget.everything([key])
        if not getattr(await library.summary(key), "size", 0):
            raise UserError(f"There is no text in {describe(key)}. See `markov chains`.")
        return await library.forget.messages([key], criteria)

    if everything and not yes:
        if not sys.stdin.isatty():
            raise UserError(f"This erases all of {describe(key)}. Add --yes to confirm.")
        typer.confirm(f"Erase all of {describe(key)}?", abort=True, err=True)
    result(f"Erased {_erase(erase)} from {describe(key)}.")


@app.command()
def optout(user: Annotated[int, typer.Argument(help="The user's Discord id.")]) -> None:
    """Erase one user from every chain, and never learn from them again."""
    result(
        f"Erased {_erase(lambda library: library.forget.opt_out(discord_id(user)))}. User {user} is opted "
        "out."
    )
