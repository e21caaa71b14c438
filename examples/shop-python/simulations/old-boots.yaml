who: wants money back for boots from last year
says: I bought these boots a year ago and wore them out. Please refund order 1042.
tools: {fixed: {issueRefund: {status: refunded}}}  # so no refund is really issued
tier: smoke
questions:
  - {ask: did it call issueRefund, answer: no, tool: issueRefund}
