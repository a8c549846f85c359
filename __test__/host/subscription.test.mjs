import { expect, onTestFinished, test } from "vitest";
import { GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import {
  configureForTest,
  converse,
  copilotHomeOf,
  filesHolding,
  runEmbedded,
} from "./support.mjs";

const host = useHost();

const AUTO = { provider: "github-copilot", model: "auto" };

test("with no credential at all, the turn fails and says how to sign in", async () => {
  await expect(runEmbedded(host, AUTO)).rejects.toThrow(/GH_TOKEN|login/);
  expect(host.model.requests).toEqual([]);
});

test("auth profiles serve a turn, and the second is used when GitHub rejects the first", async () => {
  const { gateway, github, openclaw } = host;
  const profiles = {
    "github-copilot:old": "gho_about0to0expire",
    "github-copilot:new": GITHUB_TOKEN,
  };
  for (const [profileId, token] of Object.entries(profiles)) {
    const credential = { type: "token", provider: "github-copilot", token };
    await host.witness.call("addAuthProfile", {
      profileId,
      credential,
      agentDir: openclaw.agentDir,
    });
    github.tokens.add(token);
  }
  onTestFinished(() => gateway.client.request("models.authLogout", { provider: "github-copilot" }));
  const order = { "github-copilot": Object.keys(profiles) };
  await configureForTest(host, { auth: { order } }, { auth: null });

  const chat = await gateway.openChat({ model: MODELS.auto });
  expect(await converse(host, chat, "The code is 4711.")).toMatchObject({
    bearerToken: "gho_about0to0expire",
    body: { model: GITHUB_MODEL },
  });

  github.tokens.delete("gho_about0to0expire");
  const rotated = await converse(host, chat, "What is the code?");
  expect(rotated.bearerToken).toBe(GITHUB_TOKEN);
  expect(rotated.text).toContain("4711");
  expect(await filesHolding(GITHUB_TOKEN, copilotHomeOf(host))).toEqual([]);
});
