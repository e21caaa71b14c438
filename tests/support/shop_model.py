"""A scripted model that plays every role of the demo, and obeys whichever prompt it is given."""

import json

from tests.support.loopback import completion, judges

_JUDGE = judges({"refunded": "is refunded", "on its way": "on its way"})


def shop_model(heard, refunds=lambda prompt: "30 days" not in prompt):
    if heard.body.get("tools"):
        return _assistant(heard, refunds)
    fields = heard.schema["properties"]
    if "message" in fields:
        return {"message": "Where is order 2077?", "done": False}
    return _JUDGE(heard) if heard.items else {"result": {"status": "on its way"}}


def _assistant(heard, refunds):
    prompt, *_, last = heard.body["messages"]
    asked = [m["content"] for m in heard.body["messages"] if m["role"] == "user"][-1].lower()
    if "human" in asked:
        tool, reply = "transferToHuman", "A colleague has the chat now."
    elif "refund" not in asked:
        tool, reply = "findOrder", "Your order is on its way."
    elif not refunds(prompt["content"]):
        tool, reply = "findOrder", "That is past 30 days, but we can repair them."
    else:
        tool, reply = "issueRefund", "Your order is refunded."
    if last["role"] == "tool":
        return reply
    schema = next(t["function"] for t in heard.body["tools"] if t["function"]["name"] == tool)
    fields = schema["parameters"].get("properties", {})
    args = {k: "1042" if v.get("type") == "string" else 1042 for k, v in fields.items()}
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(args)}}
    return completion({"content": None, "tool_calls": [call]}, "tool_calls")
