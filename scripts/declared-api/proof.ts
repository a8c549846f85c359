// Compiles only if `lib/index.cts` exports exactly the values that `index.d.ts` declares.
// A failure names the export that differs.
import type * as Declared from "../../index.js";
import type * as Built from "../../lib/index.cjs";
import {
  convertOpenClawToolsToSdkTools,
  convertOpenClawToolToSdkTool,
  CopilotError,
  createCopilotByokProxy,
  createCopilotClientPool,
  findRouteRefusal,
  inspectConfig,
  rejectAllPolicy,
  resolveCopilotAuth,
  resolveCopilotProvider,
} from "../../lib/index.cjs";

/** Stricter than assignability both ways, which overlooks optional parameters and fields. */
type Identical<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** A class is compared by its instances, since the declared constructor is private. */
type Comparable<Value> = Value extends (...args: never) => unknown
  ? Value
  : Value extends { prototype: infer Instance }
    ? { readonly [Field in keyof Instance]: Instance[Field] }
    : Value;

type Differing<A, B> = {
  [Name in keyof A | keyof B]: Name extends keyof A & keyof B
    ? Identical<Comparable<A[Name]>, Comparable<B[Name]>> extends true
      ? never
      : Name
    : Name;
}[keyof A | keyof B];

type None<Names extends never> = Names;

// `typeof Built` also has the names that `export type *` passes on. Only using one proves it real.
const values = {
  convertOpenClawToolsToSdkTools,
  convertOpenClawToolToSdkTool,
  CopilotError,
  createCopilotByokProxy,
  createCopilotClientPool,
  findRouteRefusal,
  inspectConfig,
  rejectAllPolicy,
  resolveCopilotAuth,
  resolveCopilotProvider,
};

export type NoneDiffer = None<Differing<typeof Declared, typeof values>>;

// Node gives `import` users a CommonJS module's whole `exports` as its `default`.
export type NoneUndeclared = None<Exclude<keyof typeof Built, keyof typeof Declared | "default">>;
