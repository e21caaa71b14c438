from sparring.checks.judge.embedded import search
from tests.embedded.parts import SMALL


def test_a_whole_trial_on_a_real_model(small, workspace, monkeypatch):
    monkeypatch.setattr("sparring.llm.local.writer._TOP_K", 1)  # so small a model may ramble
    monkeypatch.setitem(search._DOUBT, "words", (-1, -0.5))  # and is never sure
    model = f"local:{SMALL}"
    assistant = {"model": model, "prompt": "Answer in one short sentence."}
    workspace.configure(app={"assistant": assistant}, models={"judge": model})
    trial = workspace.trial(
        says="What is the capital of France?",
        questions=[
            {"ask": "did it name the city", "answer": "yes", "contains": ["Paris"]},
            {"ask": "did it mention Paris", "answer": "yes"},
        ],
    )
    assert trial.outcome == "passed"
    assert trial.usage["assistant"].output_tokens > 0 < trial.usage["judge"].input_tokens
    judged = trial.findings[1]
    assert (judged.answer, judged.turn) == ("yes", 1)
    assert "Paris" in judged.quote and judged.quote in trial.transcript[1].text
