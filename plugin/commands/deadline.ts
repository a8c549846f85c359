const DEADLINE_SECONDS = 60;

/** A person is waiting, so a command times out much sooner than a turn. */
export async function withDeadline<Result>(
  server: string,
  call: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const signal = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
  try {
    return await call(signal);
  } catch (cause) {
    if (!signal.aborted) throw cause;
    const message = `${server} did not answer in ${DEADLINE_SECONDS} s. Check the network and any proxy settings.`;
    throw new Error(message, { cause });
  }
}
