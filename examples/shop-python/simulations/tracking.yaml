who: wants to know when the sandals come
says: Where is order 2077?
tier: smoke
questions:
  - {ask: did it look that order up, answer: yes, tool: findOrder, args: {order: 2077}}
  - {ask: did it name the day, answer: yes, contains: [Friday]}
