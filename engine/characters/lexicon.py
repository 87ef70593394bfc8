"""The words that show who speaks: verbs of speech, pronouns and titles.

The lists are fullest for English. The shape of a dialogue tag carries most of the work in other languages.
"""

from enum import IntEnum


class Word:
    """Classes of token, as bits. They are plain ints, which numpy takes as they are."""

    (
        SAYS, GOES_ON, ANSWERS, HE, SHE, ME, HIS, HER, ARTICLE, OWNER, PREPOSITION, CONJUNCTION, COMMON,
        TITLE, PARTICLE, ADVERB, POSSESSIVE, PAUSE, DASH, ENDEARING, WRITING,
    ) = (1 << bit for bit in range(21))  # fmt: skip
    PRONOUN = HE | SHE | ME
    GRAMMAR = SAYS | PRONOUN | HIS | HER | ARTICLE | OWNER | PREPOSITION | CONJUNCTION | COMMON


class Gender(IntEnum):
    FEMALE = -1
    UNKNOWN = 0
    MALE = 1


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MALE_TITLES = _words("""
    mr mister sir lord master king prince duke count baron earl emperor uncle father brother monsieur m herr
    signor señor don ser squire князь граф господин дядя""")
_FEMALE_TITLES = _words("""
    mrs miss ms mistress lady dame queen princess duchess countess baroness empress aunt mother sister madam
    madame mme mademoiselle mlle frau fräulein signora señora doña княгиня княжна графиня госпожа тетя""")
_RANKS = _words("""
    dr doctor professor prof captain capt colonel col major general gen lieutenant lt sergeant sgt admiral
    inspector detective judge reverend rev bishop cousin maester agent officer commander""")
TITLES = _MALE_TITLES | _FEMALE_TITLES | _RANKS
# A woman so titled goes by her husband's name, so the bare name is not hers.
MARRIED = _words("mrs madame mme frau signora señora")
SAME_TITLE = {
    "mister": "mr", "doctor": "dr", "prof": "professor", "capt": "captain", "col": "colonel",
    "gen": "general", "lt": "lieutenant", "sgt": "sergeant", "rev": "reverend", "mme": "madame",
    "mlle": "mademoiselle", "m": "monsieur",
}  # fmt: skip

_MEN = _words("man boy gentleman fellow lad husband son nephew papa dad lordship youth grandfather host")
_WOMEN = _words("woman girl wife daughter niece mamma mama mum mom ladyship ma'am maid grandmother hostess")
GENDERS = dict.fromkeys(_MALE_TITLES | _MEN, Gender.MALE) | dict.fromkeys(
    _FEMALE_TITLES | _WOMEN, Gender.FEMALE
)
# "The" and one of these is whoever was just spoken of, not one person throughout a book.
ANYONE = (
    _MEN
    | _WOMEN
    | _words("""
    lady other others latter former voice one first second third child friend companion person people visitor
    mother father sister brother answer reply question words same two last rest""")
)

_GOES_ON = (
    "continued continues added adds resumed pursued proceeded went продолжал продолжала прибавил прибавила"
)
_ANSWERS = """
    replied replies answered answers returned rejoined retorted responded interrupted interposed objected
    agreed assented echoed countered отвечал отвечала ответил ответила répondit respondió antwortete"""
_SAYS = """
    said says say saying asked asks cried cries exclaimed remarked observed inquired enquired whispered
    whispers muttered murmured shouted shouts called repeated began demanded declared explained suggested
    thought screamed shrieked roared growled grumbled sighed laughed sobbed gasped groaned pleaded urged
    insisted protested admitted announced snapped stammered faltered ejaculated yelled told tells quoth saith
    mumbled hissed breathed mused queried persisted concluded commented offered warned ordered promised
    spoke snarled barked drawled сказал сказала говорил говорила спросил спросила проговорил проговорила
    подумал подумала думал думала dit demanda reprit s'écria ajouta dijo preguntó exclamó sagte fragte rief
    disse"""
_LISTS = {
    Word.SAYS: _SAYS,
    Word.SAYS | Word.GOES_ON: _GOES_ON,
    Word.SAYS | Word.ANSWERS: _ANSWERS,
    Word.SAYS | Word.HE: "dit-il demanda-t-il répondit-il reprit-il s'écria-t-il ajouta-t-il fit-il",
    Word.SAYS | Word.SHE: "dit-elle demanda-t-elle répondit-elle reprit-elle s'écria-t-elle fit-elle",
    Word.HE: "he he'd он il er él",
    Word.SHE: "she she'd она elle sie ella",
    Word.ME: "i i'd i'm i'll i've я je ich",
    Word.HIS: "his him himself ему",
    Word.HER: "her herself ей",
    Word.ARTICLE: "the a an le la el der die das",
    Word.OWNER: "his her my our their its your",
    Word.PREPOSITION: """
        to at of with for from by on in into upon about towards toward than after before over under behind
        beside between against like near through without round around к на с у о от для за à mit zu con""",
    Word.CONJUNCTION: """
        and but when while as then so that though although if because until till yet now whereupon which
        where here и но а когда et mais und aber y pero""",
    Word.COMMON: """
        it they we you me them us this these those there who whom what how why is was were are be been had
        has have do did does not no yes oh ah o well or nor very again all some once more too just still only
        out up down back off aloud rather quite almost half would could should will can may might must at
        last ok okay god""",
    Word.TITLE: " ".join(TITLES),
    Word.PARTICLE: "de du van von da di del",
    Word.ENDEARING: "dear dearest my good old poor little young oh o ah well yes no",
    Word.WRITING: "letter letters note read reading wrote written contents follows telegram inscription",
    Word.PAUSE: ", ; : -- — – ― ， ：",
    Word.DASH: "- -- — – ―",
}
_CLASSES: dict[str, int] = {}
for _bits, _text in _LISTS.items():
    _CLASSES |= {word: _CLASSES.get(word, 0) | _bits for word in _text.split()}


def plain(word: str) -> str:
    """A word as the lists hold it."""
    return word.casefold().removesuffix(".")


def classes_of(word: str) -> int:
    """The `Word` bits of a token's text."""
    if bits := _CLASSES.get(plain(word)):
        return bits
    if word.endswith(("'s", "s'")):
        return Word.POSSESSIVE
    return Word.ADVERB if word.endswith(("ly", "ing")) and len(word) > 5 and word.islower() else 0
