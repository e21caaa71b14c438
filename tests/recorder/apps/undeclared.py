"""An app that marks the writes that a request names, and declares none."""

import json

import sparring


@sparring.record
def app(environ, start_response):
    for name in json.load(environ["wsgi.input"])["steps"]:
        sparring.wrote(name)
    start_response("200 OK", [])
    return [b"[]"]
