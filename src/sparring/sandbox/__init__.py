"""Fabricated tools, the world that they share, isolation, and MCP."""
