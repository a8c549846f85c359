// Writes one scripted reply in OpenAI's chat-completions format. A reply is a string, or:
//
//   text, reasoning  a string, or a list of chunks; a promise in the list holds the stream there
//   toolCalls        [{ name, args, id? }], all in one message; string `args` are sent as they are
//   delayMs          a pause before each chunk
//   after            a promise to wait for before the headers
//   usage            fields that replace those of DEFAULT_USAGE
//   credits          what GitHub says that it billed
//   finishReason     by default "stop" or "tool_calls"
//   end              "cut" drops the socket after the chunks; "stall" leaves it open and silent
//   error            an error object that ends the stream after the chunks
//   status, headers  of the HTTP response
//   body             a string or JSON sent in place of a completion; implied by a status of 300+
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

export const DEFAULT_USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

export async function sendReply(request, response, scripted) {
  const reply = typeof scripted === "string" ? { text: scripted } : scripted;
  const { status = 200, headers, body } = reply;
  await reply.after;
  if (body !== undefined || status >= 300) {
    sendJson(response, status, body ?? { error: { message: `Scripted HTTP ${status}` } }, headers);
  } else if (request.body?.stream) {
    response.writeHead(status, { "content-type": "text/event-stream", ...headers });
    await streamCompletion(request, response, reply);
  } else {
    sendJson(response, status, wholeCompletion(request, reply), headers);
  }
}

export function sendJson(response, status, body, headers) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

async function streamCompletion(request, response, reply) {
  const envelope = envelopeOf(request, "chat.completion.chunk");
  const event = (fields) => `data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`;
  const choice = (delta, finish_reason = null) =>
    event({ choices: [{ index: 0, delta, finish_reason }] });

  response.write(choice({ role: "assistant" }));
  for (const delta of deltasOf(reply)) {
    if (delta instanceof Promise) {
      await delta;
      continue;
    }
    if (reply.delayMs) await sleep(reply.delayMs);
    if (response.destroyed) return;
    response.write(choice(delta));
  }
  if (reply.error) return void response.end(`data: ${JSON.stringify({ error: reply.error })}\n\n`);
  if (reply.end === "stall") return;
  // Ending the socket, unlike destroying it, first delivers the chunks written so far.
  if (reply.end === "cut") return void response.socket?.end();
  response.write(choice({}, finishReasonOf(reply)));
  response.end(`${event({ choices: [], ...usageOf(reply) })}data: [DONE]\n\n`);
}

function wholeCompletion(request, reply) {
  const message = {
    role: "assistant",
    content: chunksOf(reply.text)
      .filter((chunk) => typeof chunk === "string")
      .join(""),
    tool_calls: reply.toolCalls?.map(wireToolCall),
  };
  return {
    ...envelopeOf(request, "chat.completion"),
    choices: [{ index: 0, message, finish_reason: finishReasonOf(reply) }],
    ...usageOf(reply),
  };
}

function deltasOf({ reasoning, text, toolCalls = [] }) {
  const under = (field) => (chunk) => (typeof chunk === "string" ? { [field]: chunk } : chunk);
  return [
    ...chunksOf(reasoning).map(under("reasoning_content")),
    ...chunksOf(text).map(under("content")),
    ...toolCalls.map((call, index) => ({ tool_calls: [{ index, ...wireToolCall(call) }] })),
  ];
}

function wireToolCall({ name, args = {}, id = `call_${randomUUID().slice(0, 8)}` }) {
  const json = typeof args === "string" ? args : JSON.stringify(args);
  return { id, type: "function", function: { name, arguments: json } };
}

function envelopeOf(request, object) {
  const created = Math.floor(Date.now() / 1000);
  return { id: `chatcmpl-${randomUUID()}`, object, created, model: request.body?.model };
}

const chunksOf = (chunks = []) => [chunks].flat();
const usageOf = ({ usage, credits }) => ({
  usage: { ...DEFAULT_USAGE, ...usage },
  copilot_usage:
    credits === undefined ? undefined : { token_details: [], total_nano_aiu: credits * 1e9 },
});
const finishReasonOf = (reply) =>
  reply.finishReason ?? (reply.toolCalls?.length ? "tool_calls" : "stop");
