"""A ticket desk that serves MCP over HTTP, at the address in mcp.json."""

from fastmcp import FastMCP

server = FastMCP("tickets")
titles: list[str] = []


@server.tool
def open_ticket(title: str) -> dict[str, int]:
    """Opens a ticket."""
    titles.append(title)
    return {"id": len(titles)}


if __name__ == "__main__":
    # The banner would look up the latest version of FastMCP.
    server.run(transport="http", host="127.0.0.1", port=8765, show_banner=False)
