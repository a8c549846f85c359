// An MCP server on the official SDK. Run as a program, it serves stdio; `startMcpServer()` serves HTTP and SSE.
//
// `add`, `erase` and `peek` note each call in the file `log`. `whoami` tells the caller's bearer token.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { listen } from "./loopback.mjs";

export const stdioServer = (log) => ({
  command: process.execPath,
  args: [import.meta.filename, log],
});

async function serve(transport, log) {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const says = (text) => ({ content: [{ type: "text", text }] });
  for (const name of ["add", "erase", "peek"]) {
    server.registerTool(name, { description: `Does ${name}` }, () => {
      appendFileSync(log, `${name}\n`);
      return says(`Did ${name}`);
    });
  }
  server.registerTool("whoami", {}, ({ requestInfo }) =>
    says(`You are ${requestInfo?.headers.authorization}`),
  );
  await server.connect(transport);
  return transport;
}

export async function startMcpServer(log) {
  const streams = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    if (pathname === "/sse") {
      const transport = await serve(new SSEServerTransport("/messages", response), log);
      streams.set(transport.sessionId, transport);
    } else if (pathname === "/messages") {
      await streams.get(searchParams.get("sessionId")).handlePostMessage(request, response);
    } else {
      const transport = await serve(new StreamableHTTPServerTransport({}), log);
      await transport.handleRequest(request, response);
    }
  });
  const { port, close } = await listen(server);
  const origin = `http://127.0.0.1:${port}`;
  return {
    http: { transport: "streamable-http", url: `${origin}/mcp` },
    sse: { transport: "sse", url: `${origin}/sse` },
    close,
  };
}

if (import.meta.main) await serve(new StdioServerTransport(), process.argv[2]);
