"""Tells commands, to this bot or to another, from speech."""

import re
from functools import lru_cache

# Words that bots commonly answer to. They count after any prefix, in any case, whatever follows.
_BOT_WORDS = (
    "8ball|afk|avatar|bal|balance|ban|bump|clear|daily|help|inv|inventory|invite|join|kick|leaderboard"
    "|leave|level|loop|lyrics|me|meme|mute|np|pause|ping|play|poll|prefix|profile|purge|queue|rank"
    "|remind|remindme|resume|roll|serverinfo|shuffle|skip|start|stats|stop|unban|unmute|userinfo"
    "|volume|wa|warn|weather|whois|work"
)
# Words that follow a dot, a slash or a dash in ordinary speech.
_NO_COMMANDS = (
    r"net|com|org|exe|txt|png|jpe?g|gif|zip|py|js|sh|so|deb|iso|conf\w*|cfg|env|git\w*|\w+rc|ssh|json|cpp|dll"
    "|etc|usr|var|tmp|home|dev|bin|sbin|lib|opt|mnt|proc|sys|boot|root|media|ish|ing|and|but|or|the|it|is|you"
)
_OTHER_COMMAND = (
    rf"!!?[^\W\d_]|!8ball|(?:[?$%&+=~>,./;-]|;;|[a-z]{{1,2}}[!?.])(?:{_BOT_WORDS})(?:\s|@|$)"
    # Any word in small letters: after a mark that starts no speech, or after one that may, in a short
    # message.
    r"|(?-i:(?:(?:[?$%&=;]|;;)[a-z]|[b-df-hj-np-tv-xz]{1,3}[!;])[a-z]{1,20}(?:\s|$)"
    rf"|[.,+~/-](?!(?:{_NO_COMMANDS})\b)[a-z]{{2,20}}(?: +\S+){{0,4}} *$)"
)


def is_command(text: str, prefix: str = "!markov") -> bool:
    """Whether a message is addressed to this bot, or evidently to another."""
    return _any_command(prefix).match(text) is not None


def prefix_pattern(prefix: str) -> str:
    """The source of a regex for a prefix at the start of a command. Compile it to ignore case."""
    # "!markov" must not claim "!markovian", nor "." claim "...well".
    boundary = r"(?!\w)" if prefix[-1].isalnum() else "" if prefix.startswith("<@") else r"(?=[\w\s<]|$)"
    # Phones put a space after "!", and Chinese and Japanese keyboards type it wide.
    return re.sub(r"^!(?=\w{4})", "[!！] ?", re.escape(prefix)) + boundary


@lru_cache(maxsize=256)
def _any_command(prefix: str) -> re.Pattern[str]:
    own = prefix_pattern(prefix) + "|" if prefix else ""
    return re.compile(rf"\s*+(?:{own}{_OTHER_COMMAND})", re.IGNORECASE)
