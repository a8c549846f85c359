import { scratchDir } from "../../__test__/rig/scratch.mjs";

/** Starts the named contenders, each with a home of its own. `await using` stops them. */
export async function startContenders(names, baseUrl) {
  const contenders = {};
  for (const name of names)
    contenders[name] = await (await import(`./${name}.mjs`)).start(baseUrl, await scratchDir(name));
  return Object.assign(contenders, {
    [Symbol.asyncDispose]: () => Promise.all(names.map((name) => contenders[name].close())),
  });
}
