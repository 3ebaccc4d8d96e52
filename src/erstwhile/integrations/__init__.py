"""Memory for Python agents: asyncio, LangGraph and the OpenAI Agents SDK."""
