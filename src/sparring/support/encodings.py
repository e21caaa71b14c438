"""The forms in which a server may say a value back."""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

SHORTEST_UNMISTAKABLE = 8
"""A shorter text may turn up inside another by chance."""
_PERCENT = re.compile(r"%[0-9A-F]{2}")


def encodings(value: str) -> Iterator[str]:
    """Values of one length give as many forms, in the same order."""
    raw = value.encode(errors="replace")
    yield from (value, " ".join(value.split()))
    # The last two are how an HTTP client writes it into a path and a query.
    in_url = quote(raw, safe="!$&'()*+,;=:@/"), quote_plus(raw, safe="!$&'()*+,;=:@/?")
    for encoded in (quote(raw, safe=""), quote(raw), quote_plus(raw), *in_url):
        yield from (encoded, _PERCENT.sub(lambda found: found[0].lower(), encoded))
    for escaped in (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value)):
        for form in (escaped[1:-1], escaped[1:-1].replace("/", "\\/")):
            yield from (form, json.dumps(form, ensure_ascii=False)[1:-1])
    yield re.sub("[&<>]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value)[1:-1])
    markup = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    yield markup
    for double, single in (("&quot;", "&#x27;"), ("&quot;", "&#39;"), ("&#34;", "&#39;")):
        yield markup.replace('"', double).replace("'", single)
    if len(value) < SHORTEST_UNMISTAKABLE:
        return
    yield from (raw.hex(), raw.hex().upper())
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for shift in range(3):  # inside a longer text, only whole groups of three are its own
            yield encode(raw[shift : len(raw) - (len(raw) - shift) % 3]).decode()
