"""Quote a little of what a server or a function said, in an error message."""


def excerpt(body: bytes | str, length: int = 300) -> str:
    """The start of a body on one line, cut between words so that no secret is cut in two."""
    text = body[: 8 * length]
    words = (text.decode(errors="replace") if isinstance(text, bytes) else text).split()
    line = " ".join(words)
    if len(line) <= length:
        return line
    cut = max(line.rfind(mark, 0, length) for mark in ' ",<>')
    return f"{line[: max(cut, 0)]} ..."
