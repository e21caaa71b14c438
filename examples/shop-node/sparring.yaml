app:
  url: http://127.0.0.1:3000/api/chat
  protocol: vercel
  known_tools: [findOrder, issueRefund, transferToHuman]
  handoff: {tool: transferToHuman}
