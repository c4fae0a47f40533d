//! What a tool answers.

use serde_json::{Map, Value};

use crate::imaging::Encoded;

/// What an action is known to have done.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Read back.
    Confirmed,
    /// Delivered, with a result that we cannot know.
    Sent,
    NoChange,
}

pub struct Reply {
    pub data: Map<String, Value>,
    pub image: Option<Encoded>,
}

impl Reply {
    /// `data` is a JSON object.
    pub fn new(data: Value) -> Self {
        Self { data: if let Value::Object(data) = data { data } else { Map::new() }, image: None }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.data.insert(key.to_owned(), value.into());
        self
    }

    pub fn effect(self, effect: Effect) -> Self {
        let word = match effect {
            Effect::Confirmed => "confirmed",
            Effect::Sent => "sent",
            Effect::NoChange => "no_change",
        };
        self.with("effect", word)
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        for note in notes {
            if let Value::Array(all) = self.data.entry("notes").or_insert(Value::Array(Vec::new())) {
                all.push(note.into());
            }
        }
        self
    }
}
