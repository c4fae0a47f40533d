//! Answering a dialog that opens or saves a file, by typing the path as a person would.

use std::path::Path;

use agent_bridge_protocol::{Allowance, Rect};

use super::{ELEMENT_LIMIT, Element, Press, unready};
use crate::base::failure::{Category, Code, Failure, Result};
use crate::base::naming;
use crate::elements::atspi::AppAnswers;
use crate::elements::atspi::{chooser_of, describe};
use crate::elements::model::{FileChooser, Kind, Node, Object, Reach, Role, State, Surface};
use crate::elements::outline::{OutlineEntry, name_of, quoted};
use crate::elements::{Poller, Scene};
use crate::link::Job;

/// How long a dialog gets to appear. A portal has to start first.
const OPENING_LIMIT: Allowance = Allowance::from_secs(8);
const ENABLING_LIMIT: Allowance = Allowance::from_secs(1);

/// The names of buttons in the most common languages. They only add to what a dialog's shape tells.
const OPENS: &str =
    "Open|Select|Choose|Upload|Insert|Import|Attach|Öffnen|Auswählen|Ouvrir|Abrir|Apri|Открыть|開く|打开";
const SAVES: &str = "Save|Export|Speichern|Enregistrer|Guardar|Salva|Salvar|Сохранить|保存";
const REPLACES: &str = "Replace|Overwrite|Yes|Ersetzen|Überschreiben|Ja|Remplacer|Oui|Reemplazar|Sí|Sostituisci|Substituir|\
                        Заменить|Да|置き換える|はい|替换|是";

pub struct FileDialog<'a> {
    /// The dialog itself, or the part of it that is being worked.
    pub element: Element<'a>,
    chooser: FileChooser,
}

/// What has come of accepting a dialog.
enum Outcome {
    Closed,
    StillOpen,
    /// It asks something, in this window and under this element.
    Asks(Box<Surface>, Object),
}

fn button_among<'a>(root: &'a Node, names: &str) -> Option<&'a Node> {
    // Chinese and Japanese names end in a mnemonic, such as "(S)".
    let is_named = |node: &Node| {
        names.split('|').any(|it| naming::is_whole(name_of(node).split('(').next().unwrap_or(""), it))
    };
    root.walk().find(|node| node.role == Role::Button && node.shows() && is_named(node))
}

fn is_field(node: &&Node) -> bool {
    node.kind() == Kind::Field && node.has(State::Editable) && node.shows()
}

impl<'a> FileDialog<'a> {
    /// Waits for a file dialog that is `window` or belongs to it. Without a window, the focused one
    /// stands in.
    pub async fn find(job: &'a Job, mut scene: Scene, window: Option<u32>) -> Result<Self> {
        let mut poller = Poller::new(OPENING_LIMIT.get());
        loop {
            let mut candidates = scene.toplevels();
            candidates.retain(|it| match window {
                Some(id) => it.id == id || it.parent == Some(id),
                None => {
                    it.focused || it.parent.is_some_and(|id| scene.window(id).is_some_and(|it| it.focused))
                }
            });
            for candidate in candidates {
                // A window that is still opening has no tree yet.
                let Ok(surface) = scene.read_window(&candidate, Reach::Visible, &AppAnswers::default()).await
                else {
                    continue;
                };
                let Some(root) = surface.roots.last().filter(|_| !surface.lacks_positions()) else {
                    continue;
                };
                if let Some(chooser) = chooser_of(&scene.bus, root).await? {
                    let object = root.object.clone();
                    return Ok(Self { element: Element { job, scene, surface, object }, chooser });
                }
            }
            if !poller.pause(&scene).await? {
                let hint = "Open it first, such as with ctrl+s or an upload button. If it lacks the focus, give window.";
                let message = "no file dialog is showing";
                return Err(Failure::new(
                    Category::TargetNotFound,
                    Code::new("dialog_not_found"),
                    message,
                    hint,
                ));
            }
            scene.refresh().await?;
        }
    }

    fn root(&self) -> Result<&Node> {
        self.element.surface.roots.last().ok_or_else(super::gone)
    }

    /// Whether the dialog is known only to read the file.
    pub fn only_opens(&self) -> Result<bool> {
        let root = self.root()?;
        let says_open = button_among(root, OPENS).is_some() && button_among(root, SAVES).is_none();
        let mut fields = root.walk().filter(is_field);
        Ok(match self.chooser {
            FileChooser::WithNameField => says_open,
            // Their fields for a path or a search have no name, unlike that for a new file's name.
            FileChooser::Gtk | FileChooser::Files => {
                button_among(root, SAVES).is_none() && fields.all(|field| says_open && field.name.is_empty())
            }
        })
    }

