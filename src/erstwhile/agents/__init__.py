"""How agents get in: MCP, hooks and set-up. A hook starts here on every prompt, so this module imports nothing."""
