"""Text that an app can send, and that means something in XML, HTML, Markdown or a template."""

import random

MARKUP = "</noscript><script>document.title='ran'</script><img src=x> ]]> &amp; \"' {{thread}} {# x"
MARKDOWN = "@octocat #12 ![a](http://a.test/i.png) www.a.test | a\\|b ``` ` **b** </details>"
CONTROLS = "\x00\x1b[31mred\x07\ufffe\uffff\ud800\u202e\r\x85"
UNICODE = "café 👟 提供退款 مرحبا"
_PIECES = [*MARKUP.split(), *MARKDOWN.split(), *CONTROLS, *"\n\n\t\\`|", "\r\n", "~~~", "`" * 90]


def mixtures(number):
    rng = random.Random(1)
    return ["".join(rng.choices(_PIECES, k=rng.randint(1, 25))) for _ in range(number)]
