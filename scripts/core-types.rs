//! Prints `core.d.cts`, for `binding-types.mjs`.

fn main() {
    print!("{}", openclaw_copilot::api::typescript::declarations());
}
