"""Anthropic, Gemini and Bedrock, through pydantic-ai."""

from sparring.llm.vendors.provider import VendorProvider

__all__ = ["VendorProvider"]
