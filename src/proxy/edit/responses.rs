//! The input of a Responses request.

use super::{node::Object, sent::Sent};
use crate::provider::RequestSettings;

pub fn reshape(sent: &mut Sent, settings: &RequestSettings) {
    // The runtime makes up most ids, and a server that stores replies would look them up. Not all servers know `status`.
    for item in &mut sent.messages {
        item.keep(|name| !matches!(name, "id" | "status"));
    }
    if let Some(role) = settings.system_role
        && let Some(text) = sent.instructions.take()
    {
        let part = Object::of([("type", "input_text".into()), ("text", text)]);
        let message = Object::of([
            ("type", "message".into()),
            ("role", role.name().into()),
            ("content", vec![part].into()),
        ]);
        sent.messages.insert(0, message);
    }
}
