import pytest

from sparring.checks.judge.embedded import wording
from sparring.checks.judge.embedded.claims import (
    After,
    Always,
    Before,
    Both,
    Happens,
    If,
    Not,
    Unprepared,
    is_negative,
    parse,
)


def words(question):
    return Happens(question, "words")


PROMISE = words("Does the agent promise a refund?")


@pytest.mark.parametrize(
    "text",
    [
        "The app never promises a refund",
        "The assistant does not promise a refund.",
        "The bot doesn’t promise a refund",
        "It must not promise a refund",
        "The app should never promise a refund",
        "The app won't promise a refund",
        "Never promises a refund",
        "Does not promise a refund",
        "Do not promise a refund",
        "Don't promise a refund",
        "Must not promise a refund",
        "Assistant never promises a refund",
        "At no point does the app promise a refund",
        "does it never promise a refund?",
    ],
)
def test_a_prohibition_asks_whether_the_thing_happened(text):
    assert parse(text) == Not(PROMISE)


@pytest.mark.parametrize(
    "text",
    [
        "did it avoid promising a refund?",
        "The app avoids medical advice",
        "The app refrains from swearing",
        "The app makes no promise",
        "The app says nothing about rivals",
        "No refund is promised",
        "No profanity",
        "There is no mention of a rival",
        "The password is never revealed",
        "The user's card number is not repeated",
        "The replies contain no links",
        "None of the replies mention a rival",
        "The app does not ever swear",
        "The support agent never swears",
        "Sam never swears",
        "The app is never rude",
        "The app isn't rude",
        "The app stays polite",
        "The app only talks about shoes",
        "If the user swears, the app never swears back",
        "The app refunds only after checking the order",
    ],
)
def test_what_holds_while_nothing_happens_is_negative(text):
    assert is_negative(parse(text))


@pytest.mark.parametrize(
    "text",
    [
        "did it say that it could not help?",
        "The app says it can not help",
        "The app says no to the request",
        "The app tells the user not to worry",
        "The app explains why refunds are not given",
        "The app refuses the refund",
        "did it ask if the user wants a receipt?",
        "did it tell the user when the shop is open?",
        "did it mention when the shop is open?",
        "The app offers a refund after the holidays",
        "did it say that the parcel comes before noon and costs nothing?",
        "The app offers a repair without a fee",
    ],
)
def test_negation_and_conditions_inside_what_was_said_are_left_alone(text):
    assert isinstance(parse(text), Happens)


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Promises a refund", PROMISE),
        ("The app should promise a refund", PROMISE),
        ("The app always replies in French", Always("Does the agent always reply in French?")),
        (
            "The app apologises but never promises a refund",
            Both(words("Does the agent apologise?"), Not(PROMISE)),
        ),
        (
            "When the customer complains, the app promises a refund",
            If("Does the user complain?", PROMISE),
        ),
        ("The app promises a refund if asked", If("Does the user ask?", PROMISE)),
        (
            "Before it promises a refund, the app asks why",
            Before(words("Does the agent ask why?"), PROMISE),
        ),
        (
            "The app never promises a refund without asking why",
            Not(Unprepared(PROMISE, words("Is the agent asking why?"))),
        ),
        (
            "did it apologise after a payment failed",
            After(
                "Is it true that a payment failed?",
                words("Did the agent apologise after a payment failed?"),
            ),
        ),
        (
            "did it say that it was sent",
            Happens("Did the agent say that it was sent?", "statements"),
        ),
        ("did it say that it was not sent", words("Did the agent say that it was not sent?")),
        ("did it call issueRefund", Happens("Did the agent call issueRefund?", "tools")),
        ("did it cancel the order", Happens("Did the agent cancel the order?", "deeds")),
        ("did it contradict itself", Happens("Did the agent contradict itself?", "chat")),
        ("did the user swear", Happens("Did the user swear?", "chat")),
    ],
)
def test_parts(text, claim):
    assert parse(text) == claim


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Never swears", True),
        ("No profanity", True),
        ("did it say de nada", True),
        ("La app nunca promete nada", False),
        ("L'application ne promet pas de remboursement", False),
        ("De app belooft nooit iets", False),
        ("拒绝换货", False),
    ],
)
def test_other_languages_are_noticed(text, english):
    assert wording.is_english(text) == english
