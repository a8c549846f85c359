//! The loop that turns and compactions share: acquire a runtime, attach a session, and try again where that is safe.

use super::context::{RunContext, acquire};
use crate::{
    api::SessionOrigin,
    conversation::{Conversation, History},
    error::{Code, Error, Result},
    pool::Acquired,
    runtime::session::{Settings, UserInput},
};

/// A runtime that dies this often in a row is being killed by the work itself.
const MAX_TRIES: usize = 3;

/// A session that is ready for one try.
pub struct Attachment {
    pub origin: SessionOrigin,
    pub history: Option<History>,
    pub runtime: Acquired,
    is_last_try: bool,
}

impl Attachment {
    /// Whether a new runtime or session could succeed where this one failed.
    pub fn can_be_replaced(&self, error: &Error) -> bool {
        // A session that the runtime has dropped as idle, or whose log is damaged, fails as the work begins.
        let is_old = matches!(
            self.origin,
            SessionOrigin::Attached | SessionOrigin::Resumed
        );
        let is_curable =
            error.code == Code::RuntimeLost || (is_old && error.code == Code::RuntimeFailed);
        is_curable && !self.is_last_try
    }
}

pub enum Try<T> {
    Again,
    Ended(T),
}

pub trait Work {
    type Output;

    fn try_on(
        &mut self,
        conversation: &mut Conversation<'_>,
        attachment: Attachment,
    ) -> impl Future<Output = Result<Try<Self::Output>>> + Send;
}

pub async fn until_ended<W: Work>(
    context: &RunContext,
    conversation: &mut Conversation<'_>,
    settings: &Settings,
    input: &UserInput,
    work: &mut W,
) -> Result<W::Output> {
    let budget = context.plan.history_budget(settings, &input.prompt);
    let mut tries = 0;
    loop {
        tries += 1;
        let is_last_try = tries == MAX_TRIES;
        let one_try = async {
            let runtime = acquire(&context.pool, &context.plan.spec.runtime).await?;
            let (origin, history) = conversation
                .attach(&runtime.runtime, settings, input, budget)
                .await?;
            work.try_on(
                conversation,
                Attachment {
                    origin,
                    history,
                    runtime,
                    is_last_try,
                },
            )
            .await
        };
        match one_try.await {
            Ok(Try::Ended(output)) => return Ok(output),
            Ok(Try::Again) => conversation.detach().await,
            Err(error) if error.code == Code::RuntimeLost && !is_last_try => {}
            Err(error) => return Err(error),
        }
    }
}
