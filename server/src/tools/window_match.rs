//! What the `window` argument means.

use agent_bridge_protocol::Window;
use serde_json::{Value, json};

use super::Bridge;
use super::naming::{self, Found, quoted, shortened};
use crate::failure::{Category, Failure, Result};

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
    let names =
        |window: &'a Window| [&window.title, &window.wm_class].into_iter().chain(&window.app_id).collect();
    // The id of a closed window must not find another by a digit in its title.
    match naming::find(windows.iter(), wanted, id.is_none(), names) {
        Found::One(window) => Ok(window),
        Found::Several(matches) => {
            let message = format!("{} windows match {}", matches.len(), quoted(wanted));
            let failure =
                Failure::new(Category::Validation, "window_ambiguous", message, "Give one candidate's id.");
            Err(failure.with("candidates", naming::candidates(matches, describe)))
        }
        Found::None => Err(not_found(windows, wanted)),
    }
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
    .with("candidates", naming::candidates(windows, describe))
}

fn describe(window: &Window) -> Value {
    json!({ "id": window.id, "title": shortened(&window.title), "wm_class": shortened(&window.wm_class) })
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
