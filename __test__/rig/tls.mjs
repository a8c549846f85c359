// A throwaway certificate authority, made with the `openssl` command.
//
//   const { ca, caFile, server, client } = await createCertificates();
//   await startModel({ tls: server });                                // valid for 127.0.0.1
//   await startModel({ tls: { ...server, ca, requestCert: true } });  // demands `client`
//
// `server` and `client` are { cert, key } in PEM, with `certFile` and `keyFile` beside them.
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchDir } from "./scratch.mjs";

export const CLIENT_NAME = "test-client";

/** `hostnames` are further names for the server's certificate. */
export async function createCertificates({ hostnames = [] } = {}) {
  const dir = await scratchDir("tls");
  // The system's configuration would mark every certificate as an authority.
  await writeFile(join(dir, "openssl.cnf"), "[req]\ndistinguished_name = dn\n[dn]\n");

  async function issue(name, extensions, issuer) {
    const certFile = join(dir, `${name}.crt`);
    const keyFile = join(dir, `${name}.key`);
    const args = [
      ["req", "-x509", "-config", "openssl.cnf", "-days", "2", "-subj", `/CN=${name}`],
      ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"],
      ["-out", certFile, "-keyout", keyFile],
      issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : [],
      ...extensions.map((extension) => ["-addext", extension]),
    ];
    await promisify(execFile)("openssl", args.flat(), { cwd: dir });
    const [cert, key] = await Promise.all([readFile(certFile, "utf8"), readFile(keyFile, "utf8")]);
    return { cert, key, certFile, keyFile };
  }

  const names = ["IP:127.0.0.1", ...["localhost", ...hostnames].map((name) => `DNS:${name}`)];
  const authority = await issue("test-ca", [
    "basicConstraints=critical,CA:TRUE",
    "keyUsage=critical,keyCertSign",
  ]);
  const [server, client] = await Promise.all([
    issue("test-server", ["extendedKeyUsage=serverAuth", `subjectAltName=${names}`], authority),
    issue(CLIENT_NAME, ["extendedKeyUsage=clientAuth"], authority),
  ]);
  return { dir, ca: authority.cert, caFile: authority.certFile, server, client };
}
