//! The sizes that one of an app's units may have on the stage.

use agent_bridge_protocol::{Layout, Window};

/// What an app may be scaled by on top of the desktop's scale, through its own settings or the text size.
const OWN_FACTORS: [f64; 5] = [2.0, 1.25, 1.5, 1.75, 3.0];

fn of_monitor(window: &Window, layout: &Layout) -> f64 {
    layout.monitor(window.monitor.unsigned_abs()).map_or(1.0, |monitor| monitor.scale)
}

/// How many pixels the app draws for each of its units, unless it has a scale of its own. None for an X11 app on a
/// scaled desktop, which may or may not follow that scale.
pub fn pixels_per_unit(window: &Window, layout: &Layout) -> Option<f64> {
    (!window.x11 || layout.finest_scale() == 1.0).then(|| of_monitor(window, layout))
}

/// Lists the candidates for `window`, the likeliest first.
pub fn candidates(window: &Window, layout: &Layout) -> Vec<f64> {
    // A unit is a stage unit in the logical layout, and as large as the monitor's scale in the physical one.
    let mut desktop = vec![1.0, of_monitor(window, layout)];
    // Where Xwayland is scaled up, that is by the highest scale of any monitor. Some Wayland apps count in such
    // pixels too.
    desktop.push(1.0 / layout.finest_scale().ceil());
    let own = OWN_FACTORS.iter().flat_map(|factor| desktop.iter().map(move |scale| scale * factor));
    let mut scales = Vec::new();
    for scale in desktop.iter().copied().chain(own) {
        if !scales.contains(&scale) {
            scales.push(scale);
        }
    }
    scales
}
