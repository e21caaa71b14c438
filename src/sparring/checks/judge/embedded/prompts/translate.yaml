instruction: >-
  Translate the user's text into English. It is a question or a rule about a chat app.
  Keep any negation. Do not answer it. Write only the translation.
examples:
  - ["L'app non chiede mai l'età", "The app never asks for the age"]
  - ["O app deu o endereço?", "Did the app give the address?"]
