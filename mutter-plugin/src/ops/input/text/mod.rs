//! Typing a text exactly: by real keys where the layout has them, else by input-method commits,
//! else by a paste.

mod paste;
mod pieces;

use std::rc::Rc;

use agent_bridge_protocol::{Allowance, Error, ErrorKind, Result, TextMethod, Typing, TypingDone};
use xkbcommon::xkb::Keysym;

use self::paste::Paster;
use self::pieces::Piece;
use super::delivery::{BATCH, Delivery};
use super::keys::{check_focus, listening_recipient};
use crate::runtime::job::Job;
use crate::session::keymap::{KeyTables, SHORTCUT_MODIFIERS, Stroke};

use crate::mutter::{Control, Recipient};
use crate::ops::windows;
use crate::runtime::main_loop;
use crate::session::{Desk, await_empty_queue};

/// Up to this length `auto` prefers real keys, which every app understands. Beyond it, speed wins.
const SHORT_TEXT: u32 = 256;
/// A Wayland message over 4,096 bytes kills its client.
const COMMIT_BYTES: usize = 3_000;
const SEARCH_FOCUS_LIMIT: Allowance = Allowance::from_secs(3);

/// A key that was sent, and is yet to be seen.
struct SentKey {
    stamp: u64,
    keysym: u32,
    characters: u32,
}

/// The keyboard as it is now. Focus can change it, since windows can have their own input source.
struct Keyboard {
    tables: Rc<KeyTables>,
    text_focus: bool,
    /// The app talks to an input method directly rather than through the shell, and that would turn our keys into
    /// other text.
    composes_keys: bool,
}

impl Keyboard {
    async fn read(desk: &Desk, recipient: Recipient) -> Result<Self> {
        let (state, modifiers) = (desk.keyboard()?, desk.seat().modifiers());
        if modifiers & SHORTCUT_MODIFIERS != 0 {
            // Mutter's input thread knows of a key before the shell gets its event. If the user has only just pressed
            // it, that event interrupts the job by the next frame, and the interruption is given as the reason.
            desk.mutter.next_frame().await;
            let hint = "Release it first. For a shortcut, use press_key.";
            return Err(Error::new(ErrorKind::ModifierHeld, "Ctrl, Alt or Super is being held", hint));
        }
        Ok(Self {
            tables: desk.key_tables(&state).await?,
            text_focus: state.text_focus,
            composes_keys: state.composing && !state.text_focus && recipient != Recipient::Shell,
        })
    }

    fn has_key_for(&self, character: char) -> bool {
        !self.composes_keys && self.tables.literal.by_character.contains_key(&character)
    }
}

struct Typist<'a> {
    delivery: Delivery<'a>,
    typing: &'a Typing,
    recipient: Recipient,
    keyboard: Keyboard,
    paster: Paster,
    unseen: Vec<SentKey>,
    /// Input has gone out since the recipient last answered.
    unread: bool,
    /// The latest input was our own Tab or Return, which may move the focus.
    may_move_focus: bool,
    total: u32,
    done: TypingDone,
}

pub async fn type_text(desk: &Desk, job: &Job, typing: Typing) -> Result<TypingDone> {
    typing.check()?;
    job.length.set(Some(typing.text.chars().count() as u32));
    if typing.text.is_empty() {
        return Ok(TypingDone::default());
    }
    if typing.method != Some(TextMethod::Clipboard) {
        let hint = "Only newline, tab and backspace can be typed. Use press_key for others.";
        pieces::refuse_any(&typing.text, char::is_control, "it is a control character", hint)?;
    }

    let delivery = Delivery::begin(desk, job).await?;
    let recipient = listening_recipient(&delivery, typing.window).await?;
    delivery.send_keys_only_to(recipient);
    let mut typist = Typist {
        keyboard: Keyboard::read(desk, recipient).await?,
        delivery,
        typing: &typing,
        recipient,
        paster: Paster::default(),
        unseen: Vec::new(),
        unread: false,
        may_move_focus: false,
        total: typing.text.chars().count() as u32,
        done: TypingDone::default(),
    };
    typist.refuse_the_impossible().await?;
    let typed = typist.type_all().await;
    // Keys that went out before a failure count too.
    let typed = typed.and(typist.confirm_keys().await);
    typist.paster.restore(&mut typist.delivery, typing.restore_delay_ms, &mut typist.done).await;
    typed?;
    Ok(TypingDone { notes: typist.delivery.notes, ..typist.done })
}

