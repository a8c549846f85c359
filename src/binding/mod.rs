//! The only module that knows Node or parses the caller's JSON.
//!
//! Data crosses as JSON text, in a `Json<T>`. napi writes `T` into `lib/binding.d.cts`, where it names the type that
//! `src/api` generates, so a type in a signature here must have the same name in Rust and in TypeScript.

mod callback;
mod executor;
mod json;
mod pool;
mod proxy;
mod rules;
