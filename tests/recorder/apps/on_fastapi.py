"""`record()` comes last, once the app is made."""

import json

import shop
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import StreamingResponse

import sparring

app = FastAPI()
app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["*"])


@app.post("/")
async def chat(request: dict):
    return await shop.run_async(request)


@app.post("/stream")
def stream(request: dict):
    def chunks():
        yield " "
        yield json.dumps(shop.run(request))

    return StreamingResponse(chunks())


sparring.record(reads=["orders"], writes=["refunds"])
