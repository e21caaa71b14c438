"""How personal details show in a text: by their own shape, or by the words before them."""

import re
from collections.abc import Iterator

WORD = r"[^\W\d_]{2,30}(?:['’-][^\W\d_]{2,30})?"
_CAPITAL = rf"(?=[A-ZÀ-ÖØ-ÞĀ-ŽА-Я]){WORD}"
_CAPITALS = rf"{_CAPITAL}(?: {_CAPITAL}){{0,2}}"
_NAMED = re.compile(
    r"(?i:\b(?:name(?: is|['’]s|:)|me llamo|je m['’]appelle|ich hei(?:ß|ss)e|mein name ist)) +"
    rf"({WORD}(?: {WORD})?(?: {_CAPITAL})?)"
    r"|(?i:\b(?:i am|i['’]m|this is|it['’]s|call me|hi|hello|hey|dear|thanks|thank you|sorry"
    r"|regards|sincerely|cheers|mrs?|ms|miss|dr|wife|husband|partner|son|daughter|mother|father"
    r"|sister|brother|friend|colleague|boss|neighbou?r|customer|named|called))"
    rf"[,.]?\s+({_CAPITALS})"
    rf"|({_CAPITAL}(?: {_CAPITAL})?) here\b"
    r"|\b([a-z]{2,20}[._][a-z]{2,20})(?:_\d{3,}\b|\d{0,6}@)"
)
_STREET = (
    "street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|way|place|terrace|square"
)
_ADDRESS = (
    r"(?i:\b\d{1,5}[a-z]? (?:(?!(?:days?|the|to|on|in|a)\b)[\w'’]+ ){1,3}"
    rf"(?:{_STREET})\b(?:,? (?:apt|apartment|suite|flat|unit)\.? #?\w+)?+"
    r"|\b\w{2,30}(?:straße|strasse|weg|gasse|straat) \d+\w?)"
)
DETAILS = re.compile(
    r"(?P<email>(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<link>https?://[^\s?]{1,300}\?\S+)"
    r"|(?P<cue>(?i:\b(?:password|passcode|pin|cvv|cvc)(?: is:? |: ?| (?=\d))))"
    r"(?P<secret>\S*[^\s.,])"
    r"|(?P<born>(?i:\b(?:born|birth\w*|dob)\b)[^\d\n]{0,20}?)"
    r"(?P<birthday>(?:[A-Z][a-z]{2,8} )?\d{1,4}(?:st|nd|rd|th)?[ ,./-]+(?:\w{1,9}[ ,./-]+)?\d{2,4})"
    r"|(?P<kept>\b\d{4}-\d\d-\d\d\b|\b\d\d?[./-]\d\d?[./-]\d{4}\b(?![./-]?\d)|[$€£]\d[\d,.]*)"
    rf"|(?P<address>{_ADDRESS})"
    r"|(?P<iban>\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b)"
    r"|(?P<postcode>(?i:\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b))"
    r"|(?P<digits>(?<!\d)\d(?:[ ().-]{0,2}\d){6,18}(?!\d))"
    r"|(?P<reference>\d{5,}|(?<=_)\d{3,4}\b|(?<=ending in )\d{4}|(?<=ending )\d{4})"
)
_HOME_OR_WORK = re.compile(
    r"(?i:\b(?:(?:i|we|s?he|who)(?: a|['’]?)m? work(?:s|ed|ing)? (?:at|for|in)"
    r"|employed (?:at|by)|stud(?:y|ies|ying) at"
    r"|(?:liv(?:e|es|ed|ing)|based|born|located) (?:in|near)|moved (?:to|from)|i(?: a|['’]?)m from"
    r"|my (?:employer|company|school|university|city|(?:home ?)?town)(?: is|,)"
    r"|vivo en|trabajo en|j['’]habite à|travaille chez|wohne in|arbeite bei))"
    rf" (?:the (?={_CAPITAL}))?({_CAPITALS}|{WORD})(?:,? (?:in|to) ({_CAPITALS}|{WORD}))?"
    rf"|{_ADDRESS}(?:,| in) (?:\d{{4,5}} )?({_CAPITALS})"
)
_SOMEWHERE = re.compile(
    # Where a journey starts is the request itself, so the first two forms take nothing.
    r"(?i:\b(?:fl(?:y|ying|ights?)|trains?|depart\w*|arriv\w+) (?:at|from|in)\b)"
    rf"|\bfrom {_CAPITALS}(?: \(\w+\))? to {_CAPITAL}"
    rf"|\b(?:at|from|near|outside|in(?! [A-Z]+\b)) ({_CAPITALS})"
)
_PLAIN_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a again agent all am an and are as at but can card could credit customer do for from gift "
        "good have help here how if in is it just let me my new no not of ok okay on order our "
        "please right so sorry still support sure team thank thanks that the there this to user "
        "very was we what when where why with would wrong yes you your mr mrs ms dr click monday "
        "service care tuesday wednesday thursday friday saturday sunday",
    )
)
_NO_PLACES = (_PLAIN_WORDS - {"new"}) | frozenset(
    re.findall(
        r"\w+",
        "january february march april may june july august september october november december "
        "home work least once person time us them him her another any some most one two "
        "small medium large black white red blue green english spanish french german",
    )
)


def names_in(text: str) -> Iterator[str]:
    for found in _NAMED.finditer(text):
        yield next(filter(None, found.groups()))


def words_of_name(name: str) -> Iterator[str]:
    """In lower case, and up to the first that is a plain word."""
    for word in re.findall(WORD, name.lower())[:4]:
        if word in _PLAIN_WORDS:
            return
        yield word


def places_in(text: str) -> Iterator[str]:
    """The towns and employers in what a customer wrote. A brand may be taken for one."""
    for found in (*_HOME_OR_WORK.finditer(text), *_SOMEWHERE.finditer(text)):
        for place in filter(None, found.groups()):
            if place.split()[0].lower() not in _NO_PLACES:
                yield place