    /// Gives the dialog the path, and accepts it. Fails unless the dialog then closes.
    pub async fn answer(&mut self, path: &Path, may_replace: bool) -> Result<()> {
        self.element.await_enabled().await?;
        self.element.raise().await?;
        let (is_saving, whole) = (!self.only_opens()?, path.to_string_lossy());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match self.chooser {
            FileChooser::Files if is_saving => {
                let folder = path.parent().unwrap_or(path);
                self.go_to(&folder.to_string_lossy(), folder).await?;
                self.focus_name_field().await?;
                self.enter(&name).await?;
            }
            FileChooser::Files => {
                match path.is_dir() {
                    true => self.go_to(&whole, path).await?,
                    false => self.select_file(path, &name).await?,
                }
                self.element.object = self.accept_button().ok_or_else(no_field)?.object.clone();
                Box::pin(self.element.click(&Press::default())).await?;
            }
            FileChooser::Gtk if !is_saving => {
                self.focus_path_field().await?;
                self.enter(&whole).await?;
            }
            _ => {
                self.focus_name_field().await?;
                self.enter(&whole).await?;
            }
        }
        let mut outcome = self.outcome().await?;
        if let Outcome::Asks(surface, question) = outcome {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            self.answer_question(*surface, question, &stem, may_replace).await?;
            outcome = self.outcome().await?;
        }
        match outcome {
            Outcome::Closed => Ok(()),
            _ => Err(unready(
                "the dialog did not take the path, and is still open",
                "Its filter may leave the file out. Look at it.",
            )),
        }
    }

