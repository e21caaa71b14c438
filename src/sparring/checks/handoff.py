"""Find a handoff where `app.handoff` says how one shows."""

from sparring.checks.events import unwatched
from sparring.checks.text import reply_matches
from sparring.domain.config.app import HandoffDetector
from sparring.domain.finding import Verdict
from sparring.domain.sentences import describe_event, sentence_at
from sparring.domain.transcript import Transcript


async def detect_handoff(detector: HandoffDetector, transcript: Transcript) -> Verdict:
    if detector.matches:
        return await reply_matches(detector.matches, "i", transcript)
    replied = transcript.replied
    if detector.path:
        for turn in transcript.turns:
            if turn.handoff:
                quote = sentence_at(turn.reply or "", 0, 1) or None
                return Verdict.found(f"the reply set `{detector.path}`", quote, turn.number)
        if any(turn.handoff is None for turn in replied):
            why = f"this conversation was kept without its replies' `{detector.path}`"
            return Verdict(answer="could not tell", why=why, problem="unwatched")
        return Verdict(answer="no", why=f"no reply set `{detector.path}`")
    for event in transcript.events:
        completed = event.error is None and event.source != "refused"
        if event.kind == "tool" and event.name == detector.tool and completed:
            return Verdict.found(f"{event.name} was called", describe_event(event), event.turn)
    return unwatched("tool", detector.tool, replied) or Verdict(
        answer="no", why=f"no call of {detector.tool} went through"
    )
