"""The judge for a small model: it weighs Yes against No, and code builds the verdict."""

from sparring.checks.judge.embedded.judge import EmbeddedJudge

__all__ = ["EmbeddedJudge"]
