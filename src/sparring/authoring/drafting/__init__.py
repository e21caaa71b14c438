"""Draft simulations from descriptions, policies and real transcripts."""

from sparring.authoring.drafting.drafts import FOLDER, LIMIT, Covered, Drafts, draft

__all__ = ["FOLDER", "LIMIT", "Covered", "Drafts", "draft"]
