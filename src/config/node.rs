use serde_json::Value;

use crate::text::present;

pub const INCLUDE: &str = "$include";

/// A place in the config. One that is missing, or of the wrong type, reads as empty.
#[derive(Clone)]
pub struct Node<'a> {
    pub value: &'a Value,
    pub path: String,
    /// An `$include` here or above can add settings, so nothing follows from one being absent.
    pub is_partial: bool,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self {
            value,
            path: String::new(),
            is_partial: value.get(INCLUDE).is_some(),
        }
    }

    pub fn get(&self, key: &str) -> Self {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        let path = if key.is_empty() || !key.chars().all(is_plain) {
            format!("{}[{}]", self.path, Value::from(key))
        } else if self.path.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.path)
        };
        self.child(&self.value[key], path)
    }

    /// Follows a dotted path of plain keys.
    pub fn at(&self, path: &str) -> Self {
        path.split_terminator('.')
            .fold(self.clone(), |node, key| node.get(key))
    }

    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let keys = self
            .value
            .as_object()
            .into_iter()
            .flat_map(|map| map.keys());
        keys.filter(|key| *key != INCLUDE)
            .map(|key| (key.trim(), self.get(key)))
            .collect()
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, item)| self.child(item, format!("{}[{index}]", self.path)))
            .collect()
    }

    pub fn text(&self) -> Option<&'a str> {
        present(self.value.as_str())
    }

    /// Whether the text is `word`, in any case.
    pub fn is(&self, word: &str) -> bool {
        self.text()
            .is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    /// Whether a list could hold more than it shows.
    pub fn is_open_list(&self) -> bool {
        self.is_partial || self.items().iter().any(|item| is_deferred(item.value))
    }

    fn child(&self, value: &'a Value, path: String) -> Self {
        Self {
            value,
            path,
            is_partial: self.is_partial || value.get(INCLUDE).is_some(),
        }
    }
}

/// Whether OpenClaw fills this in later, from a variable, a secret store or another file.
pub fn is_deferred(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("${"),
        Value::Object(map) => {
            map.contains_key(INCLUDE) || map.contains_key("source") && map.contains_key("id")
        }
        _ => false,
    }
}
