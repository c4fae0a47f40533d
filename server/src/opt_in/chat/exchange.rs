//! Decides which prompt and answer on the page belong to this call. Pure.
//!
//! The app keeps only its last messages in the tree, and may recreate them. So neither the number of messages
//! nor their accessibles can be trusted alone.

use serde::{Deserialize, Serialize};

use super::page::{Banner, Message, Page, without_whitespace};
use crate::elements::model::Object;
use crate::link::requests::hash;

/// How many of a conversation's last messages make up its fingerprint.
const TAIL: usize = 4;

fn digest(is_users: bool, text: &str) -> String {
    hash(format!("{is_users} {}", without_whitespace(text)).as_bytes())
}

impl Message {
    pub fn digest(&self) -> String {
        digest(self.is_users, &self.text)
    }
}

/// The hashes of a conversation's last messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(Vec<String>);

impl Fingerprint {
    pub fn of(messages: &[Message]) -> Self {
        Self(messages[messages.len().saturating_sub(TAIL)..].iter().map(Message::digest).collect())
    }

    /// Whether `messages` is the same conversation. A fingerprint that ends with a prompt matches whatever
    /// answer follows it.
    pub fn fits(&self, messages: &[Message]) -> bool {
        *self == Self::of(messages)
            || last_prompt(messages).is_some_and(|index| *self == Self::of(&messages[..=index]))
    }
}

fn hash_of_all(messages: &[Message]) -> String {
    hash(messages.iter().map(Message::digest).collect::<String>().as_bytes())
}

fn last_prompt(messages: &[Message]) -> Option<usize> {
    messages.iter().rposition(|message| message.is_users)
}

/// The page just before a prompt is sent. It holds hashes and no messages, since it is kept with the request.
#[derive(Serialize, Deserialize)]
pub struct PageBeforeSending {
    prompt: String,
    before: Fingerprint,
    /// The accessible of the previous prompt, if that had the same text as ours.
    twin: Option<Object>,
    /// How many messages showed, and a hash of them all.
    shown: (usize, String),
    mode: Option<String>,
    banners: Vec<Object>,
}

/// Whether our prompt shows on the page.
#[derive(Debug, PartialEq)]
pub enum PromptStatus {
    /// The conversation is the same, and our prompt is not in it.
    Unsent,
    /// Our prompt is the message with this index.
    Sent(usize),
    Elsewhere(&'static str),
}

impl PageBeforeSending {
    pub fn of(page: &Page, prompt: &str) -> Self {
        let prompt = digest(true, prompt);
        let last = last_prompt(&page.messages).map(|index| &page.messages[index]);
        Self {
            twin: last.filter(|last| last.digest() == prompt).map(|last| last.object.clone()),
            prompt,
            before: Fingerprint::of(&page.messages),
            shown: (page.messages.len(), hash_of_all(&page.messages)),
            mode: page.mode.clone(),
            banners: page.banners.iter().map(|banner| banner.object.clone()).collect(),
        }
    }

    /// Looks for our prompt on the page. `was_seen` means that an earlier look found it.
    pub fn look(&self, page: &Page, was_seen: bool) -> PromptStatus {
        if self.mode.is_some() && page.mode.is_some() && self.mode != page.mode {
            return PromptStatus::Elsewhere("the mode was switched");
        }
        let messages = &page.messages;
        let is_ours = |&index: &usize| {
            let (prompt, earlier) = (&messages[index], &messages[..index]);
            // If the previous prompt had the same text, the page can read the same before and after sending.
            // So require some other sign that this prompt is new.
            let is_new = self.twin.as_ref().is_none_or(|twin| {
                let has_moved_on = page.draft.is_empty()
                    && messages.len() >= self.shown.0
                    && hash_of_all(messages) != self.shown.1;
                let has_twin_before = earlier.iter().any(|message| message.object == *twin);
                prompt.object != *twin
                    && (has_twin_before
                        || has_moved_on
                        || was_seen
                        || page.is_generating
                        || Fingerprint::of(messages) != self.before)
            });
            prompt.digest() == self.prompt && self.precedes(earlier) && is_new
        };
        match last_prompt(messages).filter(is_ours) {
            Some(index) => PromptStatus::Sent(index),
            None if !was_seen && Fingerprint::of(messages) == self.before => PromptStatus::Unsent,
            None => PromptStatus::Elsewhere("the conversation was switched or added to"),
        }
    }

    /// Whether `earlier` matches the end of the conversation before our prompt. It may be shorter, because a
    /// long answer can push messages out of the tree.
    fn precedes(&self, earlier: &[Message]) -> bool {
        self.before.0.ends_with(&Fingerprint::of(earlier).0)
    }

    pub fn new_banner<'a>(&self, page: &'a Page) -> Option<&'a Banner> {
        page.banners.iter().find(|banner| !self.banners.contains(&banner.object))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds a page with one message for each word: a letter that identifies its accessible, and then its
    /// text. The user and the assistant alternate, starting with the user.
    fn page(words: &str) -> Page {
        let message = |(index, word): (usize, &str)| Message {
            object: Object::new(":1.1", &format!("/{}", &word[..1])),
            is_users: index % 2 == 0,
            text: word[1..].to_owned(),
        };
        Page { messages: words.split_whitespace().enumerate().map(message).collect(), ..Page::default() }
    }

    #[test]
    fn only_a_new_prompt_after_the_same_messages_is_ours() {
        let elsewhere = || PromptStatus::Elsewhere("the conversation was switched or added to");
        for (before, now, sight) in [
            ("a1 b2", "a1 b2", PromptStatus::Unsent),
            ("a1 b2", "a1 b2 cQ d3", PromptStatus::Sent(2)),
            ("a1 b2 c3 d4", "c3 d4 eQ", PromptStatus::Sent(2)),
            ("a1 b2", "x8 y9 zQ w3", elsewhere()),
            ("", "x8 y9 zQ w3", elsewhere()),
            ("a1 b2", "a1 b2 cQ d3 e5", elsewhere()),
            ("aQ b2 cQ d2", "aQ b2 cQ d2", PromptStatus::Unsent),
            ("aQ b2 cQ d2", "wQ x2 yQ z2", PromptStatus::Unsent),
            ("aQ b2 cQ d2", "cQ d2 eQ f2", PromptStatus::Sent(2)),
            ("a1 b1 cQ d2 eQ f2", "uQ v2 wQ x2 yQ z2", PromptStatus::Sent(4)),
            ("a1 b1 cQ d2 eQ f2", "wQ x2 yQ z2", PromptStatus::Unsent),
        ] {
            assert_eq!(
                PageBeforeSending::of(&page(before), "Q").look(&page(now), false),
                sight,
                "{before} / {now}"
            );
        }
    }

    #[test]
    fn a_fingerprint_fits_until_another_prompt_follows() {
        let fits = |then: &str, now: &str| Fingerprint::of(&page(then).messages).fits(&page(now).messages);
        assert!(fits("a1 b2", "x1 y2") && fits("a1", "a1 b2") && fits("", ""));
        assert!(!fits("a1 b2", "a1 b3") && !fits("a1 b2", "a1 b2 c3 d4") && !fits("", "a1"));
    }
}
