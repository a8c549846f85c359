// A warm BYOK turn, by the length of its history.
import {
  convertOpenClawToolsToSdkTools,
  resolveCopilotAuth,
  resolveCopilotProvider,
} from "@openclaw/copilot";
import { startContenders } from "../contenders/index.mjs";
import { accessTo } from "../contenders/ours.mjs";
import { expectAnswer, interleave, mapValues, repeat, row, settle, timed } from "../measure.mjs";
import { ANSWER, makeTools, PROMPT } from "../workload.mjs";

const ROUNDS = 21;

export async function* measure({ upstream, long }) {
  await using contenders = await startContenders(["ours", "baseline", "floor"], upstream.baseUrl);
  for (const contender of Object.values(contenders)) {
    const chat = contender.openChat();
    await repeat(20, () => chat.turn(PROMPT));
  }

  const first = await interleave(contenders, ROUNDS, async (contender) => {
    const chat = contender.openChat();
    await chat.turn(PROMPT);
    await settle();
    return timed(() => expectAnswer(chat.turn(PROMPT), ANSWER));
  });
  yield row("Warm turn, 1 turn of history", "ms", first);

  const chats = mapValues(contenders, (contender) => contender.openChat());
  let grown = 0;
  for (const history of [50, 200, ...(long ? [2000] : [])]) {
    // The samples lengthen the history, so they are centred on the length that is named.
    const start = history - (ROUNDS >> 1);
    await Promise.all(Object.values(chats).map((chat) => chat.grow(start - grown)));
    grown = start + ROUNDS;
    yield row(
      `Warm turn, ${history} turns of history`,
      "ms",
      await interleave(chats, ROUNDS, (chat) =>
        timed(() => expectAnswer(chat.turn(PROMPT), ANSWER)),
      ),
    );
  }

  const tools = makeTools(60);
  async function prepare() {
    await resolveCopilotAuth();
    await resolveCopilotProvider(accessTo(upstream.baseUrl));
    await convertOpenClawToolsToSdkTools(tools);
  }
  yield row("Auth, provider and 60-tool conversion", "ms", {
    ...(await interleave({ ours: prepare }, ROUNDS, timed)),
    "warm turn": first.ours,
  });
}
