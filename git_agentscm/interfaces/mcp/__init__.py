"""The MCP server: some commands as tools."""
