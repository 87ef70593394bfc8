"""The built-in ban list: the slurs of Darius Kazemi's wordfilter (MIT)."""

from functools import cache

from wordfilter import Wordfilter

# Its list also holds swearing, and words whose usual sense is harmless.
_ORDINARY = """
    beeyotch biatch bitch crazie crazy crip cuck cunt dick douchebag dumb fatass fatso gash gimp homo hooker
    idiot insane insanitie insanity lame lardass lunatic mick nip prostitute pussie pussy skank slut soyboy
    spade spook tits titt twat whore"""


@cache
def slurs() -> frozenset[str]:
    return frozenset(Wordfilter().blacklist) - set(_ORDINARY.split())
