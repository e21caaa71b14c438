SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def said(text):
    return [{"role": "user", "content": text}]
