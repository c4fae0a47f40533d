//! Virtual monitors, their scales and their layout.

use std::collections::HashMap;
use std::str::FromStr;

use zbus::Connection;
use zbus::zvariant::OwnedValue;

use super::{OrCannot, cannot_start};
use crate::base::failure::Result;

const EDGES: std::ops::RangeInclusive<u32> = 320..=8_192;
/// Mutter offers only scales that divide a monitor into whole units, such as 1.7518 for 1.75.
const SCALE_TOLERANCE: f64 = 0.03;
const APPLY_TEMPORARILY: u32 = 1;

const LAYOUT_MODE: &str = "layout-mode";

/// What mutter measures the stage in. The numbers are those of its D-Bus interface.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum LayoutMode {
    /// A stage unit grows with the monitor's scale, as from GNOME 50
    Logical = 1,
    /// A stage unit is a device pixel and scales are whole numbers, as up to GNOME 49
    Physical = 2,
}

impl LayoutMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Logical => "logical",
            Self::Physical => "physical",
        }
    }

    /// The setting that makes this the default layout up to GNOME 49.
    pub fn setting(self) -> [&'static str; 3] {
        let features = if self == Self::Logical { "['scale-monitor-framebuffer']" } else { "[]" };
        ["org.gnome.mutter", "experimental-features", features]
    }

    pub fn check(self, specs: &[MonitorSpec]) -> Result<()> {
        match specs.iter().find(|spec| self == Self::Physical && spec.scale.fract() != 0.0) {
            Some(spec) => Err(cannot_start(
                format!("the physical layout has no scale {}", spec.scale),
                "Give a whole number, or --layout logical.",
            )),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MonitorSpec {
    pub width: u32,
    pub height: u32,
    pub scale: f64,
}

impl FromStr for MonitorSpec {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parse = || {
            let (size, scale) = text.split_once('@').unwrap_or((text, "1"));
            let (width, height) = size.split_once(['x', 'X'])?;
            let edge = |edge: &str| edge.parse().ok().filter(|edge| EDGES.contains(edge));
            let scale = scale.parse().ok().filter(|scale| (1.0..=4.0).contains(scale))?;
            Some(Self { width: edge(width)?, height: edge(height)?, scale })
        };
        let (least, most) = (EDGES.start(), EDGES.end());
        parse().ok_or_else(|| format!("write it as 1920x1080 or 2560x1440@1.25, with edges from {least} to {most} and a scale from 1 to 4"))
    }
}

type Properties = HashMap<String, OwnedValue>;
/// Connector, vendor, product and serial.
type Identity = (String, String, String, String);
/// Id, width, height, refresh rate, preferred scale and supported scales.
type Mode = (String, i32, i32, f64, f64, Vec<f64>, Properties);
type Placed = (i32, i32, f64, u32, bool, Vec<Identity>, Properties);
type Wanted = (i32, i32, f64, u32, bool, Vec<(String, String, Properties)>);

#[zbus::proxy(
    interface = "org.gnome.Mutter.DisplayConfig",
    default_service = "org.gnome.Mutter.DisplayConfig",
    default_path = "/org/gnome/Mutter/DisplayConfig",
    gen_blocking = false
)]
trait DisplayConfig {
    fn get_current_state(
        &self,
    ) -> zbus::Result<(u32, Vec<(Identity, Vec<Mode>, Properties)>, Vec<Placed>, Properties)>;

    fn apply_monitors_config(
        &self,
        serial: u32,
        method: u32,
        monitors: Vec<Wanted>,
        properties: Properties,
    ) -> zbus::Result<()>;
}

/// Lays the monitors out from left to right, the first as the primary one.
pub async fn arrange(connection: &Connection, specs: &[MonitorSpec], layout: LayoutMode) -> Result<()> {
    let config = DisplayConfigProxy::new(connection).await.or_cannot("reach mutter")?;
    let (serial, monitors, placed, state) =
        config.get_current_state().await.or_cannot("list the monitors")?;
    let mode = OwnedValue::from(layout as u32);
    // Name the layout only to change it, because up to GNOME 49 mutter refuses the property in the physical one.
    let properties = Properties::from_iter(
        (state.get(LAYOUT_MODE) != Some(&mode)).then(|| (LAYOUT_MODE.to_owned(), mode)),
    );
    if let ([spec], [(_, _, scale, ..)]) = (specs, &placed[..])
        && spec.scale == *scale
        && properties.is_empty()
    {
        return Ok(());
    }
    let (mut wanted, mut x) = (Vec::new(), 0);
    for (index, spec) in specs.iter().enumerate() {
        let connector = format!("Meta-{index}");
        let modes = monitors.iter().find(|((name, ..), ..)| *name == connector).map(|(_, modes, _)| modes);
        let (mode, .., scales, _) = modes
            .and_then(|modes| modes.first())
            .ok_or("it is missing")
            .or_cannot(&format!("find {connector}"))?;
        let scale =
            scales.iter().copied().find(|scale| (scale - spec.scale).abs() <= SCALE_TOLERANCE).ok_or_else(
                || {
                    let offered: Vec<_> = scales.iter().map(|scale| format!("{scale:.2}")).collect();
                    let message =
                        format!("mutter cannot show {}x{} at scale {}", spec.width, spec.height, spec.scale);
                    cannot_start(message, format!("At that size it offers {}.", offered.join(", ")))
                },
            )?;
        wanted.push((x, 0, scale, 0, index == 0, vec![(connector, mode.clone(), Properties::new())]));
        let pixels_per_unit = if layout == LayoutMode::Logical { scale } else { 1.0 };
        x += (f64::from(spec.width) / pixels_per_unit).round() as i32;
    }
    config
        .apply_monitors_config(serial, APPLY_TEMPORARILY, wanted, properties)
        .await
        .or_cannot("arrange the monitors")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_monitor_is_a_size_with_an_optional_scale() {
        assert_eq!("2560x1440@1.25".parse(), Ok(MonitorSpec { width: 2560, height: 1440, scale: 1.25 }));
        assert_eq!("800X600".parse(), Ok(MonitorSpec { width: 800, height: 600, scale: 1.0 }));
        for wrong in ["", "1920", "0x0", "1920x1080@", "1920x1080@NaN", "99999x1080", "1920x1080@0.5"] {
            assert!(wrong.parse::<MonitorSpec>().is_err(), "{wrong}");
        }
    }
}
