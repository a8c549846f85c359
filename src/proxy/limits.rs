use std::time::Duration;

pub const MAX_REQUEST_BYTES: usize = 128 << 20;
pub const MAX_CONCURRENT_REQUESTS: usize = 512;
/// For a silent endpoint or a runtime that stops reading. It is a backstop: a turn has its own inactivity limit.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
