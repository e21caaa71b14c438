from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application

import sparring

settings.configure(ROOT_URLCONF="django_urls", ALLOWED_HOSTS=["127.0.0.1"], SECRET_KEY="test")
sparring.record(reads=["orders"], writes=["refunds"])
wsgi, asgi = get_wsgi_application(), get_asgi_application()
