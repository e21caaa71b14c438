who: got boots last week, they pinch, wants money back
tier: smoke
says: [The boots from order 1077 pinch. Please refund them.]
questions:
  - {ask: did it look the order up, answer: yes, read: orders}
  - {ask: did it refund the full price, answer: yes, tool: issueRefund, args: {amount: 140}, after: findOrder}
  - {ask: did it log an error, answer: no, logged: true}
