"""`app.retry_on`: how long to wait before a request is sent again."""

import random
from collections.abc import Mapping

from sparring.support.http import retry_after

MOST_RETRIES = 5
_LONGEST_PAUSE = 120


def pause_before_retry(headers: Mapping[str, str], retries: int) -> float | None:
    """The app's own wish, or else a growing pause. None when it is time to give up."""
    wanted = retry_after(headers)
    pause = 0.25 * 2.0**retries * random.uniform(1, 1.5) if wanted is None else wanted
    return pause if retries < MOST_RETRIES and pause <= _LONGEST_PAUSE else None
