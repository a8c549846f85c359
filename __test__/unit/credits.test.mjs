import { expect, test } from "vitest";
import { countCreditsFor, CreditMeter, creditsOf } from "../../dist/plugin/attempt/credits.js";
import { withCarriedCost } from "../../dist/plugin/transcript/carried-cost.js";

const billed = (credits) => ({ type: "usage", usage: { credits } });

function attempt(run, promptId, ...events) {
  countCreditsFor(run, promptId);
  const meter = new CreditMeter(run);
  for (const event of events) meter.note(event);
  meter.end();
}

test.for([
  ["user", 4],
  ["cron", 9],
])("a %s run's credits span its attempts, and are %i after a new prompt", ([trigger, after]) => {
  const run = { runId: trigger, sessionId: trigger, trigger };
  attempt(run, "first", billed(2));
  attempt(run, "first", billed(3));
  expect(creditsOf(run)).toBe(5);

  attempt(run, "second", billed(4));
  expect(creditsOf(run)).toBe(after);
});

test("the next answer carries, once, what was billed and is in no stored message", () => {
  const answer = (text, credits) => [
    billed(credits),
    { type: "message", message: { role: "assistant", text, usage: { credits } } },
  ];
  const summary = [billed(10), { type: "compactionEnded", compaction: { usage: { credits: 10 } } }];
  const filtered = billed(40);
  const run = { runId: "run", sessionId: "chat" };
  attempt(run, "prompt", ...answer("Stored.", 7), ...answer("", 20), ...summary, filtered);

  const next = { role: "assistant", usage: { cost: { total: 0.3 } } };
  const dollars = () => withCarriedCost("chat", next, { credits: 30 }).usage.cost.total;
  expect([dollars(), dollars()]).toEqual([1, 0.3]);
});
