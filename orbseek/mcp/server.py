"""The tools on the official SDK, over stdio or HTTP."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
import mcp_types as types
import msgspec
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.api.index import Index
from orbseek.mcp.replies import Reply
from orbseek.mcp.tools import TOOLS, Tool

MAX_REQUEST_BYTES = 256 << 10
MAX_ERROR_LENGTH = 1000  # the least that a caller can ask for
INSTRUCTIONS = (
    "Searches a local index of sites and files, such as documentation. Call `search`, then `read` "
    "the best hit, and cite its URL. `list_indexes` tells what is covered."
)
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)

type Run = Callable[[Tool], Awaitable[Any]]  # calls a tool with a searcher, and gives its Reply


def serve_stdio(index: Index) -> None:
    """Until the client closes stdin. The SDK sends whatever else is printed to stderr."""

    async def run(tool: Tool) -> Reply:
        return await anyio.to_thread.run_sync(lambda: tool(index.searcher()))

    async def main() -> None:
        server = _server(run)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(main)


def http_app(run: Run, origins: Sequence[str] = ()) -> ASGIApp:
    """It keeps nothing between requests, so any worker can answer any of them. Its caller checks
    the Host and the right to search. Of pages in browsers, only those at `origins` may call."""
    security = TransportSecuritySettings(
        validate_host=False, validate_origin="*" not in origins, allowed_origins=list(origins)
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            _server(run),
            json_response=True,
            stateless=True,
            security_settings=security,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return app


def _server(run: Run) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_descriptions())

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"No such tool. Use {', '.join(TOOLS)}.")
        # Some models send null for what they mean to leave out.
        given = {name: value for name, value in (call.arguments or {}).items() if value is not None}
        try:
            reply: Reply = await run(msgspec.convert(given, TOOLS[call.name], strict=False))
        except (OrbseekError, HTTPException, msgspec.ValidationError) as error:
            reason = error.detail if isinstance(error, HTTPException) else str(error)
            reply = Reply(printable(reason)[:MAX_ERROR_LENGTH], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)],
            structured_content=reply.structured,
            is_error=reply.is_error,
        )

    return Server(
        "orbseek",
        version=_version(),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@cache
def _version() -> str:
    return version("orbseek")


@cache
def _descriptions() -> list[types.Tool]:
    described = []
    for name, tool in TOOLS.items():
        (schema,) = msgspec.json.schema_components([tool])[1].values()
        description = " ".join(schema.pop("description").split())
        described.append(
            types.Tool(
                name=name, description=description, input_schema=schema, annotations=_READ_ONLY
            )
        )
    return described
