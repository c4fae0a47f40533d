//! How tools relate to each other, as far as the policy needs to know.

/// Whether its steps are other tools, each of which the policy judges by its own name.
pub fn is_made_of_steps(tool: &str) -> bool {
    matches!(tool, "run" | "computer" | "rec_replay")
}

/// Whether `tool` does its own work by sending the input that `means` stands for. Denying `click` does not
/// deny `click_element`, although that clicks. Captures and the clipboard are nobody's means.
pub fn works_by(tool: &str, means: &str) -> bool {
    let own_means: &[&str] = match tool {
        "focus_app" | "pointer_move" | "pointer_button" | "click" => &["focus_window"],
        "drag" | "scroll" => &["focus_window", "scroll"],
        "click_element" => &["focus_window", "scroll", "click"],
        "type_text" => &["focus_window", "scroll", "click", "press_key"],
        "set_value" | "chatgpt_ask" | "chatgpt_continue" | "chatgpt_new_chat" | "chatgpt_cancel" => {
            &["focus_window", "scroll", "click", "press_key", "type_text"]
        }
        _ => &[],
    };
    tool == means || own_means.contains(&means)
}

/// Whether it only lists the things that other tools are aimed at, and so is needed within any of them.
pub fn lists_targets(tool: &str) -> bool {
    matches!(tool, "list_windows" | "list_apps")
}
