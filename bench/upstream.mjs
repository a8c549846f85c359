// The scripted model, in a process of its own, so that its work is nobody's.
import { setDefaultCACertificates } from "node:tls";
import { startChild } from "./measure.mjs";

/** Gives `baseUrl`, `tlsUrl`, and `farUrl`, which is TLS behind a simulated 30 ms round trip. */
export async function startUpstream() {
  const { first, close } = await startChild("processes/model.mjs");
  setDefaultCACertificates([first.ca]);
  return { ...first, close };
}
