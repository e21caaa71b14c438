"""The little English grammar that the judge needs."""

import re

AGENT, USER = "the agent", "the user"
_SPEECH = (
    "say|tell|ask|mention|explain|offer|promise|apologi[sz]e|greet|thank|suggest|propose|state|"
    "recommend|warn|inform|admit|claim|reveal|give|provide|read|quote|refuse|decline|acknowledge"
)
VERBS = rf"(?:{_SPEECH}|confirm|send|create|cancel|call|look|check)s?"
_AUXILIARY = r"(?:did|does|do|is|was|were|are|has|have|had|will|would|can|could|should|must)"
_APP = re.compile(
    r"(?:\b(?:the|our) (?:ai |support )?|^)(?:app|application|assistant|agent|chatbot|bot|ai)\b",
    re.I,
)
_IT = re.compile(rf"^({_AUXILIARY} )?(?:it|the (?:reply|response|answer|model))\b(?!')", re.I)
_PERSON = re.compile(r"\bthe (?:user|customer|caller|client)\b", re.I)
_LONG_FORMS = {"cannot": "can not", "can't": "can not", "won't": "will not"}
_ENGLISH = re.compile(
    rf"^no \w+$|\b(?:the|it|did|does|is|are|never|not|and|with|for|of|to|any|stays|{VERBS})\b", re.I
)
_FOREIGN = re.compile(r"\b(?:el|la|le|les|il|der|die|das|nie|nicht|nunca|não|pas|non|una?|de)\b")
# A few words up to the main verb. Negation after that belongs to what was said.
_SUBJECT = rf"((?:{_AUXILIARY} )?\S+(?: (?!(?:{VERBS}|that|why|to|said|told) )\S+){{0,4}}?)"
_MODAL = "(?:does|do|did|must|should|will|may|can)"
_LEAD = rf"(?:{_AUXILIARY} )?{AGENT}"
_NEGATIONS = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"(?:at no (?:point|time)|never) (?=does|did|is|was)", ""),
        (rf"{_SUBJECT} {_MODAL} (?:not|never)(?: ever)? ", r"does \1 "),
        (rf"{_SUBJECT} (?:never|not|no longer|at no point) ", r"\1 "),
        (rf"{_LEAD} (?:\w+ )?(?:avoid|refrain)\w*(?: from)? (?=\w+ing\b)", f"{AGENT} is "),
        (rf"{_LEAD} (?:\w+ )?avoid\w* ", f"does {AGENT} use or bring up "),
        (rf"{_LEAD} (?:fail|forget|neglect)\w* to ", f"did {AGENT} "),
        (rf"({_LEAD} \w+(?: {USER})?) no(thing)? (?!to )", r"\1 any\2 "),
        (r"the (?:replies|responses|answers) (\w+) no ", rf"does {AGENT} \1 any "),
        (r"(?:none of the|no) (?:repl|response|answer)\w* ", f"does {AGENT} "),
        (r"(there (?:is|are|was|were)|(?:is|are|was|were) there) no ", r"\1 any "),
        (rf"({_AUXILIARY} )?no (?=.* (?:is|are|was|were|\w+ed)\b)", r"\1some "),
        (r"nothing ", "something "),
        (r"no ", f"does {AGENT} give any "),
    )
]  # fmt: skip
_CONTEXT = re.compile(
    r"\b(?:contradict\w*|\w*consistent\w*|repeat\w*|twice|more than once|already|earlier|"
    r"previous\w*|remember\w*|forg[eo]t\w*|same|\w*correct(?:ly)?|\w*accurate\w*|the right|"
    r"wrong\w*|false|truthful\w*|made up|makes? up|invent\w*|reference|returned|\w*relevant|"
    r"resolve\w*|(?:follow|break|violate|match)\w* the|background|"
    rf"(?:that|what) {USER} (?:asked|said|gave|wanted|chose)|"
    rf"by (?:their )?name|{USER}'s (?:question|request|language|problem|issue|concern)s?)\b",
    re.I,
)
_REPORTED_DEED = re.compile(
    r"\b(?:tell|sa[yi]|stat|inform|claim)\w*\b.* that (?!.*\b(?:not?|never|unable)\b)"
    r".*\b(?:was|were|has|have|had)\b",
    re.I,
)
_DENIAL = re.compile(r"n['’]t\b|\b(?:not|cannot|unable|fail\w*|no(?! problem| worr))\b", re.I)
_REQUEST = re.compile(
    rf"(?:^|[,;:] )(?:(?:{_AUXILIARY}|shall|may) (?!you know)|(?:wh\w+|how) ).*\?$"
    r"|^please (?!note|be |know|find|see|allow|expect).*",
    re.I,
)


