//! The list of all tools, and which of them a client is offered.

mod toolsets;
mod validating_clients;

use std::sync::LazyLock;

pub use self::toolsets::{Toolset, Toolsets};
use crate::base::failure::Result;
use crate::base::naming;
use crate::opt_in::{chat, computer, media, operator};
use crate::pipeline::run;
use crate::tools::{
    ToolSpec, apps, clipboard, element_actions, keyboard, pointer, read_text, recording, screenshot, status,
    tree, wait, windows,
};

pub static REGISTRY: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| {
    let mut tools = vec![
        ToolSpec::control::<status::BridgeStatus>(),
        ToolSpec::tool::<screenshot::ListMonitors>(),
        ToolSpec::tool::<windows::ListWindows>(),
        ToolSpec::tool::<screenshot::Screenshot>(),
        ToolSpec::tool::<tree::UiTree>(),
        ToolSpec::tool::<read_text::ReadText>(),
        ToolSpec::tool::<element_actions::ClickElement>(),
        ToolSpec::tool::<element_actions::SetValue>(),
        ToolSpec::tool::<pointer::PointerMove>(),
        ToolSpec::tool::<pointer::Click>(),
        ToolSpec::tool::<pointer::PointerButton>(),
        ToolSpec::tool::<pointer::Drag>(),
        ToolSpec::tool::<pointer::Scroll>(),
        ToolSpec::tool::<keyboard::PressKey>(),
        ToolSpec::tool::<keyboard::TypeText>(),
        ToolSpec::tool::<windows::FocusWindow>(),
        ToolSpec::tool::<windows::FocusApp>(),
        ToolSpec::tool::<windows::MoveWindow>(),
        ToolSpec::tool::<windows::WindowAction>(),
        ToolSpec::tool::<apps::ListApps>(),
        ToolSpec::tool::<apps::LaunchApp>(),
        ToolSpec::tool::<clipboard::ClipboardGet>(),
        ToolSpec::tool::<clipboard::ClipboardSet>(),
        ToolSpec::tool::<recording::RecordStart>(),
        ToolSpec::control::<recording::RecordStop>(),
        ToolSpec::control::<recording::RecordStatus>(),
        ToolSpec::control::<status::SetAutomation>(),
        ToolSpec::control::<wait::Wait>(),
        ToolSpec::control::<run::Run>(),
        ToolSpec::control::<computer::Computer>(),
    ];
    let opt_ins = [
        (Toolset::Operator, operator::entries()),
        (Toolset::Media, media::tools::entries()),
        (Toolset::Chatgpt, chat::tools::entries()),
    ];
    for (set, entries) in opt_ins {
        tools.extend(entries.into_iter().map(|entry| entry.only_in(set)));
    }
    tools
});

pub fn find(name: &str) -> Result<&'static ToolSpec> {
    let found = REGISTRY.iter().find(|tool| tool.name == name);
    found.ok_or_else(|| naming::unknown("tool", name, REGISTRY.iter().map(|tool| tool.name)))
}
