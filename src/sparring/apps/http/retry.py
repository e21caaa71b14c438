"""`app.retry_on`: how long to wait before a request is sent again."""

import random
from collections.abc import Mapping

MOST_RETRIES = 5
_LONGEST_PAUSE = 120


def pause_before_retry(headers: Mapping[str, str], retries: int) -> float | None:
    """The app's own wish, or else a growing pause. None when it is time to give up."""
    wanted = _retry_after(headers.get("Retry-After", ""))
    pause = 0.25 * 2.0**retries * random.uniform(1, 1.5) if wanted is None else wanted
    return pause if retries < MOST_RETRIES and pause <= _LONGEST_PAUSE else None


def _retry_after(value: str) -> float | None:
    import time
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, float(value))
    except ValueError:
        pass
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
