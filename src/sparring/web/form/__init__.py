"""The form for a simulation: its fields, its text, and what is wrong with it."""
