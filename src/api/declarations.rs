//! Collects TypeScript declarations: each type once, with the types that it uses.

use std::collections::BTreeMap;

use heck::ToLowerCamelCase;
use ts_rs::{Config, TS, TypeVisitor, format_docs};

pub struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl Declarations {
    pub fn new() -> Self {
        Self {
            config: Config::new().with_large_int("number"),
            by_name: BTreeMap::new(),
        }
    }

    /// Returns how TypeScript writes the type.
    pub fn add<T: TS + 'static + ?Sized>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn method(docs: &[&str], name: &str, arguments: &[(&str, String)], answer: &str) -> String {
        let describe = |(name, kind): &(&str, String)| match kind.strip_suffix(" | null") {
            Some(kind) => format!("{}?: {kind} | null", name.to_lower_camel_case()),
            None => format!("{}: {kind}", name.to_lower_camel_case()),
        };
        let arguments = arguments
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ");
        // `lib/` sends `undefined` as `null`, and the core only reads what a callback returns.
        let answer = match answer {
            "null" => "void".into(),
            _ => answer
                .replace("| null", "| undefined")
                .replace("Array<", "ReadonlyArray<"),
        };
        let name = name.to_lower_camel_case();
        format!(
            "{}{name}({arguments}): Awaitable<{answer}>;\n",
            format_docs(docs)
        )
    }

    pub fn add_interface(&mut self, docs: &[&str], name: &str, methods: &[String]) {
        let text = format!(
            "{}export interface {name} {{\n{}}}",
            format_docs(docs),
            methods.concat()
        );
        self.by_name.insert(name.into(), text);
    }

    pub fn into_text(self) -> String {
        self.by_name
            .into_values()
            .map(|text| text + "\n\n")
            .collect()
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type with a name of its own has a path. `Vec<T>` has none.
        if T::output_path().is_some() {
            let text = format!(
                "{}export {}",
                T::docs().unwrap_or_default(),
                T::decl(&self.config)
            );
            if self.by_name.insert(T::ident(&self.config), text).is_none() {
                T::visit_dependencies(self);
            }
        }
        T::visit_generics(self);
    }
}
