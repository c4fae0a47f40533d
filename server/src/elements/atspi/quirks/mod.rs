//! Which toolkit draws an app, for the few places where that decides what is safe or true.

pub mod gtk4;

use std::time::Duration;

use crate::elements::atspi::bus::{Bus, Silent};
use crate::elements::model::Object;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Chromium,
    Firefox,
    Other,
}

impl Toolkit {
    /// As the app itself gives them.
    pub async fn name_and_version(bus: &Bus, object: &Object) -> Result<String, Silent> {
        let app = &super::wire::app_root(object);
        let version: String = bus.get(app, "Application.Version").await?.unwrap_or_default();
        Ok(format!("{} {version}", Self::name(bus, app).await?).trim().to_owned())
    }

    async fn name(bus: &Bus, app: &Object) -> Result<String, Silent> {
        Ok(bus.get(app, "Application.ToolkitName").await?.unwrap_or_default())
    }

    pub async fn of(bus: &Bus, app: &Object) -> Result<Self, Silent> {
        Ok(match Self::name(bus, app).await?.as_str() {
            // GTK 2 has the same bridge, with the same faults.
            "gtk" | "GAIL" => Self::Gtk3,
            "GTK" => Self::Gtk4,
            "Qt" => Self::Qt,
            "Chromium" => Self::Chromium,
            "Gecko" => Self::Firefox,
            _ => Self::Other,
        })
    }

    pub fn is_browser(self) -> bool {
        matches!(self, Self::Chromium | Self::Firefox)
    }

    /// Qt would only highlight the option, and GTK 4 makes its options when the list opens.
    pub fn selects_when_closed(self) -> bool {
        self == Self::Gtk3 || self.is_browser()
    }

    /// How long a button shows itself pressed before its action fires. A second action in that time is lost.
    pub fn activation_delay(self) -> Duration {
        Duration::from_millis(match self {
            Self::Gtk4 => 250,
            Self::Qt => 100,
            _ => 0,
        })
    }
}
