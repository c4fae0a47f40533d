//! The D-Bus interface of the shell's Screencast service.

use std::collections::HashMap;

use zbus::zvariant::Value;

#[zbus::proxy(
    interface = "org.gnome.Shell.Screencast",
    default_service = "org.gnome.Shell.Screencast",
    default_path = "/org/gnome/Shell/Screencast",
    gen_blocking = false
)]
pub trait Service {
    fn screencast_area(
        &self,
        x: i32,
        y: i32,
        width: i32,
        height: i32,
        template: &str,
        options: HashMap<&str, Value<'_>>,
    ) -> zbus::Result<(bool, String)>;

    fn stop_screencast(&self) -> zbus::Result<bool>;

    #[zbus(signal, name = "Error")]
    fn failed(&self, name: String, message: String) -> zbus::Result<()>;
}
