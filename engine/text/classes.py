"""Sorts words into rough grammatical classes by their spelling alone, so that no class depends on a text.

Only English has a list. In another language nearly every word is OTHER or SHORT, and is compared as itself.
"""

import re

(
    OTHER, SHORT, NAME, PLURAL, NUMBER, CODE, ADJECTIVE,  # can be in a noun phrase
    ARTICLE, DETERMINER, POINTER, THAT, OBJECT,
    SUBJECT, SUBJECT_S, YOU, IT, THERE,
    AM, IS, HAVE_ID, WILL_ID,  # a subject with its verb: I'm, it's, I've, I'd
    BE, BE_S, WAS, HAVE, HAD, MODAL, MODAL_PAST,
    VERB, VERB_S, PAST, PARTICIPLE, ING, INFINITIVE,
    TO, OF, PREPOSITION, THAN, AND, BUT, IF, BECAUSE, WH, WHICH,
    ADVERB, NOT, ASIDE, PAUSE, STOP, QUESTION, MARK, END,
) = range(52)  # fmt: skip

_VERBS = """
    accept add agree allow appear apply ask assume avoid become begin believe belong break bring build buy
    call care carry catch cause change check choose come compile consider contain continue create cry decide
    delete depend deserve die disable draw drink eat enable enjoy exist expect explain fail fall feel find
    fix follow forget get give go guess happen hate hear help hold hope imagine include install keep kill
    know laugh learn leave let listen live look lose love make matter mean meet mind need pay play prefer
    pretend prevent provide put read realize recommend remain remember remove replace require return run
    save say see seem sell send show sit sleep solve sound speak spend stand start stay stop suck suggest
    suppose take talk teach tell thank think throw try turn understand use wait walk wanna want watch wear
    win wish wonder work worry write
""".split()  # noqa: SIM905
_LISTED = {
    ARTICLE: "a an another every each",
    DETERMINER: "the my your ur his our their thy whose its",
    POINTER: "this these those her some any no all both most many much more such other",
    THAT: "that",
    OBJECT: "me him us them thee myself yourself himself herself itself ourselves themselves anything nothing"
    " something everything",
    SUBJECT: "i we they thou",
    SUBJECT_S: "he she",
    YOU: "you u",
    IT: "it someone anyone everyone nobody somebody anybody everybody",
    THERE: "there",
    AM: "i'm im you're youre we're they're theyre",
    IS: "it's that's thats he's hes she's there's theres what's whats who's here's 'tis",
    HAVE_ID: "i've ive you've we've they've",
    WILL_ID: "i'll i'd you'll you'd he'll he'd she'll she'd we'll we'd they'll they'd it'll it'd let's",
    BE: "am are aren't arent ain't",
    BE_S: "is isn't isnt",
    WAS: "was were wasn't wasnt weren't",
    HAVE: "have has haven't havent hasn't hath",
    HAD: "had hadn't",
    MODAL: "do does don't dont doesn't doesnt can can't cant cannot will won't wont shall may must doth",
    MODAL_PAST: "did didn't didnt could couldn't couldnt would wouldn't wouldnt should shouldn't shouldnt"
    " might",
    VERB: " ".join(_VERBS),
    VERB_S: " ".join(
        re.sub("(?<=[^aeo])y$", "ie", re.sub("(?<=[sxoh])$", "e", verb)) + "s" for verb in _VERBS
    ),
    PAST: "became began bought broke brought built came caught chose drew drank drove ate fell felt flew"
    " forgot found gave got grew heard held kept knew lay led left lost made meant "
    "met paid ran rose said sang"
    " sat saw sent shook slept sold spent spoke stood struck taught thought threw told took understood went"
    " wore wrote",
    PARTICIPLE: "been broken chosen done drawn driven eaten fallen forgotten given gone grown hidden known"
    " seen shown spoken taken thrown written",
    INFINITIVE: "be",
    TO: "to",
    OF: "of",
    PREPOSITION: "about above across after against along among around at before behind below beside between"
    " beyond by during for from in inside into like near on onto over per through toward towards under upon"
    " via with within without",
    THAN: "than as",
    AND: "and or nor",
    BUT: "but so yet then",
    IF: "if when unless although though while once whenever",
    BECAUSE: "because cuz coz bc since until till whether whereas",
    WH: "what why how where",
    WHICH: "which who whom",
    ADVERB: "again almost already also always anyway away back down even ever here just maybe never now off"
    " often only out perhaps quite rather soon still too up very well yesterday today",
    NOT: "not",
    ASIDE: "ah btw eh haha hey hi hm hmm idk imo lmao lol oh ok okay pls please sorry tbh thanks tho thx wow"
    " wtf xd ye yea yeah yep yes",
    ADJECTIVE: "able bad best better big different easy enough few fine first good great hard high last"
    " little long new next nice old own possible real right same small sure true whole wrong",
    OTHER: "thing string king ring morning evening spring bed red speed hundred indeed family reply",
}
_CLASSES = {word: kind for kind, words in _LISTED.items() for word in words.split()}
_ENDINGS = {"ed": PAST, "ng": ING, "ly": ADVERB, "ss": OTHER, "us": OTHER, "is": OTHER, "'s": DETERMINER}
_CODE = re.compile(
    r"\w(?:[_=\\]|::|\(\)|/\w+/|:\d+:)|[a-z][A-Z][a-z]+[A-Z]"
    r"|^(?:/|--|0x|#inc)\w|[{}]|^[=<>&|;\[\]+]+$"
).search
_MARKS = {**dict.fromkeys(",;:，、—–-", PAUSE), "--": PAUSE, "?": QUESTION, "？": QUESTION}


def word_class(word: str) -> int:
    small = word.lower()
    if small in _CLASSES:
        return _CLASSES[small]
    if not (word.isalpha() and word[1:] == small[1:]) and _CODE(word):
        return CODE
    if not word[0].isalnum():
        return PAUSE if word in _MARKS else ASIDE
    if word[0].isdigit():
        return NUMBER
    if len(word) < 4:
        return SHORT
    if word[0].isupper() and small[-2:] != "'s":
        return NAME
    kind = _ENDINGS.get(small[-2:], PLURAL if small[-1] == "s" else OTHER)
    return OTHER if kind == ING and small[-3] != "i" else kind


def mark_class(mark: str, ends_sentence: bool) -> int:
    if mark in "{}[]=<>":
        return CODE
    return _MARKS.get(mark[-1] if ends_sentence else mark, STOP if ends_sentence else MARK)
