//! The only module that knows Node. Data crosses as JSON text, which V8 and serde both handle faster than
//! N-API objects; `lib/` turns it back into the typed API. Every answer is `{"Ok": value}` or `{"Err": error}`.

mod callback;
mod executor;
mod pool;
mod proxy;
mod rules;
mod tools;