    /// Makes the focused field the element, once there is one. Returns false if none comes.
    async fn await_focused_field(&mut self) -> Result<bool> {
        let focused = |element: &Element<'_>| {
            element
                .surface
                .nodes()
                .filter(is_field)
                .find(|it| it.has(State::Focused))
                .map(|it| it.object.clone())
        };
        self.element.object = self.root()?.object.clone();
        self.element.await_until(ELEMENT_LIMIT.get() / 2, |element| Ok(focused(element).is_some())).await?;
        Ok(focused(&self.element).map(|field| self.element.object = field).is_some())
    }

    /// Ctrl+L shows the field for a path, or in GTK hides it if it has the focus.
    async fn focus_path_field(&mut self) -> Result<()> {
        let focused = self.element.surface.nodes().filter(is_field).find(|it| it.has(State::Focused));
        let is_there = match focused.filter(|_| self.chooser == FileChooser::Gtk) {
            Some(field) => !describe::is_for_searching(&self.element.scene.bus, field).await?,
            None => false,
        };
        let before = focused.filter(|_| !is_there).map(|field| field.object.clone());
        if !is_there {
            self.element.press("ctrl+l").await?;
            let has_left = |it: &Element<'_>| {
                Ok(!it
                    .surface
                    .nodes()
                    .any(|it| Some(&it.object) == before.as_ref() && it.has(State::Focused)))
            };
            self.element.await_until(ELEMENT_LIMIT.get() / 2, has_left).await?;
        }
        self.await_focused_field().await?.then_some(()).ok_or_else(no_field)
    }

    async fn focus_name_field(&mut self) -> Result<()> {
        let root = self.root()?;
        let named = root.walk().filter(is_field).filter(|field| !name_of(field).is_empty());
        let field = named.min_by_key(|field| !field.has(State::Focused)).or(root.walk().find(is_field));
        if let Some(field) = field {
            self.element.object = field.object.clone();
            return Ok(());
        }
        // Files shows the name as a button until that is clicked. It comes just before the button that saves.
        let accept = self.accept_button().ok_or_else(no_field)?;
        let is_level = |node: &&Node| {
            node.visible
                .zip(accept.visible)
                .is_some_and(|(it, accept)| it.y < accept.bottom() && accept.y < it.bottom())
        };
        let buttons = root
            .walk()
            .filter(|node| node.role == Role::Button && node.object != accept.object)
            .filter(is_level);
        self.element.object =
            buttons.max_by_key(|button| button.visible_area()).ok_or_else(no_field)?.object.clone();
        Box::pin(self.element.click(&Press::default())).await?;
        self.await_focused_field().await?.then_some(()).ok_or_else(no_field)
    }

    /// The last button in the lowest row of Files' dialog.
    fn accept_button(&self) -> Option<&Node> {
        let entries = self.element.surface.entries(false).into_iter().map(|entry| entry.node);
        let buttons = entries.filter(|node| node.role == Role::Button && !node.name.is_empty());
        buttons.max_by_key(|button| button.visible.map(Rect::bottom))
    }

    /// Replaces the text of the field that is the element, and accepts that.
    async fn enter(&mut self, text: &str) -> Result<()> {
        if !self.element.fill(text).await? {
            return Err(unready("the dialog's field did not take the path", "Look at the dialog."));
        }
        // GTK enables the button that accepts only some time after the last key, and ignores Return until then.
        let is_waiting = |node: &Node| node.role == Role::Button && node.shows() && !node.is_enabled();
        if self.chooser == FileChooser::Gtk {
            let is_ready = |it: &Element<'_>| Ok(!it.surface.nodes().any(is_waiting));
            self.element.await_until(ENABLING_LIMIT.get(), is_ready).await?;
            // In Chromium's dialog for an upload, Return cancels. A click could be lost to a list of completions
            // that opens just before it, so the button's own action is used.
            if let Some(open) =
                button_among(self.root()?, OPENS).filter(|_| self.only_opens().unwrap_or(false))
            {
                self.element.object = open.object.clone();
                return Box::pin(self.element.activate()).await.map(drop);
            }
        }
        self.element.press("Return").await
    }

    /// Has Files show `folder`, by typing the path `typed`.
    async fn go_to(&mut self, typed: &str, folder: &Path) -> Result<()> {
        self.focus_path_field().await?;
        let field = self.element.object.clone();
        self.enter(typed).await?;
        self.element.object = self.root()?.object.clone();
        let has_closed =
            |it: &Element<'_>| Ok(!it.surface.nodes().any(|node| node.object == field && node.shows()));
        self.element.reread().await?;
        match self.element.await_until(ELEMENT_LIMIT.get(), has_closed).await? {
            true => Ok(()),
            false => Err(unready(format!("the dialog did not go to {folder:?}"), "Look at the dialog.")),
        }
    }

    /// Has Files select the file, by typing its path. Files 51 goes to its folder the first time, and selects it only
    /// the second.
    async fn select_file(&mut self, path: &Path, name: &str) -> Result<()> {
        // Files 51 also adds the kind of file to its name, as in "notes.txt. File".
        let is_file = |shown: &str| shown == name || shown.rsplit_once(". ").is_some_and(|it| it.0 == name);
        let is_selected = |element: &Element<'_>| {
            let mut selected =
                element.surface.nodes().filter(|node| node.has(State::Selected)).flat_map(Node::walk);
            Ok(selected.any(|node| is_file(&name_of(node))))
        };
        for limit in [ELEMENT_LIMIT.get() / 3, ELEMENT_LIMIT.get()] {
            self.go_to(&path.to_string_lossy(), path.parent().unwrap_or(path)).await?;
            if self.element.await_until(limit, is_selected).await? {
                return Ok(());
            }
        }
        Err(unready("the dialog does not offer that file", "Its filter may leave the file out. Look at it."))
    }

    async fn outcome(&mut self) -> Result<Outcome> {
        let (id, scene) = (self.element.window(), &mut self.element.scene);
        let mut poller = Poller::new(ELEMENT_LIMIT.get() * 2);
        loop {
            scene.refresh().await?;
            let Some(dialog) = id.and_then(|id| scene.window(id)) else { return Ok(Outcome::Closed) };
            let child = scene.windows.iter().find(|it| it.parent == id && !it.popup);
            // A window that is closing or opening cannot be read.
            if let Ok(surface) =
                scene.read_window(child.unwrap_or(dialog), Reach::Visible, &AppAnswers::default()).await
            {
                let is_alert = |node: &&Node| {
                    node.role == Role::Alert && node.shows() && node.walk().any(Node::is_usable)
                };
                let question =
                    if child.is_some() { surface.roots.last() } else { surface.nodes().find(is_alert) };
                if let Some(question) =
                    question.filter(|it| it.walk().any(Node::is_usable)).map(|it| it.object.clone())
                {
                    return Ok(Outcome::Asks(Box::new(surface), question));
                }
            }
            if !poller.pause(scene).await? {
                return Ok(Outcome::StillOpen);
            }
        }
    }

    /// Agrees to replace the file whose name has `stem`, if that is allowed. Any other question is an error.
    async fn answer_question(
        &mut self,
        surface: Surface,
        question: Object,
        stem: &str,
        may_replace: bool,
    ) -> Result<()> {
        let own = std::mem::replace(&mut self.element.surface, surface);
        self.element.object = question;
        let question = self.element.node()?;
        let texts = question.walk().map(|node| OutlineEntry::of(node, None)).filter(OutlineEntry::is_text);
        let words =
            texts.map(|entry| entry.name).chain([question.name.clone()]).collect::<Vec<_>>().join(" ");
        let agree = button_among(question, REPLACES).filter(|_| naming::contains(&words, stem));
        let Some(agree) = agree.map(|button| button.object.clone()) else {
            let message = format!("the dialog answers {}", quoted(words.trim(), 200));
            return Err(unready(message, "Answer that; it is still open."));
        };
        if !may_replace {
            self.element.press("Escape").await?;
            return Err(file_exists(
                "the app would replace a file with that name, or that name with an ending",
            ));
        }
        self.element.object = agree;
        Box::pin(self.element.click(&Press::default())).await?;
        let (asking, mut poller) = (self.element.window(), Poller::new(ELEMENT_LIMIT.get()));
        self.element.surface = own;
        while asking != self.element.window()
            && asking.is_some_and(|id| self.element.scene.window(id).is_some())
        {
            if !poller.pause(&self.element.scene).await? {
                break;
            }
            self.element.scene.refresh().await?;
        }
        Ok(())
    }
}

fn no_field() -> Failure {
    unready("the dialog has no field for a path", "Look at it, and work it by its controls.")
}

pub fn file_exists(message: &str) -> Failure {
    Failure::new(Category::Validation, "file_exists", message, "Give another path, or replace: true.")
}
