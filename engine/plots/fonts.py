"""How labels are shortened, which fonts they need, and how wide they come out."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from matplotlib import font_manager
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.ft2font import FT2Font

_BUNDLED = "DejaVu Sans"  # comes with matplotlib; covers Latin, Greek and Cyrillic
_MAX_COLUMNS = 20


def shorten(label: str) -> str:
    """One line of at most _MAX_COLUMNS columns, a Chinese character taking two."""
    kept, columns = "", 0
    for character in " ".join(label.split()):
        if unicodedata.category(character) in ("Cc", "Cf", "Cs") or "\ufe00" <= character <= "\ufe0f":
            continue  # invisible, but many fonts would draw a box
        columns += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns > _MAX_COLUMNS:
            return kept[:-1] + "…"
        kept += character
    return kept or "␣"


def _preference(path: str) -> tuple[bool, bool, str]:
    name = Path(path).stem.lower()
    styled = any(style in name for style in ("bold", "italic", "oblique", "light", "thin", "black", "mono"))
    return styled, "sans" not in name, name


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def choose_fonts(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """Font families to try in turn, and the characters that no font on this machine has."""
    families = [_BUNDLED]
    missing = _lacking(font_manager.get_font(font_manager.findfont(_BUNDLED)), set("".join(labels)))
    # matplotlib's own list of fonts is cached for good, so it lacks any that were installed later.
    for path in sorted(font_manager.findSystemFonts(), key=_preference) if missing else []:
        try:
            font = FT2Font(path)
            still_missing = _lacking(font, missing)
            if still_missing == missing or not font.scalable:
                continue
            font_manager.fontManager.addfont(path)
        except OSError, RuntimeError:  # a damaged font, or one made of bitmaps
            continue
        families.append(font.family_name)
        missing = still_missing
        if not missing:
            break
    return families, missing


class Fonts:
    """Spells and measures a set of labels with this machine's fonts. Plain ASCII always works too."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._families, self._missing = choose_fonts(map(shorten, labels))
        self._ruler = RendererAgg(1, 1, 72)

    def spell(self, label: str) -> str:
        text = shorten(label)
        # Colour emoji fonts cannot be drawn, and a name says more than an empty box.
        if text[0] in self._missing and unicodedata.category(text[0]) in ("So", "Cn"):
            return shorten(f":{unicodedata.name(text[0], 'emoji').lower()}:")
        return "".join("\ufffd" if character in self._missing else character for character in text)

    def font(self, size: float) -> font_manager.FontProperties:
        return font_manager.FontProperties(family=self._families, size=size)

    def width(self, label: str, size: float) -> float:
        return self._ruler.get_text_width_height_descent(self.spell(label), self.font(size), ismath=False)[0]
