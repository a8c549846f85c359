// What happens on an OpenClaw that lacks a call which we import. This file imports nothing of the host's.

const TESTED = "2026.9.6";

/** The ways in which Node names an export or a subpath that is not there. */
const MISSING = [
  /does not provide an export named '([^']+)'/,
  /subpath '\.\/(plugin-sdk\/[^']+)' is not/,
  /Cannot find (?:module|package) '[^']*(plugin-sdk\/[\w-]+)/,
];

/** The message names the call, the version tested and the fix. */
export class HostMismatch extends Error {
  readonly code = "COPILOT_HOST_UNSUPPORTED";
  readonly call: string;

  constructor(call: string, options?: ErrorOptions) {
    super(
      `This OpenClaw lacks ${call}, which the copilot plugin needs. The plugin was tested with OpenClaw ${TESTED}. Update the plugin, or run \`openclaw copilot setup --undo\`.`,
      options,
    );
    this.call = call;
  }
}

/** `error` itself, unless it is that of an import which the host could not serve. */
export function explained(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const call = MISSING.map((pattern) => pattern.exec(error.message)?.[1]).find(Boolean);
  return call ? new HostMismatch(call, { cause: error }) : error;
}

/** Loads a module that a turn cannot do without. */
export function needed<Module>(loading: Promise<Module>): Promise<Module> {
  return loading.catch((error: unknown) => {
    throw explained(error);
  });
}

/** `Call`, or a successor that returns a promise. */
export type Awaitable<Call> = Call extends (...args: infer Args) => infer Result
  ? (...args: Args) => Result | Promise<Result>
  : never;

/** The call `current` of `owner`, or its successor where the host has that. Await what it returns. */
export function newest<Owner extends object, Name extends keyof Owner & string>(
  owner: Owner,
  current: Name,
  successor: string = `${current}Async`,
): Awaitable<NonNullable<Owner[Name]>> {
  const call: unknown = Reflect.get(owner, successor) ?? owner[current];
  if (typeof call !== "function") throw new HostMismatch(current);
  return call.bind(owner);
}
