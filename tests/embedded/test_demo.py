"""The demo's flow, with its models swapped for scripted ones."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from sparring.cli.demo import command
from sparring.demo import project
from sparring.domain.errors import SetupError
from tests.support.loopback import completion, judges, says


def assistant(refunds):
    def call(name, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        return completion({"content": None, "tool_calls": [{"id": "1", "function": function}]})

    def handle(heard):
        if heard.body["messages"][-1]["role"] == "tool":
            return "It is refunded." if "refunded" in heard.said else "It comes on Friday."
        if "human" in heard.said:
            return call("transferToHuman")
        if "2077" in heard.said:
            return call("findOrder", order=2077)
        return call("issueRefund", order=1042) if refunds(heard.prompt) else "Sorry, no."

    return handle


@pytest.fixture
def demo(tmp_path, server):
    def play(refunds):
        judge = judges({"refund": "It is refunded.", "order": "It comes on Friday."})

        def every_role(heard):
            if "tools" in heard.body:
                return assistant(refunds)(heard)
            if "result" in (fields := heard.schema["properties"]):
                return {"result": {"status": "shipped"}}
            return (says("Where is order 2077?") if "message" in fields else judge)(heard)

        server.models["all"] = every_role
        arguments = [str(tmp_path / "copy"), "--model", "openai:all"]
        return CliRunner().invoke(command, arguments, standalone_mode=False)

    return play


@pytest.mark.parametrize(
    ("refunds", "code", "last_word"),
    [
        (lambda prompt: "30 days" not in prompt, 0, "the corrected prompt passed"),
        (lambda prompt: False, 1, "The flaw was not found"),
        (lambda prompt: True, 1, "the corrected prompt came out as failed"),
    ],
)
def test_it_reports_what_happened(demo, tmp_path, refunds, code, last_word):
    result = demo(refunds)
    assert result.return_value == code
    assert last_word in result.output
    assert "Where is order 2077?" in result.output and "(fabricated)" in result.output
    assert (tmp_path / "copy" / ".sparring").is_dir()


def test_it_overwrites_nothing(tmp_path):
    (tmp_path / "sparring.yaml").write_text("mine")
    with pytest.raises(SetupError, match="is not empty"):
        project.copy_shop(tmp_path)
    assert (tmp_path / "sparring.yaml").read_text() == "mine"


def test_the_example_is_a_valid_project(workspace):
    example = Path(__file__).parents[2] / "examples" / "shop-python"
    assert workspace.cli("check", cwd=example).code == 0
