app:
  url: http://127.0.0.1:8000/chat
  body: {messages: "{{messages}}"}
  reply: reply
  handoff: {tool: transferToHuman}
  timeout: 180  # the app's model runs on your processor
