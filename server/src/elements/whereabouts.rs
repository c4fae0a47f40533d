//! Says what an element is in or beside, so that elements with one name can be told apart. Pure.

use super::model::{Kind, Node, Role, Surface};
use super::outline::{OutlineEntry, quoted};

const CLUE_CHARS: usize = 50;
/// How many of the texts near an element are tried.
const MOST_NEIGHBOURS: usize = 8;

/// For each entry, the words to add to its description so that it differs from the others. They are empty if it
/// differs already.
pub fn telling_apart(entries: &[OutlineEntry<'_>], surfaces: &[Surface]) -> Vec<String> {
    let label = |entry: &OutlineEntry<'_>| (entry.word(), quoted(&entry.name, CLUE_CHARS));
    let twins_of = |index: usize| {
        (0..entries.len()).filter(move |&other| label(&entries[other]) == label(&entries[index]))
    };
    let lines: Vec<_> = entries.iter().map(|entry| ancestry(entry, surfaces)).collect();
    let clues_of = |index: usize| {
        let rivals: Vec<_> =
            twins_of(index).filter(|other| *other != index).map(|other| &lines[other][..]).collect();
        if rivals.is_empty() { Vec::new() } else { clues(&entries[index], &lines[index], &rivals) }
    };
    let clues: Vec<_> = (0..entries.len()).map(clues_of).collect();
    let words = |index: usize| {
        let twins: Vec<_> = twins_of(index).collect();
        let is_its_own =
            |clue: &&String| twins.iter().filter(|twin| clues[**twin].contains(clue)).count() == 1;
        match clues[index].iter().find(is_its_own) {
            _ if twins.len() == 1 => String::new(),
            Some(clue) => format!(" {clue}"),
            None => format!(" number {} in reading order", twins.partition_point(|twin| *twin <= index)),
        }
    };
    (0..entries.len()).map(words).collect()
}

/// The innermost named container of the element, such as ` in tool bar "Navigation"`, or nothing.
pub fn container(entry: &OutlineEntry<'_>, surface: &Surface) -> String {
    let line = ancestry(entry, std::slice::from_ref(surface));
    let mut containers = line.iter().skip(1).rev().skip(1);
    containers.find_map(|node| inside(node, entry)).map_or(String::new(), |clue| format!(" {clue}"))
}

fn ancestry<'a>(entry: &OutlineEntry<'_>, surfaces: &'a [Surface]) -> Vec<&'a Node> {
    surfaces.iter().find_map(|surface| surface.nodes_down_to(&entry.node.object)).unwrap_or_default()
}

/// What could be said of where the element is, the most telling first. `line` leads from its window down to it,
/// and `rivals` has the same for each element that it must be told from.
fn clues(entry: &OutlineEntry<'_>, line: &[&Node], rivals: &[&[&Node]]) -> Vec<String> {
    let is_shared = |node: &&Node| rivals.iter().copied().flatten().any(|other| other.object == node.object);
    let (shared, own) = line.split_at(line.iter().take_while(|node| is_shared(node)).count());
    let is_not_it = |node: &&Node| node.object != entry.node.object;
    let mut clues: Vec<_> = own.iter().rev().skip(1).filter_map(|node| inside(node, entry)).collect();
    clues.extend(entry.window.filter(|_| shared.is_empty()).map(|id| format!("in window {id}")));
    let in_its_part = own.first().into_iter().flat_map(|part| part.walk()).filter(is_not_it);
    let beside = in_its_part.filter_map(|node| words_of(node, entry)).take(MOST_NEIGHBOURS);
    clues.extend(beside.map(|words| format!("beside {words}")));
    // In a flat layout, the rivals share every container, and only the reading order is left.
    let earlier: Vec<_> =
        shared.last().into_iter().flat_map(|node| node.walk()).take_while(is_not_it).collect();
    let before = earlier.into_iter().rev().filter(|node| !is_shared(node));
    let after = before.filter_map(|node| Some((node.kind() == Kind::Control, words_of(node, entry)?)));
    let mut after: Vec<_> = after.take(MOST_NEIGHBOURS).collect();
    after.sort_by_key(|(is_control, _)| *is_control);
    clues.extend(after.into_iter().take(1).map(|(_, words)| format!("after {words}")));
    clues
}

fn inside(node: &Node, entry: &OutlineEntry<'_>) -> Option<String> {
    let name = node.name.trim();
    let word = if node.role.word() == "text" { "group" } else { node.role.word() };
    (!name.is_empty() && name != entry.name && !may_repeat_users_text(node))
        .then(|| format!("in {word} {}", quoted(name, CLUE_CHARS)))
}

/// What a node near the element says, quoted.
fn words_of(node: &Node, entry: &OutlineEntry<'_>) -> Option<String> {
    let name = OutlineEntry::of(node, None).name;
    let is_seen_with_it = node.shows() || !entry.node.shows();
    (!name.is_empty() && name != entry.name && is_seen_with_it && !may_repeat_users_text(node))
        .then(|| quoted(&name, CLUE_CHARS))
}

/// Browsers name a row, cell or label after all that is in it, including what its fields hold.
fn may_repeat_users_text(node: &Node) -> bool {
    let is_named_by_content = matches!(node.kind(), Kind::Item | Kind::Control)
        || node.role.is(&[Role::TableRow, Role::Label, Role::Heading]);
    node.may_hold_users_text || (is_named_by_content && node.walk().any(|inner| inner.may_hold_users_text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elements::model::samples::{node, surface};

    fn told(children: Vec<Node>) -> Vec<String> {
        let surfaces = [surface(children)];
        let mut entries = surfaces[0].entries(true);
        entries.retain(|entry| entry.name.starts_with("Edit"));
        telling_apart(&entries, &surfaces)
    }

    fn edit() -> Node {
        node(Role::Button, "Edit", vec![])
    }

    fn text(words: &str) -> Node {
        node(Role::Label, words, vec![])
    }

    #[test]
    fn twins_are_told_by_what_they_are_in_or_beside() {
        let group = |name| node(Role::Panel, name, vec![node(Role::ToolBar, "Actions", vec![edit()])]);
        assert_eq!(told(vec![group("Home"), group("Work")]), [r#" in panel "Home""#, r#" in panel "Work""#]);
        let row = |name| node(Role::TableRow, "", vec![text("Due"), edit(), text(name)]);
        assert_eq!(told(vec![row("Ann"), row("Bob")]), [r#" beside "Ann""#, r#" beside "Bob""#]);
        let view = || node(Role::Button, "View", vec![]);
        let flat = vec![text("Ann"), view(), edit(), text("Bob"), view(), edit()];
        assert_eq!(told(flat), [r#" after "Ann""#, r#" after "Bob""#]);
    }

    #[test]
    fn order_is_the_last_resort_and_what_differs_needs_nothing() {
        let window = vec![edit(), edit(), node(Role::Button, "Edit all", vec![])];
        assert_eq!(told(window), [" number 1 in reading order", " number 2 in reading order", ""]);
    }

    #[test]
    fn what_the_user_typed_is_no_clue() {
        let typed = |words| Node { may_hold_users_text: true, ..text(words) };
        let row = |words| node(Role::TableRow, words, vec![typed(words), edit()]);
        assert!(!told(vec![row("secret 1"), row("secret 2")]).concat().contains("secret"));
    }
}
