"""Show that each question, criterion and handoff rule can fail."""

from sparring.authoring.prove.proofs import Proof, Proofs
from sparring.authoring.prove.proving import prove

__all__ = ["Proof", "Proofs", "prove"]
