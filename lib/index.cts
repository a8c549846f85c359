// The package root. `index.d.ts` documents it.
export type * from "../index.js";
export { CopilotError } from "./error.cjs";
export { createCopilotClientPool } from "./pool.cjs";
export { createCopilotByokProxy } from "./proxy.cjs";
export {
  findRouteRefusal,
  inspectConfig,
  resolveCopilotAuth,
  resolveCopilotProvider,
} from "./rules.cjs";
export { convertOpenClawToolsToSdkTools, convertOpenClawToolToSdkTool } from "./sdk-tools.cjs";
export { rejectAllPolicy } from "./turn-callbacks.cjs";
