//! Builds the plugin's long-lived parts, once, for the C exports to use.

use std::cell::OnceCell;

use super::shutdown;
use crate::dialog::{Dialog, Response};
use crate::gate::{Gate, user};
use crate::runtime::{fault, main_loop};
use crate::service;

#[derive(Clone, Copy)]
pub(super) struct Plugin {
    pub gate: &'static Gate,
    dialog: &'static Dialog,
}

impl Plugin {
    /// Must be called on the main thread. The first call starts the plugin.
    pub fn get() -> Self {
        thread_local!(static PLUGIN: OnceCell<Plugin> = const { OnceCell::new() });
        PLUGIN.with(|plugin| *plugin.get_or_init(Self::start))
    }

    fn start() -> Self {
        // The gate is leaked, because a destructor would run at exit, after mutter is gone.
        let gate: &Gate = Box::leak(Box::new(Gate::new()));
        let dialog = Dialog::install(gate);
        main_loop::open();
        main_loop::spawn(async move {
            fault::occurred().await;
            gate.enforce_policy();
        });
        service::start(gate, dialog);
        shutdown::prepare();
        Self { gate, dialog }
    }

    /// Handles one of the extension's controls. Returns whether its use was accepted.
    pub fn on_control(self, control: &str) -> bool {
        match Response::of_control(control) {
            Some(response) => self.dialog.on_control(response),
            None => user::on_control(self.gate, control),
        }
    }
}
