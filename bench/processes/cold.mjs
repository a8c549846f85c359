// Times one contender from its import to the end of its first turn.
import { scratchDir } from "../../__test__/rig/scratch.mjs";
import { PROMPT } from "../workload.mjs";

const { name, baseUrl } = JSON.parse(process.argv[2]);
const home = await scratchDir("cold");
// In a gateway the host has loaded this already.
await import("../contenders/guarded-proxy.mjs");
const began = performance.now();
const contender = await (await import(`../contenders/${name}.mjs`)).start(baseUrl, home);
await contender.openChat().turn(PROMPT);
const elapsed = performance.now() - began;
await contender.close();
process.send(elapsed);
