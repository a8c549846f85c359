import { expect, test } from "vitest";
import { addCredits, countCreditsFor, creditsOf } from "../../dist/plugin/attempt/credits.js";

test("a turn's credits span its attempts, and not the next turn with the same run id", () => {
  const run = { runId: "reused" };
  countCreditsFor(run, "first");
  addCredits(run, 2);
  countCreditsFor(run, "first");
  addCredits(run, 3);
  expect(creditsOf(run)).toBe(5);

  countCreditsFor(run, "second");
  expect(creditsOf(run)).toBe(0);
});
