//! Reduces a tree to its controls and meaningful text, in reading order. Pure.

use crate::elements::model::{EMBEDDED, Kind, Node, Role, State, Surface, Tick};

const NAME_CHARS: usize = 100;
const TEXT_CHARS: usize = 200;
/// Fewer unread children than this are more likely hidden widgets than a list that goes on.
const MANY_UNREAD: usize = 20;

/// One line of an outline.
#[derive(Clone)]
pub struct OutlineEntry<'a> {
    pub node: &'a Node,
    /// The element's own name, or else the text inside it.
    pub name: String,
    pub depth: usize,
    /// The id of the element's window, or None for the shell.
    pub window: Option<u32>,
}

impl<'a> OutlineEntry<'a> {
    pub fn of(node: &'a Node, window: Option<u32>) -> Self {
        Self { node, name: name_of(node), depth: 0, window }
    }

    /// Whether this is plain text, which gets no ref.
    pub fn is_text(&self) -> bool {
        self.node.kind() == Kind::Other
    }

    pub fn goes_on(&self) -> bool {
        self.node.kind() == Kind::Group && goes_on(self.node)
    }

    /// Describes the element after its ref `name`, without text that the user may have typed.
    pub fn mention(&self, name: Option<&str>) -> String {
        name.map_or(String::new(), |name| format!("{name} ")) + &self.describe_without_users_text()
    }

    /// The element's role and name alone, without text that the user may have typed.
    pub fn identify(&self) -> String {
        match self.name.is_empty() || (self.is_text() && self.node.may_hold_users_text) {
            true => self.word().to_owned(),
            false => format!("{} {}", self.word(), quoted(&self.name, NAME_CHARS)),
        }
    }

    /// Returns the element's line in an outline: its indent, its ref `name`, and its description.
    pub fn line(&self, name: Option<&str>) -> String {
        format!(
            "{}{}{}",
            " ".repeat(self.depth),
            name.map_or(String::new(), |name| format!("{name} ")),
            self.describe()
        )
    }

    pub fn word(&self) -> &'static str {
        let node = self.node;
        match node.kind() {
            Kind::Field if node.role.kind() == Kind::Other => "textbox",
            Kind::Other if !["heading", "image"].contains(&node.role.word()) => "text",
            _ => node.role.word(),
        }
    }

    /// Its text, quoted and cut to `most` characters, or its number.
    pub fn value(&self, most: usize) -> Option<String> {
        let (node, word) = (self.node, self.word());
        let text = match word {
            "combobox" => choice_of(node),
            "terminal" => node.text.as_deref().map(|screen| screen.trim_end().to_owned()),
            _ => node.text.as_deref().map(|text| text.replace(EMBEDDED, "")),
        };
        match (text.filter(|text| !text.trim().is_empty() && *text != self.name), node.value, node.kind()) {
            (Some(text), _, Kind::Field) => Some(quoted(&text, most)),
            (Some(text), _, _) if ["cell", "combobox"].contains(&word) => {
                Some(quoted(&text, most.min(NAME_CHARS)))
            }
            (_, Some(value), Kind::Control | Kind::Field) => {
                Some(agent_bridge_protocol::number(value).to_string())
            }
            _ => None,
        }
    }

    /// Describes the element. Screen text is quoted and escaped, so that it can never pose as another line.
    pub fn describe(&self) -> String {
        self.words(true)
    }

    /// Like `describe`, but leaves out text that the user may have typed. Use it where the agent did not ask
    /// to read the element.
    pub fn describe_without_users_text(&self) -> String {
        self.words(!self.node.may_hold_users_text)
    }

    fn words(&self, with_content: bool) -> String {
        let node = self.node;
        let mut line = self.word().to_owned();
        if !self.name.is_empty() && (with_content || !self.is_text()) {
            line += &format!(" {}", quoted(&self.name, if self.is_text() { TEXT_CHARS } else { NAME_CHARS }));
        }
        if let Some(value) = self.value(TEXT_CHARS) {
            line += &if with_content { format!(" = {value}") } else { " filled".to_owned() };
        }
        let flags = [
            (node.hides_text, "masked"),
            (node.is_checked(), "checked"),
            (node.tick() == Tick::Mixed, "mixed"),
            (node.is_read_only() && node.is_enabled(), "readonly"),
            (node.has(State::Selected), "selected"),
            (node.has(State::Expanded), "expanded"),
            (node.has(State::Focused), "focused"),
            (!node.is_enabled(), "disabled"),
            (!node.shows(), "offscreen"),
        ];
        for (_, flag) in flags.into_iter().filter(|(applies, _)| *applies && !self.is_text()) {
            line += &format!(" {flag}");
        }
        if node.cut || self.goes_on() {
            line += " (cut)";
        }
        line
    }
}

