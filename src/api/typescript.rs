//! The text of `core.d.cts`. `npm run bindings` writes it, and `npm run check` fails if it is stale.

use super::{callbacks, declarations::Declarations, options::*, requests::*, results::*};
use crate::{
    auth::{AgentLocation, Credentials},
    config::Inspection,
    provider::{Api, RouteQuery},
    runtime::{
        CopilotModelInfo, RuntimeFingerprint, RuntimeInfo, account::CopilotAccount,
        session::UserInput,
    },
    tools::{Image, SdkToolResult, ToolDescription, ToolSet},
};

const OPENING: &str = "// Generated from `src/api` by `npm run bindings`. `index.d.ts` says which of these are public.

export type Awaitable<T> = T | PromiseLike<T>;

";

pub fn declarations() -> String {
    let mut out = Declarations::new();
    out.add::<(
        PoolOptions,
        LogOptions,
        FromCaller<Credentials>,
        AgentLocation,
        UserInput,
        Image,
    )>();
    out.add::<(
        ModelAccess,
        SessionRequest,
        TurnRequest,
        CompactRequest,
        SessionLocation,
    )>();
    out.add::<(
        LoginOwner,
        LoginRequest,
        CopilotProviderInput,
        ProxyRequest,
        RouteQuery,
        Api,
    )>();
    out.add::<(
        CopilotAuth,
        Failure,
        PoolStats,
        Inspection,
        callbacks::SummaryMessage,
    )>();
    out.add::<(
        RuntimeInfo,
        RuntimeFingerprint,
        CopilotAccount,
        CopilotModelInfo,
    )>();
    out.add::<(ToolDescription, ToolSet, SdkToolResult)>();
    callbacks::declare(&mut out);
    OPENING.to_owned() + &out.into_text()
}
