"""A real conversation becomes a script, with its people disguised."""

from sparring.authoring.drafting.asking import Choice, Form, calls, did_it, fill
from sparring.authoring.drafting.personal import places_in
from sparring.authoring.drafting.privacy import Disguise
from sparring.domain.errors import SparringError
from sparring.domain.sentences import as_json
from sparring.domain.simulation import Question, Simulation
from sparring.domain.transcript import Transcript
from sparring.llm.client import Llm

_FORM = Form("transcript.txt", ("who", "expected"), ("names", "details"))
_REPLY_SHOWN = 400


async def from_transcript(llm: Llm, transcript: Transcript, tools: list[str]) -> list[Simulation]:
    """The model is shown only what code has already disguised. Raises `SparringError`."""
    script = [turn.user for turn in transcript.turns if turn.user.strip()]
    if not script:
        raise SparringError("the user says nothing in it")
    disguise = Disguise(message.text for message in transcript.messages)
    for place in places_in("\n".join(script)):
        disguise.learn_place(place)
    for event in transcript.events:
        disguise.learn_fields([event.args, event.result])
    chat = [
        f"customer: {as_json(disguise.apply(message.text))}"
        if message.role == "user"
        else f"app: {as_json(disguise.apply(message.text)[:_REPLY_SHOWN])}"
        for message in transcript.messages
    ]
    called = dict.fromkeys(event.name for event in transcript.events if event.kind == "tool")
    usable = [name for name in called if not tools or name in tools]
    choices = {"must_call": Choice("the tool whose call is the expected thing", usable)}
    filled = await fill(llm, _FORM, "\n".join(chat), choices)
    for name in filled.lists["names"]:
        disguise.learn_name(name)
    for detail in filled.lists["details"]:
        disguise.learn_detail(detail)
    who, expected = (disguise.apply(filled.texts[key]) for key in _FORM.texts)
    question = Question(ask=did_it(expected), answer="yes")
    if tool := filled.chosen.get("must_call"):
        question = calls(tool, True)
    name = " ".join(expected.split()[:6])
    says = tuple(map(disguise.apply, script))
    return [Simulation(name=name, who=who, says=says, questions=(question,))]
