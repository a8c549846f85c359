//! JSON that is parsed only as deep as an edit goes. The rest stays a slice of the request.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, value::RawValue};

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Node<'a> {
    Raw(Cow<'a, RawValue>),
    Object(Box<Object<'a>>),
    List(Vec<Node<'a>>),
    Text(Cow<'a, str>),
    Made(Box<Value>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Object<'a>(#[serde(borrow)] pub IndexMap<Key<'a>, Node<'a>>);

/// Unlike a bare `Cow`, it borrows where the text has no escapes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl std::borrow::Borrow<str> for Key<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Node<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(from).map(Self::from)
    }
}

impl<'a> From<&'a RawValue> for Node<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self::Raw(Cow::Borrowed(raw))
    }
}

impl<'a> From<&'a str> for Node<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Value> for Node<'_> {
    fn from(value: Value) -> Self {
        Self::Made(value.into())
    }
}

impl<'a> From<Object<'a>> for Node<'a> {
    fn from(object: Object<'a>) -> Self {
        Self::Object(object.into())
    }
}

impl<'a> From<Vec<Object<'a>>> for Node<'a> {
    fn from(objects: Vec<Object<'a>>) -> Self {
        Self::List(objects.into_iter().map(Self::from).collect())
    }
}

impl<'a> Node<'a> {
    /// Its JSON text, until it has been opened or replaced.
    pub fn raw(&self) -> Option<&'a str> {
        match self {
            Self::Raw(Cow::Borrowed(raw)) => Some(raw.get()),
            _ => None,
        }
    }

    fn parse<T: Deserialize<'a>>(&self, first: char) -> Option<T> {
        serde_json::from_str(self.raw().filter(|raw| raw.starts_with(first))?).ok()
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_)) || self.raw().is_some_and(|raw| raw.starts_with('"'))
    }

    /// Anything but `null` and the empty string.
    pub fn is_set(&self) -> bool {
        !matches!(self.raw(), Some("null" | r#""""#))
            && !matches!(self, Self::Text(text) if text.is_empty())
    }

    pub fn text(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text.clone()),
            _ => self.parse::<Key>('"').map(|key| key.0),
        }
    }

    pub fn object(&mut self) -> Option<&mut Object<'a>> {
        if let Some(object) = self.parse('{') {
            *self = Self::Object(object);
        }
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn list(&mut self) -> Option<&mut Vec<Node<'a>>> {
        if let Some(list) = self.parse('[') {
            *self = Self::List(list);
        }
        match self {
            Self::List(list) => Some(list),
            _ => None,
        }
    }
}

impl<'a> Object<'a> {
    pub fn of<const N: usize>(fields: [(&'a str, Node<'a>); N]) -> Self {
        Self(
            fields
                .into_iter()
                .map(|(name, node)| (Key(name.into()), node))
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<&Node<'a>> {
        self.0.get(name)
    }

    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.text()
    }

    pub fn is(&self, name: &str, text: &str) -> bool {
        self.text(name).is_some_and(|own| own == text)
    }

    pub fn set(&mut self, name: &'a str, node: impl Into<Node<'a>>) {
        self.0.insert(Key(name.into()), node.into());
    }

    pub fn take(&mut self, name: &str) -> Option<Node<'a>> {
        self.0.shift_remove(name)
    }

    pub fn keep(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| is_kept(&name.0));
    }

    pub fn object(&mut self, name: &str) -> Option<&mut Object<'a>> {
        self.0.get_mut(name)?.object()
    }

    pub fn list(&mut self, name: &str) -> Option<&mut Vec<Node<'a>>> {
        self.0.get_mut(name)?.list()
    }

    /// The objects in the list `name`.
    pub fn objects(&mut self, name: &str) -> impl DoubleEndedIterator<Item = &mut Object<'a>> {
        self.list(name)
            .into_iter()
            .flatten()
            .filter_map(Node::object)
    }
}
