// What every server of the rig shares: `await listen(server)` gives it a free loopback port,
// a count of its TCP connections and a `close()` that does not wait for idle clients.
import { once } from "node:events";
import { createServer } from "node:net";

export async function listen(server) {
  const sockets = new Set();
  const connections = {
    total: 0,
    get open() {
      return sockets.size;
    },
  };
  server.on("connection", (socket) => {
    connections.total += 1;
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: server.address().port,
    connections,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const { port, close } = await listen(createServer());
  await close();
  return port;
}
