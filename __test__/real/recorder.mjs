// Stands before a real server and passes all on unchanged. `recorder.calls` has each model call's
// `request`, and the server's `status`, `answer` and token counts.
import http from "node:http";
import { listen } from "../rig/loopback.mjs";
import { RecordedRequest } from "../rig/request.mjs";

export async function startRecorder(target) {
  const calls = [];
  const server = http.createServer(async (incoming, response) => {
    const request = await RecordedRequest.read(incoming, response);
    const call = new Call(request);
    if (request.body?.messages ?? request.body?.input) calls.push(call);

    const { method, headers, path } = request;
    const forwarded = http.request(target + path, { method, headers, agent: false }, (answer) => {
      call.status = answer.statusCode;
      response.writeHead(answer.statusCode, answer.headers);
      answer.setEncoding("utf8").on("data", (text) => (call.answer += text));
      answer.on("error", () => response.destroy()).pipe(response);
    });
    forwarded.on("error", () => response.destroy()).end(request.raw);
    response.once("close", () => forwarded.destroy());
  });
  const { port, close } = await listen(server);
  return { origin: `http://127.0.0.1:${port}`, calls, close };
}

class Call {
  status;
  answer = "";

  constructor(request) {
    this.request = request;
  }

  get isSummary() {
    return this.request.raw.includes("You summarize a conversation");
  }

  /** Anthropic's format alone counts cached tokens apart. */
  get promptTokens() {
    const count = this.#lastCount("prompt_tokens|input_tokens|prompt_eval_count");
    return count + this.#lastCount("cache_read_input_tokens");
  }

  get outputTokens() {
    return this.#lastCount("completion_tokens|output_tokens|eval_count");
  }

  #lastCount(names) {
    const counts = [...this.answer.matchAll(new RegExp(`"(?:${names})":(\\d+)`, "g"))];
    return Number(counts.at(-1)?.[1] ?? 0);
  }
}
