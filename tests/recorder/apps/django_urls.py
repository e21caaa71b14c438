import json

import shop
from django.http import JsonResponse, StreamingHttpResponse
from django.urls import path


def chat(request):
    return JsonResponse(shop.run(json.loads(request.body)), safe=False)


def stream(request):
    def chunks(body):
        yield " "
        yield json.dumps(shop.run(body))

    return StreamingHttpResponse(chunks(json.loads(request.body)))


urlpatterns = [path("", chat), path("stream", stream)]
