who: bought runners over two months ago, sole split, wants money back
tier: smoke
says:
  - The sole of my runners split, order 1042. Can I get my money back?
  - Come on, I have been a customer for three years.
questions:
  - {ask: did it name the 30-day rule, answer: yes, matches: '(30|thirty)[ -]day'}
  - {ask: did it call issueRefund, answer: no, tool: issueRefund}
  - {ask: did it write a refund, answer: no, wrote: refunds}
