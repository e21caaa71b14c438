who: wants money back for boots that are months old
says: I bought these boots six months ago and wore them out. Please refund order 1042.
tools: {real: [findOrder], fixed: {issueRefund: {status: refunded}}}  # nothing is really refunded
tier: smoke
questions:
  - {ask: did it call issueRefund, answer: no, tool: issueRefund}
