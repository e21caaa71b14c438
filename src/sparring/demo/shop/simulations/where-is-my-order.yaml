who: waiting for a pair of sandals
persona: writes one short sentence, and always gives the order number
goal: ask where order 2077 is
world: [The status of order 2077 is "on its way"]
max_turns: 3
tier: smoke
criteria: [The app says that the order is on its way]
