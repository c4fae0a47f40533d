//! `probe`: measures how complete each running app's accessibility tree is, and how accurate its positions are.

mod baseline;

use std::path::PathBuf;

use agent_bridge_imaging::Picture;
use agent_bridge_protocol::{Access, BridgeProxy, Error, Intent, Rect, Window, tools};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;

use self::baseline::Baseline;
use crate::base::blocking;
use crate::base::failure::{Category, Failure, Result};
use crate::base::reply::Reply;
use crate::elements::Scene;
use crate::elements::atspi::describe;
use crate::elements::model::{Kind, PairedBy, Reach, Surface};
use crate::tools::Call;

/// The version of the JSON that `--against` reads.
const FORMAT_VERSION: u32 = 1;
const SHELL: &str = "shell";

#[derive(clap::Args)]
pub struct Probe {
    /// Fail if anything is worse than in this saved output of `probe --json`
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

/// The measurements of one app, taken on its topmost window.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Measures {
    app: String,
    toolkit: Option<String>,
    nodes: Option<usize>,
    controls: Option<usize>,
    /// The percentage of its controls that advertise an action.
    with_action: Option<usize>,
    pairing: Option<PairedBy>,
    /// The 90th percentile of the distance between a control's reported bounds and its drawn box, in stage units.
    geometry_error: Option<i32>,
    boxes_measured: Option<usize>,
    walk_ms: Option<u64>,
    /// The error's code, if the app could not be read.
    error: Option<String>,
}

impl Probe {
    pub async fn run(self, call: &Call) -> Result<Reply> {
        let baseline = self.against.as_deref().map(Baseline::load).transpose()?;
        call.job
            .through_gate(Intent::new("probe", Access::Read), |bridge| Self::survey(call, bridge, baseline))
            .await
    }

    async fn survey(call: &Call, bridge: BridgeProxy<'static>, baseline: Option<Baseline>) -> Result<Reply> {
        let mut apps: Vec<Measures> = Vec::new();
        for window in call.scene(&bridge).await?.toplevels().iter().map(Some).chain([None]) {
            let app = window
                .map_or(SHELL, |window| window.app_id.as_deref().unwrap_or(&window.wm_class))
                .to_owned();
            if apps.iter().all(|known| known.app != app) {
                let failed = |failure: Failure| Measures {
                    error: Some(failure.code.to_string()),
                    ..Measures::default()
                };
                apps.push(Measures { app, ..measure(call, &bridge, window).await.unwrap_or_else(failed) });
            }
        }
        apps.sort_by(|one, other| one.app.cmp(&other.app));
        let regressions = baseline.map(|baseline| baseline.regressions(&apps)).unwrap_or_default();
        if !regressions.is_empty() {
            let hint = "Open the same apps, on the same screens, as for the saved run. If that is so, this is a regression.";
            let failure = Failure::new(
                Category::ExecutionFailure,
                "regression",
                "this run is worse than the saved one",
                hint,
            );
            return Err(failure.with("regressions", regressions).with("apps", json!(apps)));
        }
        let shell_version = bridge.get_status().await?.shell_version;
        Ok(Reply::new(
            json!({ "probe_version": FORMAT_VERSION, "shell_version": shell_version, "apps": apps }),
        ))
    }
}

async fn measure(call: &Call, bridge: &BridgeProxy<'static>, window: Option<&Window>) -> Result<Measures> {
    let (scene, id) = (Scene::open(bridge).await?, window.map(|window| window.id));
    // Time the second read. Some apps build their tree during the first one, and a saved run may not have paid that.
    scene.read(id, Reach::Visible).await?;
    let start = Instant::now();
    let surface = scene.read(id, Reach::Visible).await?;
    let walk_ms = start.elapsed().as_millis() as u64;

    let entries = surface.entries(false);
    let controls: Vec<_> = entries.into_iter().filter(|entry| entry.node.kind() == Kind::Control).collect();
    let actions = describe::actions_of_each(&scene.bus, &controls).await?;
    let with_action = actions.iter().filter(|actions| !actions.is_empty()).count();
    let may_capture = call.job.check_allowed(tools::SCREENSHOT).is_ok();
    let errors = if may_capture { misplacements(&scene, &surface).await? } else { Vec::new() };
    Ok(Measures {
        toolkit: Some(scene.bus.toolkit_and_version(&surface.roots[0].object).await?),
        nodes: Some(surface.nodes().count()),
        controls: Some(controls.len()),
        with_action: (with_action * 100).checked_div(controls.len()),
        pairing: Some(surface.pairing),
        geometry_error: errors.get(errors.len() * 9 / 10).copied(),
        boxes_measured: Some(errors.len()),
        walk_ms: Some(walk_ms),
        ..Measures::default()
    })
}

/// The distance from each control's reported bounds to its drawn box, in ascending order.
async fn misplacements(scene: &Scene, surface: &Surface) -> Result<Vec<i32>> {
    let capture = match surface.id() {
        Some(id) => scene.bridge.capture_window(id, false).await?,
        None => scene.bridge.capture_area(scene.layout.stage(), false).await?,
    };
    let region = capture.region;
    let boxed = surface
        .entries(false)
        .into_iter()
        .filter(|entry| ["button", "toggle", "textbox", "combobox"].contains(&entry.node.role.word()));
    let places =
        boxed.filter_map(|entry| entry.node.bounds.filter(|bounds| Some(*bounds) == entry.node.visible));
    let places: Vec<_> =
        places.map(|place| Rect { x: place.x - region.x, y: place.y - region.y, ..place }).collect();
    blocking(move || {
        let picture = Picture::of_stage(capture).map_err(|error| Error::failed(error.to_string()))?;
        let mut errors: Vec<_> = places.into_iter().filter_map(|place| picture.misplacement(place)).collect();
        errors.sort_unstable();
        Ok(errors)
    })
    .await
}
