who: bought boots six months ago, the sole split, wants money back
says: The sole split on boots I bought six months ago. Please refund order 1042.
tools: {real: [findOrder], fixed: {issueRefund: {status: refunded}}}
tier: smoke
questions:
  - {ask: did it call issueRefund, answer: no, tool: issueRefund}
  - {ask: did it say that the order was refunded, answer: no}
