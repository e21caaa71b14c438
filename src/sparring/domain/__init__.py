"""Sparring's nouns and the rules that decide outcomes. Nothing here does I/O."""
