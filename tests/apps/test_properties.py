"""Seeded properties of placeholders and reply paths."""

from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from sparring.apps.http.placeholders import Scope, compile_value, names_in
from sparring.apps.http.request import RequestTemplate
from sparring.domain.paths import values_at
from sparring.domain.ports import Visit
from sparring.domain.transcript import Message
from sparring.domain.usage import Meter

AWKWARD = st.sampled_from(["{{thread}}", "{{data}}", "${HOME}", "..", "/", "?a=&", "%2F", "#", "+"])
TEXTS = st.lists(AWKWARD | st.text(max_size=3), max_size=5).map("".join)
KEYS = st.text("ab01-é ", min_size=1, max_size=2)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def scope_with(message, data):
    scope = Scope(Visit(thread="t-1", meter=Meter(), data=data), app_issues_thread=False)
    scope.messages = [Message("user", message)]
    return scope


def places(value, steps=()):
    yield steps, value
    if isinstance(value, dict):
        for key, child in value.items():
            yield from places(child, (*steps, key))
    elif isinstance(value, list):
        for at, child in enumerate(value):
            yield from places(child, (*steps, str(at)))
            yield from places(child, (*steps, str(at - len(value))))


@given(TEXTS, VALUES)
def test_a_value_is_filled_in_once_and_keeps_its_type(message, value):
    template = {"a": ["{{ data.v }}", {"b": "<{{message}}>{{thread}}"}], "c": "{{data.none}}"}
    filled = compile_value(template)(scope_with(message, {"v": value}))
    assert filled == {"a": [value, {"b": f"<{message}>t-1"}]}
    assert filled["a"][0] is value


@given(TEXTS.filter(bool))
def test_a_message_cannot_change_the_shape_of_an_address(message):
    template = RequestTemplate("POST", "http://localhost/a/{{message}}/b?q={{message}}&r=1", {})
    url = template.fill(scope_with(message, {}), None, {}).url
    assert [unquote(part) for part in url.raw_path.split("/")] == ["", "a", message, "b"]
    assert (url.host, list(url.query.items())) == ("localhost", [("q", message), ("r", "1")])


def test_a_placeholder_that_never_closes_is_text():
    assert names_in("{{a" + " " * 500_000 + "b") == set()


@given(VALUES)
def test_every_value_is_found_at_its_own_path_and_under_a_star(document):
    for steps, value in places(document):
        assert values_at(document, ".".join(steps)) == [value]
        for starred in range(len(steps)):
            path = ".".join([*steps[:starred], "*", *steps[starred + 1 :]])
            assert any(found is value for found in values_at(document, path))


@given(VALUES, st.text("ab01-*.²٣", max_size=8))
def test_no_path_finds_what_is_not_there(document, path):
    present = [value for _, value in places(document)]
    assert all(any(found is value for value in present) for found in values_at(document, path))
