"""`sparring demo`: a shoe shop whose prompt has a flaw, and the prompt that corrects it."""
