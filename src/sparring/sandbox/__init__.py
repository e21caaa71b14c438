"""Fabricated tools, world state, isolation and MCP."""
