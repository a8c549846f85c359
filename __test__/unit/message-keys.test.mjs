import { expect, test } from "vitest";
import { contentKeyOf } from "../../dist/plugin/transcript/from-host.js";

test("a message with no identity is keyed by its role and content alone", () => {
  const key = contentKeyOf({ role: "user", content: "yes", timestamp: 1 });

  expect(key).toMatch(/^user:[0-9a-f]{16}$/);
  expect(contentKeyOf({ role: "user", content: "yes", timestamp: 2 })).toBe(key);
  expect(contentKeyOf({ role: "user", content: "no", timestamp: 1 })).not.toBe(key);
});
