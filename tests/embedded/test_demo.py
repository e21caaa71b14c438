"""The demo's flow, with its models swapped for scripted ones."""

from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from sparring.cli.demo import command
from sparring.demo import project
from sparring.domain.errors import SetupError
from tests.support.shop_model import shop_model


@pytest.fixture
def demo(tmp_path, server):
    def play(refunds):
        server.models["all"] = partial(shop_model, refunds=refunds)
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
