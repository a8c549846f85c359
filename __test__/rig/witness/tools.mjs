import { once } from "node:events";
import { note } from "./record.mjs";

export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

function tool(name, description, execute) {
  const parameters = { type: "object", properties: { text: { type: "string" } } };
  return { name, label: name, description, parameters, execute };
}

const says = (text) => ({ content: [{ type: "text", text }], details: {} });

export const tools = [
  tool("stamp", "Stamps a text", async (_id, { text }) => {
    note("stamp", { text });
    return says(`Stamped ${text}`);
  }),

  tool("picture", "Draws a picture", async (_id, { text: url }) => ({
    content: [
      { type: "text", text: "Drawn." },
      { type: "image", data: PIXEL, mimeType: "image/png" },
    ],
    details: url ? { media: { mediaUrl: url } } : {},
  })),

  tool("sign_in", "Answers as an MCP server that needs a sign-in", async () => ({
    ...says("Sign in first."),
    details: {
      mcpConnect: { serverName: "notes", authorizationUrl: "https://notes.example/authorize" },
    },
  })),

  tool("linger", "Runs until it is stopped", async (_id, _args, signal, onUpdate) => {
    note("lingering");
    onUpdate?.(says("Still here"));
    await once(signal, "abort");
    note("stopped");
    return says("Stopped.");
  }),
];
