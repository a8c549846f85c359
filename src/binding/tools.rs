//! The order of calls, for tools that run in a session of the caller's.

use napi_derive::napi;

use crate::tools::Schedule;

/// Calls are known by number.
#[napi]
#[derive(Default)]
pub struct NativeSchedule(Schedule<u32>);

#[napi]
impl NativeSchedule {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the calls that may start now.
    #[napi(catch_unwind)]
    pub fn push(&mut self, call: u32, sequential: bool) -> Vec<u32> {
        self.0.push(call, sequential);
        self.startable()
    }

    /// Returns the calls that may start now.
    #[napi(catch_unwind)]
    pub fn finish(&mut self) -> Vec<u32> {
        self.0.finish();
        self.startable()
    }

    fn startable(&mut self) -> Vec<u32> {
        std::iter::from_fn(|| self.0.start_next()).collect()
    }
}
