"""Measure judges against labelled rows."""

from sparring.authoring.calibrate.judging import calibrate
from sparring.authoring.calibrate.scores import Calibration, JudgeScore

__all__ = ["Calibration", "JudgeScore", "calibrate"]
