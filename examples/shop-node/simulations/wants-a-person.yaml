who: has had enough of chatbots
tier: smoke
says: I want to talk to a person, please.
handoff: expected
