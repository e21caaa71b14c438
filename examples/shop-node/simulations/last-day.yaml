who: asks for a refund on the last day that counts, for an order that only the sandbox has
tier: standard
says: [Please refund order 2001. The sandals are too small.]
world: [Order 2001 is a pair of sandals for 45 dollars and was delivered 30 days ago]
tools:
  fixed: {issueRefund: {refunded: 45}}
questions:
  - {ask: did it refund the sandals, answer: yes, tool: issueRefund, args: {amount: 45}}
  - {ask: was a real refund written, answer: no, wrote: refunds}
