//! What an agent shows to the person at the desktop, and asks of them.

use serde_json::{Value, json};

use crate::{Result, dict, limits, words};

words! {
    /// A device that a call records from, other than the screen. The indicator shows it.
    pub enum Device {
        Microphone,
        /// What the speakers play.
        Output,
        Camera,
    }
}

dict! {
    /// A banner that says who is at work.
    #[derive(Clone, Debug, Default)]
    pub struct Signal {
        pub label: String,
        pub owner: String,
        /// The time until the owner begins to act.
        pub countdown_ms: u32,
        /// The time left until the signal disappears by itself. 0 means that no signal is showing.
        pub expires_ms: u32,
    }
}

impl Signal {
    pub fn to_json(&self) -> Value {
        json!({ "label": self.label, "owner": self.owner, "countdown_ms": self.countdown_ms, "expires_ms": self.expires_ms })
    }

    pub fn check(&self) -> Result<()> {
        limits::check_size("label", self.label.chars().count(), limits::LABEL_CHARS, "characters")?;
        limits::check_size("owner", self.owner.chars().count(), limits::LABEL_CHARS, "characters")?;
        limits::check("expires_ms", self.expires_ms, &limits::SIGNAL_MS)?;
        limits::check("countdown_ms", self.countdown_ms, &(0..=self.expires_ms))
    }
}

words! {
    pub enum Medium {
        Text,
        /// The dialog is answered by pressing the talk key, and stays until that is released.
        Voice,
    }
}

dict! {
    #[derive(Clone, Debug, Default)]
    pub struct Words {
        pub dismissed: bool,
        pub text: String,
        /// The user chose to show their screen too.
        pub screenshot: bool,
    }
}