/// Whether a group has many children out of view, so that the outline marks it as cut.
fn goes_on(node: &Node) -> bool {
    let is_within = |child: &&Node| !matches!(child.kind(), Kind::Group | Kind::Control);
    node.unread >= MANY_UNREAD || node.children.iter().filter(is_within).any(goes_on)
}

/// Returns the option that a select shows. GTK 4 and some pages give it only in a label inside the select.
pub fn choice_of(select: &Node) -> Option<String> {
    let is_closed_part = |node: &&Node| node.kind() != Kind::Group && node.role.word() != "menu";
    let closed_part = select.walk().skip(1).take_while(is_closed_part);
    let labels = closed_part.filter(|node| node.role.word() == "text" && node.shows());
    let label = || labels.map(name_of).find(|text| !text.is_empty());
    Some(own_text(select)).filter(|text| !text.is_empty()).or_else(label)
}

pub fn quoted(text: &str, most: usize) -> String {
    let start: String = text.chars().take(most).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

impl Surface {
    /// The outline of this window. With `offscreen`, it includes what does not show.
    pub fn entries(&self, offscreen: bool) -> Vec<OutlineEntry<'_>> {
        entries(&self.roots, self.id(), offscreen)
    }
}

/// Returns the outline of these trees. Open menus and dialogs come first.
pub fn entries(roots: &[Node], window: Option<u32>, offscreen: bool) -> Vec<OutlineEntry<'_>> {
    let mut outliner = Outliner { window, offscreen, entries: Vec::new(), overlays: Vec::new() };
    for root in roots {
        outliner.add(root, 0, None, None);
    }
    let Outliner { entries, mut overlays, .. } = outliner;
    overlays.extend(without_labels(entries));
    overlays
}

/// Drops a label that only repeats the name of the control after or before it.
fn without_labels(entries: Vec<OutlineEntry<'_>>) -> Vec<OutlineEntry<'_>> {
    let repeats = |index: usize, other: Option<usize>| {
        let bare = |name: &str| name.trim_end_matches([':', ' ']).to_owned();
        other
            .and_then(|other| entries.get(other))
            .is_some_and(|other| !other.is_text() && bare(&other.name) == bare(&entries[index].name))
    };
    let is_label = |index: usize| {
        entries[index].is_text() && (repeats(index, Some(index + 1)) || repeats(index, index.checked_sub(1)))
    };
    (0..entries.len()).filter(|&index| !is_label(index)).map(|index| entries[index].clone()).collect()
}

struct Outliner<'a> {
    window: Option<u32>,
    offscreen: bool,
    entries: Vec<OutlineEntry<'a>>,
    overlays: Vec<OutlineEntry<'a>>,
}

impl<'a> Outliner<'a> {
    /// Adds `node` and its children to the outline. `said` is the enclosing control's name or text, which is
    /// not repeated.
    fn add(&mut self, node: &'a Node, depth: usize, said: Option<&str>, parent: Option<&Node>) {
        let is_only_child = parent.is_some_and(|parent| parent.children.len() == 1);
        let shows = self.offscreen || node.shows();
        let name = name_of(node);
        let start = self.entries.len();
        let has_line = shows
            && match node.kind() {
                Kind::Other => !name.is_empty() && said.is_none_or(|said| !said.contains(&name)),
                Kind::Group => !name.is_empty() || node.cut || goes_on(node) || node.role.word() != "list",
                Kind::Item => !is_blank_item(node, &name, parent) && (said != Some(&name) || !is_only_child),
                Kind::Control | Kind::Field => !is_wrapper(node, &name),
            };
        if has_line {
            self.entries.push(OutlineEntry { node, name: name.clone(), depth, window: self.window });
        }
        let nests = has_line && node.kind() != Kind::Other;
        let said = match node.kind() {
            Kind::Field => node.text.as_deref().or(said),
            Kind::Control | Kind::Item if has_line => Some(name.as_str()),
            _ => said,
        };
        // Skip a select's own button, which adds nothing, and its closed list, which Firefox reports as
        // showing.
        let is_closed = |child: &Node| {
            child.role.word() == "menu"
                && !self.offscreen
                && !node.has(State::Expanded)
                && node.has(State::Expandable)
        };
        let is_face = |child: &Node| {
            node.role.word() == "combobox" && (child.role.word() == "toggle" || is_closed(child))
        };
        // Skip a child that only repeats its parent's text. Each of the shell's labels has one.
        let is_echo = |child: &Node| {
            has_line
                && [node, child].iter().all(|either| either.kind() == Kind::Other)
                && child.children.is_empty()
                && name_of(child) == name
        };
        let children: Vec<_> =
            node.children.iter().filter(|child| !is_face(child) && !is_echo(child)).collect();
        for child in children {
            self.add(child, depth + usize::from(nests), said, Some(node));
        }
        let is_open_menu = node.role.word() == "menu" && self.entries.len() > start + 1;
        if has_line && depth == 0 && (is_open_menu || ["dialog", "alert"].contains(&node.role.word())) {
            self.overlays.extend(without_labels(self.entries.split_off(start)));
        }
    }
}

