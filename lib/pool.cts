import type * as Api from "../index.js";
import type { NativeControl, Query } from "./binding.cjs";
import { invalidInput } from "./error.cjs";
import { native, packageDir } from "./native.cjs";
import { serveNetwork } from "./network.cjs";
import { encodeTools } from "./tools.cjs";
import { serveTurn } from "./turn-callbacks.cjs";
import { decode, decodeThrown, encode, machine, requireObject } from "./wire.cjs";

const LOGGED_IN_USER: Api.Credentials = { auth: { useLoggedInUser: true } };

export async function createCopilotClientPool(
  options: Api.PoolOptions = {},
): Promise<Api.CopilotClientPool> {
  const network = serveNetwork(options);
  const { env, installDir = packageDir, ...settings } = options;
  const pool = decodeThrown(
    () => new (native().NativePool)(encode({ ...settings, installDir }), network),
  );
  let disposal: Promise<void> | undefined;

  function encodeRequest({
    model,
    ...request
  }: {
    model?: unknown;
    [field: string]: unknown;
  }): string {
    return encode({
      ...request,
      [typeof model === "string" ? "modelName" : "model"]: model,
      machine: machine(env),
    });
  }

  async function controlled<T>(
    request: Api.Abortable,
    call: (control: NativeControl) => Promise<string>,
    control = new (native().NativeControl)(),
  ): Promise<T> {
    requireObject(request, "request");
    const { signal } = request;
    if (signal !== undefined && typeof signal?.addEventListener !== "function")
      throw invalidInput("`signal` must be an AbortSignal.");
    const abort = (): void => control.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    try {
      return decode(await call(control));
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  function query<T>(
    name: `${Query}`,
    request: Api.Abortable = {},
    fixed?: Api.Credentials,
  ): Promise<T> {
    return controlled(request, (control) =>
      pool.query(name as Query, encodeRequest({ ...request, ...fixed }), control),
    );
  }

  function runTurn(request: Api.TurnRequest): Api.Turn {
    const control = new (native().NativeControl)();
    const send = (): Promise<string> => {
      const { prompt, promptId, images, tools = [], transcript, hooksConfig, ...rest } = request;
      const has = {
        transcript: !!transcript,
        events: !!rest.onEvent,
        question: !!rest.onQuestion,
        hooks: !!hooksConfig,
      };
      const [input, declarations] = [encode({ prompt, promptId, images }), encodeTools(tools)];
      return pool.runTurn(
        encodeRequest({ ...rest, has }),
        input,
        declarations,
        serveTurn(request, options.onLog),
        control,
      );
    };
    const controls: Omit<Api.Turn, keyof Promise<unknown>> = {
      get steerable() {
        return control.isSteerable();
      },
      steer(input, assertCurrent) {
        const encoded = encode(input);
        assertCurrent?.();
        return decodeThrown(() => pool.steer(encoded, control)).then(
          (answer) => void decode(answer),
        );
      },
      finish: () => control.finish(),
    };
    return Object.defineProperties(
      controlled(request, send, control),
      Object.getOwnPropertyDescriptors(controls),
    ) as Api.Turn;
  }

  async function prepareReset(session: Api.SessionLocation): Promise<Api.PreparedReset> {
    const reset = decodeThrown(() => pool.prepareReset(encodeRequest({ ...session })));
    const release = async (): Promise<void> => void decode(await pool.releaseReset(reset));
    return {
      commit: () => decodeThrown(() => reset.commit()),
      rollback: () => decodeThrown(() => reset.rollback()),
      release,
      [Symbol.asyncDispose]: release,
    };
  }

  const dispose = (): Promise<void> => (disposal ??= pool.dispose().then(() => undefined));
  return {
    runTurn,
    compact: (request) =>
      controlled(request, (control) => {
        const { transcript, ...rest } = request;
        return pool.compact(
          encodeRequest({ ...rest, has: { transcript: !!transcript } }),
          serveTurn({ transcript }, options.onLog),
          control,
        );
      }),
    prepareReset,
    async reset(session) {
      const reset = await prepareReset(session);
      reset.commit();
      await reset.release();
    },
    startRuntime: (request) => query("startRuntime", request),
    fingerprintRuntime: () => query("fingerprintRuntime"),
    listModels: (request) => query("listModels", request),
    account: (request) => query("account", request),
    login: async (request) => void (await query("login", request, LOGGED_IN_USER)),
    logout: async (request) => void (await query("logout", request, LOGGED_IN_USER)),
    stats: () => query("stats"),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
}
