//! What the `window` argument means.

use agent_bridge_protocol::Window;
use serde_json::{Value, json};

use super::Bridge;
use crate::failure::{Category, Failure, Result};

const CANDIDATES_SHOWN: usize = 20;
const TITLE_CHARS_SHOWN: usize = 80;

/// The windows that a person would call windows: no menus or tooltips.
pub async fn toplevels(bridge: &Bridge) -> Result<Vec<Window>> {
    let mut windows = bridge.list_windows().await?;
    windows.retain(|window| !window.popup);
    Ok(windows)
}

pub async fn find(bridge: &Bridge, wanted: &str) -> Result<Window> {
    pick(&toplevels(bridge).await?, wanted).cloned()
}

/// An exact match wins, then a unique partial one.
pub fn pick<'a>(windows: &'a [Window], wanted: &str) -> Result<&'a Window> {
    let id = wanted.parse::<u32>().ok();
    if let Some(window) = windows.iter().find(|window| Some(window.id) == id) {
        return Ok(window);
    }
    let lowercase = wanted.to_lowercase();
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|name| name == wanted,
        &|name| name.to_lowercase() == lowercase,
        // The id of a closed window must not find another by a digit in its title.
        &|name| id.is_none() && name.to_lowercase().contains(&lowercase),
    ];
    for test in tests.into_iter().filter(|_| !wanted.is_empty()) {
        let matches: Vec<_> = windows.iter().filter(|window| names(window).any(test)).collect();
        match matches[..] {
            [] => continue,
            [only] => return Ok(only),
            _ => {
                let message = format!("{} windows match {}", matches.len(), quoted(wanted));
                let failure = Failure::new(
                    Category::Validation,
                    "window_ambiguous",
                    message,
                    "Give one candidate's id.",
                );
                return Err(failure.with("candidates", candidates(matches)));
            }
        }
    }
    Err(not_found(windows, wanted))
}

fn names(window: &Window) -> impl Iterator<Item = &str> {
    [Some(&window.title), Some(&window.wm_class), window.app_id.as_ref()]
        .into_iter()
        .flatten()
        .map(String::as_str)
}

pub fn not_found(windows: &[Window], wanted: &str) -> Failure {
    let hint =
        if windows.is_empty() { "No window is open." } else { "Give the id of one of the candidates." };
    Failure::new(
        Category::TargetNotFound,
        "window_not_found",
        format!("no window matches {}", quoted(wanted)),
        hint,
    )
    .with("candidates", candidates(windows))
}

fn shortened(text: &str) -> String {
    text.chars().take(TITLE_CHARS_SHOWN).collect()
}

fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text))
}

fn candidates<'a>(windows: impl IntoIterator<Item = &'a Window>) -> Value {
    let describe = |window: &Window| json!({ "id": window.id, "title": shortened(&window.title), "wm_class": shortened(&window.wm_class) });
    windows.into_iter().take(CANDIDATES_SHOWN).map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picked(wanted: &str) -> std::result::Result<u32, &'static str> {
        let window = |id, title: &str, class: &str| Window {
            id,
            title: title.into(),
            wm_class: class.into(),
            ..Window::default()
        };
        let windows =
            [window(1, "Notes", "editor"), window(2, "Notes 17", "editor"), window(3, "Calculator", "calc")];
        pick(&windows, wanted).map(|window| window.id).map_err(|failure| failure.code)
    }

    #[test]
    fn exact_beats_partial_and_doubt_is_an_error() {
        assert_eq!([picked("2"), picked("notes"), picked("ulato")], [Ok(2), Ok(1), Ok(3)]);
        assert_eq!([picked("editor"), picked("ote")], [Err("window_ambiguous"); 2]);
        assert_eq!([picked("17"), picked("")], [Err("window_not_found"); 2]);
    }
}
