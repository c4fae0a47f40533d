//! What a tool answers.

use serde_json::{Map, Value};

use super::imaging::Encoded;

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
        Self { data: super::json_object(data), image: None }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.data.insert(key.to_owned(), value.into());
        self
    }

    /// Puts the lines first, if there are any.
    pub fn led_by(mut self, key: &str, lines: Vec<String>) -> Self {
        if !lines.is_empty() {
            self.data.shift_insert(0, key.to_owned(), lines.into());
        }
        self
    }

    pub fn note_texts(&self) -> Vec<String> {
        let notes = self.data.get("notes").and_then(Value::as_array).into_iter().flatten();
        notes.filter_map(Value::as_str).map(str::to_owned).collect()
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