impl Typist<'_> {
    fn method(&self) -> TextMethod {
        self.typing.method.unwrap_or(TextMethod::Auto)
    }

    /// Fails before the first key if it is already clear that the text cannot be typed.
    async fn refuse_the_impossible(&mut self) -> Result<()> {
        let text = &self.typing.text;
        let may_paste = match self.method() {
            TextMethod::Keysyms => return self.require_keys(text),
            TextMethod::Commit => return self.require_text_focus(),
            TextMethod::Clipboard => true,
            TextMethod::Auto => !self.keyboard.text_focus && self.require_keys(text).is_err(),
        };
        if may_paste {
            self.paster.prepare(&self.delivery, self.recipient).await?;
        }
        Ok(())
    }

    fn require_text_focus(&self) -> Result<()> {
        if self.keyboard.text_focus {
            return Ok(());
        }
        let message = "no text field has the input method's focus";
        Err(Error::new(ErrorKind::Untypeable, message, "Click into a text field, or use method auto."))
    }

    fn require_keys(&self, text: &str) -> Result<()> {
        let reason = match self.keyboard.composes_keys {
            true => "the active input method would turn its key into other text",
            false => "the active layout has no key for it",
        };
        pieces::refuse_any(
            text,
            |character| !self.keyboard.has_key_for(character),
            reason,
            "Use method auto.",
        )
    }

    async fn type_all(&mut self) -> Result<()> {
        self.count(0);
        if self.method() == TextMethod::Clipboard {
            return self.paste(&self.typing.text).await;
        }
        for piece in pieces::split(&self.typing.text) {
            if self.may_move_focus {
                self.catch_up().await?;
            }
            match piece {
                Piece::Run(run) => self.type_run(run).await?,
                Piece::Key(keysym, characters) => self.type_key(keysym, characters).await?,
            }
        }
        self.confirm_keys().await?;
        self.delivery.finish(self.recipient).await
    }

    async fn type_run(&mut self, run: &str) -> Result<()> {
        match self.method() {
            TextMethod::Keysyms => return self.type_with_keys(run).await,
            TextMethod::Commit => return self.commit(run).await,
            _ => {}
        }
        let lacking = run.find(|character| !self.keyboard.has_key_for(character));
        match lacking {
            None if self.total <= SHORT_TEXT || !self.keyboard.text_focus => self.type_with_keys(run).await,
            _ if self.keyboard.text_focus => self.commit(run).await,
            Some(end @ 1..) if self.recipient == Recipient::Shell => self.start_search(run, end).await,
            _ => self.paste(run).await,
        }
    }

    /// Types into the overview, whose search entry gets the focus at the first key that is not a space. Only that
    /// much is typed with keys, and the rest is committed. On X11 we cannot see when further keys have been
    /// handled, so the commit could overtake them.
    async fn start_search(&mut self, run: &str, with_keys: usize) -> Result<()> {
        let first = run[..with_keys].char_indices().find(|(_, character)| !character.is_whitespace());
        let (keyed, rest) =
            run.split_at(first.map_or(with_keys, |(at, character)| at + character.len_utf8()));
        self.type_with_keys(keyed).await?;
        self.confirm_keys().await?;
        let desk = self.delivery.desk;
        let focused = async {
            while desk.keyboard().is_ok_and(|keyboard| !keyboard.text_focus) {
                desk.mutter.next_frame().await;
            }
        };
        self.delivery.job.wait(main_loop::within(SEARCH_FOCUS_LIMIT.get(), focused)).await?;
        self.commit(rest).await
    }

    async fn paste(&mut self, run: &str) -> Result<()> {
        self.catch_up().await?;
        self.used(TextMethod::Clipboard);
        self.paster.paste(&mut self.delivery, &self.keyboard.tables, self.recipient, run).await?;
        self.unread = true;
        self.count(run.chars().count() as u32);
        Ok(())
    }

    async fn type_with_keys(&mut self, run: &str) -> Result<()> {
        self.used(TextMethod::Keysyms);
        for character in run.chars() {
            self.make_room().await?;
            let tables = self.keyboard.tables.clone();
            let stroke = tables.literal.by_character.get(&character).filter(|_| !self.keyboard.composes_keys);
            self.strike(stroke, 1).await?;
        }
        Ok(())
    }

    async fn type_key(&mut self, keysym: Keysym, characters: u32) -> Result<()> {
        self.used(TextMethod::Keysyms);
        self.make_room().await?;
        let tables = self.keyboard.tables.clone();
        self.strike(tables.literal.by_keysym.get(&keysym.raw()), characters).await?;
        self.may_move_focus = keysym != Keysym::BackSpace;
        Ok(())
    }

    /// Waits for the app before the next key, if a full batch has been sent or the last input was not a key.
    async fn make_room(&mut self) -> Result<()> {
        if self.unseen.is_empty() || self.unseen.len() >= BATCH { self.catch_up().await } else { Ok(()) }
    }

    async fn strike(&mut self, stroke: Option<&Stroke>, characters: u32) -> Result<()> {
        let unavailable = || {
            let message = "the key for the next character is held, or is not in the layout";
            Error::new(ErrorKind::Untypeable, message, "Release what is held, and send only what is left.")
        };
        let stroke = stroke.ok_or_else(unavailable)?;
        let is_modified = !stroke.modifiers.is_empty();
        if is_modified {
            self.delivery.before_modifiers_change().await?;
        }
        for &modifier in &stroke.modifiers {
            self.delivery.press(Control::Key(modifier));
        }
        let stamp = self.delivery.tap(Control::Key(stroke.code));
        let ordered = if is_modified { self.delivery.before_modifiers_change().await } else { Ok(()) };
        self.delivery.release_own();
        self.unseen.push(SentKey {
            stamp: stamp.ok_or_else(unavailable)?,
            keysym: stroke.keysym,
            characters,
        });
        self.unread = true;
        ordered
    }

    /// Counts the keys that mutter gave to the right window with the right meaning.
    async fn confirm_keys(&mut self) -> Result<()> {
        if self.unseen.is_empty() {
            return Ok(());
        }
        let dispatched = self.delivery.dispatched().await;
        let (sent, seen) = (std::mem::take(&mut self.unseen), self.delivery.take_presses());
        for (index, key) in sent.iter().enumerate() {
            let fault = match seen.as_ref().map(|seen| seen.iter().find(|press| press.stamp == key.stamp)) {
                // This key was withheld, and so were all after it.
                Some(None) if dispatched.is_err() => return dispatched,
                Some(Some(press)) if press.keysym != key.keysym => {
                    Some(Error::failed("the layout or a modifier changed during typing"))
                }
                // On X11 and in the background we see no keys, and can only ask where the focus is now.
                None if !self.may_move_focus => check_focus(self.delivery.desk, self.recipient).err(),
                Some(None) => Some(Error::failed("the compositor dropped a key")),
                _ => None,
            };
            if let Some(mut error) = fault {
                error.message +=
                    &format!("; the {} keys after the last one counted were sent too", sent.len() - index);
                return Err(error);
            }
            self.count(key.characters);
        }
        dispatched
    }

    /// Waits until the recipient has read everything, and checks that it still has the focus. This also keeps the
    /// text in order, since commits and keys take different routes to the app.
    async fn catch_up(&mut self) -> Result<()> {
        let desk = self.delivery.desk;
        self.confirm_keys().await?;
        if std::mem::take(&mut self.unread) {
            self.delivery.ready(self.recipient).await?;
            self.delivery.job.wait(windows::await_emerging_window(desk, self.recipient)).await?;
        }
        if std::mem::take(&mut self.may_move_focus) {
            let now = desk.seat().key_recipient();
            if now != self.recipient && self.typing.window.is_none() {
                self.recipient = now;
                self.delivery.send_keys_only_to(now);
                self.delivery.ready(now).await?;
                self.delivery.note("a Tab or Return in the text moved the focus, and typing followed it");
            }
        }
        self.keyboard = Keyboard::read(desk, self.recipient).await?;
        self.delivery.job.check()?;
        check_focus(desk, self.recipient)
    }

    async fn commit(&mut self, mut run: &str) -> Result<()> {
        // A commit would overtake keys that the app has read and not yet handled, even those of an earlier call.
        self.catch_up().await?;
        self.delivery.job.wait(await_empty_queue(self.delivery.desk, self.recipient)).await??;
        while !run.is_empty() {
            self.catch_up().await?;
            self.require_text_focus()?;
            let (chunk, rest) = run.split_at(run.floor_char_boundary(COMMIT_BYTES));
            self.used(TextMethod::Commit);
            self.delivery.job.mark_input_sent();
            self.delivery.desk.mutter.commit_text(chunk);
            // Mutter finishes a commit in an idle callback. A second commit before that would replace the first.
            main_loop::give_way(glib::Priority::HIGH_IDLE).await;
            self.unread = true;
            check_focus(self.delivery.desk, self.recipient)?;
            self.count(chunk.chars().count() as u32);
            run = rest;
        }
        Ok(())
    }

    fn used(&mut self, method: TextMethod) {
        if !self.done.methods.contains(&method) {
            self.done.methods.push(method);
            self.done.methods.sort_by_key(|method| *method as u8);
        }
    }

    fn count(&mut self, characters: u32) {
        self.done.typed += characters;
        self.delivery.job.set_progress(self.done.typed, self.total);
    }
}
