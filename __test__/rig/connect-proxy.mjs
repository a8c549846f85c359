// A corporate-style CONNECT proxy. Whatever host a client names, the tunnel goes to that port on
// loopback, so `https://model.test:<model.port>` is reachable through this proxy alone.
//
//   const proxy = await startConnectProxy();   // proxy.url; proxy.tunnels: [{ target, headers }]
//   await startConnectProxy({ status: 407 });  // refuses every tunnel
import { createServer, STATUS_CODES } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { listen } from "./loopback.mjs";

export async function startConnectProxy({ status = 200 } = {}) {
  const tunnels = [];
  const statusLine = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`;
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on("connect", ({ url: target, headers }, client, head) => {
    tunnels.push({ target, headers });
    client.on("error", () => client.destroy());
    if (status !== 200) return void client.end(statusLine);
    const upstream = connect(Number(target.split(":").at(-1)), "127.0.0.1");
    upstream.once("connect", () => client.write(statusLine));
    upstream.write(head);
    pipeline(client, upstream, client, () => upstream.destroy());
  });
  const { port, connections, close } = await listen(server);
  return { url: `http://127.0.0.1:${port}`, tunnels, connections, close };
}
