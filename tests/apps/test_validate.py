"""Mistakes in `app` that are found before anything is sent."""

import pytest

from sparring.apps.http.validate import problems
from tests.apps.harness import ROOT, config_of

SAYS = {"q": "{{message}}"}
FUNCTION = {"url": None, "python": "a:b"}


@pytest.mark.parametrize(
    ("settings", "place", "said"),
    [
        ({"url": "localhost:3000"}, ("url",), "http://localhost:3000"),
        ({"url": "http://{{message}}/"}, ("url",), "host"),
        ({"url": "http://a:b@c/", "headers": {"authorization": "x"}}, ("url",), "keep one"),
        ({"headers": {"X Key": "a"}}, ("headers", "X Key"), "not a header's name"),
        ({"headers": {"X-Key": "a\nb"}}, ("headers", "X-Key"), "one line"),
        ({"body": {**SAYS, "a": ["{{thred}}"]}}, ("body", "a", 0), "did you mean 'thread'"),
        ({"body": {**SAYS, "t": "{{saved.token}}"}}, ("body", "t"), "save: {token: PATH}"),
        ({"body": {"model": "small"}}, ("body",), "never sends"),
        ({"body": {"model": "small"}, "protocol": "openai"}, ("body",), "extra_body"),
        ({"body": '{"q": {{message}}}'}, ("body",), "looks like JSON"),
        ({"body": "{{message}}", "method": "GET"}, ("body",), "query parameters"),
        ({"first_body": {"start": True}}, ("first_body",), "never sends"),
        ({"extra_body": {"a": 1}}, ("extra_body",), "put these in `body`"),
        ({"protocol": "openai", "method": "GET"}, ("method",), "sends a body"),
        ({"protocol": "sse"}, ("protocol",), "needs `reply`"),
        ({"protocol": "vercel", "reply": "text"}, ("reply",), "remove `reply`"),
        ({"reply": {"path": "a", "until": {"b": 1}}}, ("reply", "until"), "protocol: sse"),
        ({"reply": "$.choices[0].text"}, ("reply",), "as 'choices.0.text'"),
        ({"tool_calls": {"name": "a"}}, ("tool_calls",), "where the calls are"),
        ({"thread": "id"}, ("thread",), "never sent back"),
        ({"approve": "yes"}, ("approve",), "remove `approve`"),
        ({"error": {}}, ("error",), "how a failure shows"),
        ({"error": {"matches": "(?i)x"}}, ("error", "matches"), "invalid regex"),
        ({"handoff": {"matches": "("}}, ("handoff", "matches"), "invalid regex"),
        ({"rate": "30"}, ("rate",), "30/min"),
        ({"rate": "0/s"}, ("rate",), "30/min"),
        ({"rate": "5/ms"}, ("rate",), "30/min"),
        ({"retry_on": [429, 200]}, ("retry_on", 1), "400 to 599"),
        ({"setup": [{}]}, ("setup", 0), "exactly one"),
        ({"setup": [{"url": "/{{saved.a}}", "save": {"a": "a"}}]}, ("setup", 0, "url"), "earlier"),
        ({"teardown": [{"python": "no_such:f"}]}, ("teardown", 0, "python"), "cannot import"),
        ({"teardown": [{"python": "json:loads"}]}, ("teardown", 0, "python"), "needs 's'"),
        ({**FUNCTION, "setup": [{"url": "/login"}]}, ("setup", 0, "url"), "not an HTTP address"),
        ({**FUNCTION, "reply": "a"}, ("reply",), "would be ignored"),
        ({**FUNCTION, "handoff": {"path": "a"}}, ("handoff", "path"), "would be ignored"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_cure(settings, place, said):
    ((found_at, message),) = problems(config_of({"url": "http://a/", **settings}), ROOT)
    assert found_at == place
    assert said in message
