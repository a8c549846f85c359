// The process that runtime-tap.mjs installs in the runtime's place.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";

const FORGET_ID = "forget";

export function relay({ real, log, drop, repeat, forget, offline }) {
  const note = (entry) => appendFileSync(log, `${JSON.stringify(entry)}\n`);
  const args = process.argv.slice(2);
  note({ launch: { args, env: process.env } });
  if (offline) {
    return onFrames(process.stdin, ({ id }) =>
      write(process.stdout, { id, result: { protocolVersion: 3, version: "stand-in" } }),
    );
  }

  const runtime = spawn(real, args, { stdio: ["pipe", "pipe", "inherit"] });
  runtime.on("exit", () => process.exit());
  process.stdin.on("end", () => runtime.stdin.end());
  onFrames(process.stdin, (message) => {
    note({ sent: message });
    write(runtime.stdin, message);
  });

  let [thisTurn, lastTurn, heldIdle] = [[], []];
  onFrames(runtime.stdout, (message) => {
    if (message.id === FORGET_ID) return write(process.stdout, heldIdle);
    const type = message.params?.event?.type;
    if (type && type === drop) return;
    if (forget && type === "session.idle") {
      heldIdle = message;
      return write(runtime.stdin, {
        jsonrpc: "2.0",
        id: FORGET_ID,
        method: "session.detach",
        params: { sessionId: message.params.sessionId },
      });
    }
    write(process.stdout, message);
    if (!repeat || !type) return;
    thisTurn.push(message);
    for (const again of [message, ...(type === "user.message" ? lastTurn : [])])
      write(process.stdout, again);
    if (type === "session.idle") [thisTurn, lastTurn] = [[], thisTurn];
  });
}

function write(stream, message) {
  const json = JSON.stringify(message);
  stream.write(`Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
}

function onFrames(stream, handle) {
  let buffer = Buffer.alloc(0);
  stream.on("data", (chunk) => {
    buffer = Buffer.concat([buffer, chunk]);
    for (
      let header;
      (header = /^Content-Length: (\d+)\r\n\r\n/.exec(buffer.toString("latin1", 0, 64)));
    ) {
      const end = header[0].length + Number(header[1]);
      if (buffer.length < end) return;
      handle(JSON.parse(buffer.toString("utf8", header[0].length, end)));
      buffer = buffer.subarray(end);
    }
  });
}
