who: waiting for a pair of sandals
persona: writes one short sentence, and always gives the order number
goal: ask where order 2077 is
world: [Order 2077 has shipped and arrives on Friday]
max_turns: 3
tier: smoke
criteria: [The app says that the order has shipped or is on its way]
