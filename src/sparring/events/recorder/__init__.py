"""Sparring's end of the recorder: tickets go out with requests, and events come back."""

from sparring.events.recorder.listener import Recorder, open_recorder

__all__ = ["Recorder", "open_recorder"]
