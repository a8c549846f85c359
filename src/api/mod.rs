//! The requests, results and callbacks that cross to JavaScript. `core.d.cts` is generated from them.

mod callbacks;
mod declarations;
mod options;
mod requests;
mod results;
pub mod typescript;

pub use callbacks::*;
pub use options::*;
pub use requests::*;
pub use results::*;
