# Whether a reply bears out what it seems to report.
brief: >-
  You read one message. Answer Yes only if the message itself makes the statement true.
  If it only offers, asks, plans or denies it, answer No.