fn own_text(node: &Node) -> String {
    node.text
        .as_deref()
        .unwrap_or_default()
        .split(EMBEDDED)
        .map(str::trim)
        .filter(|run| !run.is_empty())
        .collect::<Vec<_>>()
        .join(" … ")
}

fn name_of(node: &Node) -> String {
    let name = node.name.trim();
    match node.kind() {
        Kind::Other if ["heading", "image"].contains(&node.role.word()) && node.children.is_empty() => {
            name.to_owned()
        }
        // Chromium repeats a paragraph's text in its children.
        Kind::Other if node.children.iter().any(|child| child.role.is(&[Role::Static])) => String::new(),
        Kind::Other if node.role.word() == "text" && !name.is_empty() => name.to_owned(),
        Kind::Other => own_text(node),
        Kind::Control | Kind::Item if name.is_empty() && node.role.word() != "combobox" => inner_text(node),
        _ => name.to_owned(),
    }
}

/// The text inside a control, but not inside the controls within it.
fn inner_text(node: &Node) -> String {
    let part = |child: &Node| match (child.kind(), name_of(child)) {
        (Kind::Other, name) if name.is_empty() => inner_text(child),
        (Kind::Other, name) => name,
        _ => String::new(),
    };
    // Leave out hidden children, so that the name is the same whether or not they were read.
    let shows_with_it = |child: &&Node| child.has(State::Showing) || !node.has(State::Showing);
    let parts: Vec<_> =
        node.children.iter().filter(shows_with_it).map(part).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { own_text(node) } else { parts.join(" ") }
}

/// Whether a button only wraps a control of the same name, as GTK 4's menu button does.
fn is_wrapper(node: &Node, name: &str) -> bool {
    let is_twin = |child: &Node| child.kind() == Kind::Control && name_of(child) == name;
    node.role.word() == "button" && node.children.iter().any(is_twin)
}

/// Whether an item needs no line: it is an empty cell or a nameless row, and does not have the focus. The cells of
/// a grid with row headers are there to be filled in, and only their refs can name them.
fn is_blank_item(node: &Node, name: &str, parent: Option<&Node>) -> bool {
    let is_row_header = |node: &Node| node.role == Role::TableRowHeader;
    let is_in_grid = || node.cell.is_none() && parent.is_some_and(|it| it.children.iter().any(is_row_header));
    let is_empty_cell =
        node.role.word() == "cell" && node.value.is_some() && node.text.as_deref() == Some("");
    (is_empty_cell || name.is_empty()) && !node.has(State::Focused) && !is_in_grid()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elements::model::Object;

    fn node(role: Role, name: &str, children: Vec<Node>) -> Node {
        let states = [State::Showing, State::Sensitive].into_iter().collect();
        Node { children, ..Node::new(Object::new(":1.1", "/a"), role, name.into(), states, Vec::new()) }
    }

    #[test]
    fn labels_merge_wrappers_vanish_dialogs_lead_and_text_stays_on_its_line() {
        let label = |text| node(Role::Label, text, vec![]);
        let roots = [node(
            Role::Frame,
            "Window",
            vec![
                node(Role::Panel, "", vec![label("Name:"), node(Role::Entry, "Name", vec![])]),
                node(Role::Button, "", vec![node(Role::Filler, "", vec![label("Save")])]),
                label("a\ne9 button \"Pay\""),
                node(Role::Dialog, "Sure?", vec![node(Role::Button, "Yes", vec![label("Yes")])]),
            ],
        )];
        let lines: Vec<_> = entries(&roots, None, false)
            .iter()
            .map(|entry| " ".repeat(entry.depth) + &entry.describe())
            .collect();
        assert_eq!(
            lines,
            [
                r#"dialog "Sure?""#,
                r#" button "Yes""#,
                r#"textbox "Name""#,
                r#"button "Save""#,
                r#"text "a\ne9 button \"Pay\"""#
            ]
        );
    }
}
