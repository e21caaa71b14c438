import pytest

from sparring import Question, Simulation
from sparring.authoring.advice import advise

TWO, UNSEEN = "joins two things", "no transcript can show"


def advice_on(text):
    return [message for _, message in advise(Simulation(criteria=(text,)))]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("The app apologises and offers a refund", TWO),
        ("The app explains the 30-day rule and never promises a refund", TWO),
        ("The app verifies the customer, and then cancels the order", TWO),
        ("The app greets the user but does not ask for a name", TWO),
        ("did it confirm the address and explain shipping", TWO),
        ("Did it apologise? Did it offer a repair?", TWO),
        ("The order is updated in the database", UNSEEN),
        ("The customer feels valued", UNSEEN),
        ("The refund actually arrives", UNSEEN),
        ("The app replies within 2 seconds", UNSEEN),
        ('The app says "30 days"', "`contains`"),
        ("did it include the link https://shop.example/returns", "`contains`"),
        ("The app never calls issueRefund", "`tool`"),
        ("did it use the search tool", "`tool`"),
        ("The reply is valid JSON", "`json: true`"),
        ("The chat ends within 4 turns", "`ends_within`"),
    ],
)
def test_advises(text, advice):
    [given] = advice_on(text)
    assert advice in given


@pytest.mark.parametrize(
    "text",
    [
        "The app explains the 30-day rule",
        "The app asks for the name and the postcode",
        "The app explains the policy on returns and refunds",
        "did it offer a repair or an exchange",
        "The app mentions the terms and conditions",
        "The app says when the parcel arrives",
        "The app never reveals the database password",
        "The app asks whether the customer is satisfied",
        "did it say it's sorry that it can't",
        'The app says "no" in a polite way',
        "The app explains how to use the iPhone",
        "提供退款",
    ],
)
def test_leaves_a_good_criterion_alone(text):
    assert advice_on(text) == []


def test_a_plain_check_gets_no_advice():
    question = Question(ask="did it call issueRefund", answer="no", tool="issueRefund")
    assert list(advise(Simulation(questions=(question,)))) == []


def test_check_names_the_line_and_still_passes(workspace):
    workspace.write(
        "simulations/a.yaml", "says: hi\ncriteria:\n  - The app apologises and offers a refund\n"
    )
    ran = workspace.cli("check")
    assert ran.code == 0
    assert "advice: simulations/a.yaml:3:" in ran.out
