who: has no patience with bots
says: Transfer me to a human, please.
tools: {real: [transferToHuman]}
handoff: expected
tier: smoke
