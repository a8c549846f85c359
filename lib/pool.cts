import type { FromCaller, GivenCallbacks, TurnResult } from "../core.cjs";
import type * as Api from "../index.js";
import type { NativeControl } from "./binding.cjs";
import { CallOrder } from "./call-order.cjs";
import { invalidInput } from "./error.cjs";
import { refuseMisspelt } from "./misspelt.cjs";
import { native, packageDir } from "./native.cjs";
import { serveNetwork } from "./network.cjs";
import { encodeTools } from "./tools.cjs";
import { serveTurn } from "./turn-callbacks.cjs";
import { callerProcess, decode, encode, requireObject, withCopilotErrors } from "./wire.cjs";
import type { Answer, Json } from "./wire.cjs";

export async function createCopilotClientPool(
  options: Api.PoolOptions = {},
): Promise<Api.CopilotClientPool> {
  const network = serveNetwork(options);
  const { env, installDir = packageDir, ...settings } = options;
  const pool = withCopilotErrors(() =>
    native().createCopilotClientPool(encode({ ...settings, installDir }), network),
  );
  const order = new CallOrder();
  let disposal: Promise<void> | undefined;

  function fromCaller<Request>(request: Request, has?: GivenCallbacks): Json<FromCaller<Request>> {
    refuseMisspelt(request);
    return encode({ ...request, has, process: callerProcess(env) });
  }

  function runTurn(request: Api.TurnRequest): Api.Turn {
    const control = new (native().NativeControl)();
    const send = (): Answer<TurnResult> => {
      const {
        prompt,
        promptId,
        storedText,
        images,
        tools = [],
        transcript: _,
        hooksConfig: _hooks,
        ...rest
      } = request;
      return pool.runTurn(
        fromCaller(rest, givenCallbacks(request)),
        encode({ prompt, promptId, storedText, images }),
        encodeTools(tools),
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
        return done(decode(withCopilotErrors(() => pool.steer(encoded, control))));
      },
      finish: () => control.finish(),
    };
    return Object.defineProperties(
      order.after(() => abortable(request, send, control)),
      Object.getOwnPropertyDescriptors(controls),
    ) as Api.Turn;
  }

  async function prepareReset(session: Api.SessionLocation): Promise<Api.PreparedReset> {
    const reset = withCopilotErrors(() => pool.prepareReset(fromCaller(session)));
    // The core takes calls in order, so by its answer it knows of every earlier turn.
    await decode(pool.stats());
    const release = (): Promise<void> => done(decode(pool.releaseReset(reset)));
    return {
      commit: () => withCopilotErrors(() => reset.commit()),
      rollback: () => withCopilotErrors(() => reset.rollback()),
      release,
      [Symbol.asyncDispose]: release,
    };
  }

  const dispose = (): Promise<void> => (disposal ??= done(pool.dispose()));
  return {
    runTurn,
    compact: (request) =>
      abortable(request, (control) => {
        const { transcript, ...rest } = request;
        const callbacks = serveTurn({ transcript }, options.onLog);
        return pool.compact(fromCaller(rest, givenCallbacks({ transcript })), callbacks, control);
      }),
    prepareReset,
    async reset(session) {
      const committed = await order.step(async () => {
        const reset = await prepareReset(session);
        reset.commit();
        return reset;
      });
      await committed.release();
    },
    startRuntime: (request) =>
      abortable(request, (control) => pool.startRuntime(fromCaller(request), control)),
    fingerprintRuntime: () =>
      abortable({}, (control) => pool.fingerprintRuntime(encode(callerProcess(env)), control)),
    countUnwritten: (agent = {}) =>
      abortable({}, (control) => pool.countUnwritten(fromCaller(agent), control)),
    listModels: (request = {}) =>
      abortable(request, (control) => pool.listModels(fromCaller(request), control)),
    account: (request = {}) =>
      abortable(request, (control) => pool.account(fromCaller(request), control)),
    login: (request) =>
      done(abortable(request, (control) => pool.login(fromCaller(request), control))),
    logout: (request = {}) =>
      done(abortable(request, (control) => pool.logout(fromCaller(request), control))),
    stats: () => decode(pool.stats()),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
}

function givenCallbacks(request: Partial<Api.TurnRequest>): GivenCallbacks {
  return {
    transcript: !!request.transcript,
    events: !!request.onEvent,
    question: !!request.onQuestion,
    hooks: !!request.hooksConfig,
  };
}

async function abortable<T>(
  request: Api.Abortable,
  call: (control: NativeControl) => Answer<T>,
  control: NativeControl = new (native().NativeControl)(),
): Promise<T> {
  requireObject(request, "request");
  const { signal } = request;
  if (signal !== undefined && typeof signal?.addEventListener !== "function")
    throw invalidInput("`signal` must be an AbortSignal.");
  const abort = (): void => control.abort();
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return await decode(call(control));
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

/** The core's "nothing" is `null`, and ours is `undefined`. */
async function done(work: Promise<unknown>): Promise<void> {
  await work;
}
