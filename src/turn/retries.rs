//! Who tries a failed model call again. `docs/errors.md` has the table.

use crate::{
    error::{Code, Error},
    failure::is_worth_retrying,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Retries {
    pub is_subscription: bool,
    pub by_caller: bool,
}

impl Retries {
    /// Whether the runtime is left to act on `error`. Otherwise the try ends. `last` is the same call's last failure.
    pub fn is_left_to_runtime(self, error: &Error, last: Option<&Error>) -> bool {
        if !self.is_subscription {
            return is_worth_retrying(error) && !self.by_caller;
        }
        match error.code {
            // It renews a session token that has expired.
            Code::AuthRejected => last.is_none_or(|last| last.code != Code::AuthRejected),
            // Only it sees `Retry-After`, and it can mend some requests.
            Code::RateLimited | Code::RequestRejected => true,
            // It can change to another transport.
            Code::ProviderUnavailable => error.status.is_none() || !self.by_caller,
            _ => false,
        }
    }
}
