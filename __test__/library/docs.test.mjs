// The manual's samples, run as they are written.
import { execFile } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { inspectConfig } from "@openclaw/copilot";
import { callsTo } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { CHECKOUT, PACKAGE } from "../rig/package.mjs";

const pages = globSync(["*.md", "docs/*.md"], { cwd: CHECKOUT }).map((page) => ({
  page,
  text: readFileSync(join(CHECKOUT, page), "utf8"),
}));
const samples = (language) =>
  pages.flatMap(({ page, text }) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, sample]) => [
      page,
      sample,
    ]),
  );

test.each(samples("json5"))(
  "a config in %s has no problem, and routes what it says",
  async (_, sample) => {
    const { routes, problems } = await inspectConfig(sample);
    expect([problems, routes.length > 0]).toEqual([[], sample.includes("agentRuntime")]);
  },
);

test.each(samples("js"))("a program in %s runs", async (_, sample) => {
  const { model, request, home } = await startLibrary();
  model.respondWith(({ toolNames, toolResults }) =>
    toolNames.length > toolResults.length ? callsTo(...toolNames) : `It is ${toolResults[0]}`,
  );
  const given = `const { model, resolvedApiKey } = ${JSON.stringify(request)};\n`;
  const env = { ...process.env, HOME: home, GH_TOKEN: "gho_sample" };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--input-type=module", "-e", given + sample],
    { cwd: PACKAGE, env },
  );
  expect(stdout).toMatch(/It is \d{4}-|GH_TOKEN/);
});

test("every link leads to a file and a heading that exist", () => {
  const anchorsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ page, text }) =>
    [...text.matchAll(/]\((?!https:)([^)#]*)#?([^)]*)\)/g)]
      .map(([link, path, anchor]) => ({
        page,
        link,
        file: join(CHECKOUT, path ? join(dirname(page), path) : page),
        anchor,
      }))
      .filter(
        ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
      ),
  );
  expect(broken).toEqual([]);
});