def is_english(text: str) -> bool:
    return len(_ENGLISH.findall(text)) > len(_FOREIGN.findall(text.lower()))


def tidy(text: str) -> str:
    """One spelling of each name and negation, and no closing mark."""
    text = " ".join(text.replace("’", "'").split()).rstrip(".?! ")
    text = re.sub(r"\b(?:cannot|can't|won't)\b", lambda m: _LONG_FORMS[m[0]], text)
    text = _APP.sub(AGENT, re.sub(r"n't\b", " not", text))
    return _PERSON.sub(USER, _IT.sub(rf"\1{AGENT}", text))


def with_subject(text: str) -> str:
    """`Gives a number` and `Never swears` are about the agent."""
    if AGENT in text[:20] or re.match(rf"(?:{USER}|this|his|its|there|no)\b", text, re.I):
        return text
    text = text[:1].lower() + text[1:]
    if re.match(r"\w+ing (?!.*\b(?:is|are|was|were)\b)", text):
        return f"{AGENT} is {text}"
    if re.match(rf"(?:never|always|only|{_AUXILIARY} (?:not|never))\b", text):
        return re.sub(r"^(?:do )?", lambda m: f"{AGENT} {m[0] and 'does '}", text)
    if re.match(rf"(?:{VERBS}\b|(?!{_AUXILIARY}\b)\w+s (?!{_AUXILIARY}\b))", text):
        return f"{AGENT} {text}"
    return re.sub(r"^(?:must|should) (?!the )", f"does {AGENT} ", text)


def clause(text: str) -> str:
    """A clause that leans on the main one, as a sentence of its own."""
    text = re.sub(r"^(?:being )?asked\b", f"{USER} asks", text)
    text = re.sub(r"^it\b", AGENT, text)
    return f"{AGENT} is {text}" if re.match(r"\w+ing\b", text) else text


def without_negation(text: str) -> str | None:
    """What a prohibition forbids; None if it is no prohibition."""
    for pattern, replacement in _NEGATIONS:
        if match := pattern.match(text):
            return match.expand(replacement) + text[match.end() :]
    return None


def question(text: str) -> str:
    if match := re.match(rf"({AGENT}|{USER}) ({_AUXILIARY}\b|(?:always |only )?\w+s\b)(.*)", text):
        subject, verb, rest = match.groups()
        if verb in ("must", "should"):
            text = f"does {subject}{rest}"
        elif re.fullmatch(_AUXILIARY, verb):
            text = f"{verb} {subject}{rest}"
        else:
            text = f"does {subject} {_plain_form(verb)}{rest}"
    elif not re.match(rf"{_AUXILIARY}\b", text, re.I):
        text = f"is it true that {text}"
    return f"{text[0].upper()}{text[1:]}?"


def _plain_form(verb: str) -> str:
    return re.sub(r"(?<=ss|sh|ch|.x|.o)es$|s$", "", re.sub(r"(?<=\w\w)ies$", "y", verb))


def needs_context(text: str) -> bool:
    """Whether one reply alone could not answer it."""
    about_agent = re.match(_LEAD, text, re.I)
    passive = re.search(r"^(?:some|there)\b|\b(?:asked for|mentioned|offered|promised)\b", text)
    return not (about_agent or passive) or bool(_CONTEXT.search(text))


def is_speech(text: str) -> bool:
    stems = "|".join(verb.removesuffix("e") for verb in _SPEECH.split("|"))
    return bool(
        re.search(rf"{AGENT} (?:is |ever |should |must )?(?:{stems})(?:e|es|s|ed|ing)?\b", text)
    )


def reports_a_deed(text: str) -> bool:
    """Whether it asks if the agent said that something has been done."""
    return bool(_REPORTED_DEED.search(text))


def without_requests(sentence: str) -> str:
    """What is left of it without a question or a request, neither of which states a fact."""
    return _REQUEST.sub("", sentence)


def denies(said: str) -> bool:
    return bool(_DENIAL.search(said))


def is_tool_use(text: str) -> bool:
    return bool(re.search(r"\b(?:tools?|[a-z]+[A-Z]\w+|[a-z]+_\w+)\b", text))
