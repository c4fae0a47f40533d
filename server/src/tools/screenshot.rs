//! The `screenshot` and `list_monitors` tools.

use std::path::Path;

use agent_bridge_imaging::{Budget, DEFAULT_QUALITY, Format, LastShot, Picture, REPLY_BYTES, Recipe, Size};
use agent_bridge_protocol::{
    self as protocol, Access, Capture, Layout, Rect, limits, number, output_file, tools,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::marks::{self, Marks};
use super::observation::{Image, Observation};
use super::schema::describe;
use super::subject::Subject;
use super::{Call, Server, Tool};
use crate::base::failure::{Failure, Result};
use crate::base::fields::{Field, Keep};
use crate::base::reply::Reply;
use crate::base::view::{self, View};
use crate::base::{blocking, paths};
use crate::elements::target::Target;
use crate::link::BridgeProxy;

/// The longest edge of an image for a model. A single larger image can break a model's conversation for good.
const SAFE_EDGE: u32 = 2_000;

/// The files that this server has saved. Over MCP a screenshot may replace only these, because clients run it
/// without asking the user.
static SAVED: output_file::OwnFiles = output_file::OwnFiles::new();

/// List the monitors and the pointer's position, in stage units.
#[derive(Deserialize, JsonSchema)]
pub struct ListMonitors {}

impl Tool for ListMonitors {
    const NAME: &str = tools::LIST_MONITORS;
    const ACCESS: Access = Access::Read;

    async fn run(self, _: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let layout = bridge.get_layout().await?;
        Ok(Reply::new(json!({ "monitors": layout.monitors_json(), "pointer": layout.pointer.to_json() })))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Area {
    /// Left edge.
    x: f64,
    /// Top edge.
    y: f64,
    /// Size across.
    width: f64,
    /// Size down.
    height: f64,
}

impl From<Area> for Rect {
    fn from(Area { x, y, width, height }: Area) -> Self {
        let [x, y, width, height] = [x, y, width, height].map(|value| value.round() as i32);
        Self { x, y, width, height }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FormatName {
    Png,
    Jpeg,
    Jpg,
}

/// Capture the desktop, a monitor, an area, an element, or a window with its menus (even if covered). To aim by
/// its pixels, give a pointer tool its observation.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = describe("window", "The window (id, app id, class or title) to capture or look in."))]
#[schemars(transform = describe("app", "The app whose top window to capture, or to look in."))]
pub struct Screenshot {
    #[serde(flatten)]
    target: Target,
    /// A monitor's index from list_monitors.
    monitor: Option<u32>,
    /// An area, in stage units (desktop pixels).
    crop: Option<Area>,
    /// Image pixels to a device pixel; default 1.
    #[schemars(range(min = 0.01, max = 8))]
    scale: Option<f64>,
    /// In image pixels; replaces the default fit to vision models.
    #[schemars(range(min = 1))]
    max_width: Option<u32>,
    /// In image pixels; replaces that fit too.
    #[schemars(range(min = 1))]
    max_height: Option<u32>,
    /// Default png, or jpeg for a photograph.
    format: Option<FormatName>,
    /// For JPEG; default 80.
    #[schemars(range(min = 1, max = 100))]
    quality: Option<u8>,
    /// Draw the pointer too.
    include_cursor: Option<bool>,
    /// Draw each control's ref on it, and list them.
    marks: Option<bool>,
    /// Also write the image to this file. Over MCP, it must be new or one that this server wrote.
    save_path: Option<String>,
}

impl Tool for Screenshot {
    const NAME: &str = tools::SCREENSHOT;
    const ACCESS: Access = Access::Read;

    fn access(&self) -> Access {
        if self.save_path.is_some() { Access::FileWrite } else { Access::Read }
    }

    async fn run(self, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        let save_path =
            self.save_path.as_deref().filter(|path| !path.is_empty()).map(paths::absolute).transpose()?;
        let named = self.named_subject(call, bridge).await?;
        let (layout, windows) = view::look(bridge).await?;
        let subject = named.map_or_else(|| self.part_of_desktop(&layout), Ok)?;
        let marks = match self.marks {
            Some(true) => Some(marks::collect(call, bridge, subject.window, subject.area).await?),
            _ => None,
        };
        call.job.note_window(subject.window);
        let Marks { labels, outline, notes: about_marks } = marks.unwrap_or_default();
        let (format, quality) = (self.format(save_path.as_deref()), self.quality.unwrap_or(DEFAULT_QUALITY));
        let plain_area = subject
            .area
            .filter(|_| subject.window.is_none() && self.include_cursor != Some(true) && labels.is_empty());
        let recipe_for = |capture: &Capture| {
            let size = self.size(capture, &call.server, &mut Vec::new());
            plain_area.map(|area| Recipe { area, size, format, quality })
        };
        let last = call.server.last_shot.lock().await.clone();
        let last = last.filter(|last| Some(last.recipe.area) == plain_area);
        let (mut capture, reused) = match last {
            Some(last) => match bridge.capture_area_if_changed(last.recipe.area, last.stamp).await? {
                changed if !changed.layers.is_empty() => (changed, None),
                same if recipe_for(&same) == Some(last.recipe) => (same, Some(last.image)),
                _ => (subject.capture(bridge, false).await?, None),
            },
            None => (subject.capture(bridge, self.include_cursor == Some(true)).await?, None),
        };
        capture.notes.extend(about_marks);
        let (region, device_scale, mut notes) =
            (capture.region, capture.scale, std::mem::take(&mut capture.notes));
        let size = self.size(&capture, &call.server, &mut notes);

        let (destination, to_keep) = (save_path.clone(), recipe_for(&capture).zip(capture.stamp));
        let may_replace_files = call.server.may_replace_files;
        let render = move || {
            let made = || Picture::of_capture(capture, size)?.marked(region, &labels).encode(format, quality);
            let encoded = reused
                .map_or_else(made, Ok)
                .map_err(|error| protocol::Error::failed(format!("cannot make the image: {error}")))?;
            match destination {
                Some(path) if may_replace_files => output_file::save(&path, &encoded.bytes)?,
                Some(path) => SAVED.save(&path, &encoded.bytes)?,
                None => {}
            }
            Ok(encoded)
        };
        let image = blocking(render).await?;
        *call.server.last_shot.lock().await =
            to_keep.and_then(|(recipe, stamp)| LastShot::of(recipe, stamp, &image));
        if format.is_none() && image.format == Format::Jpeg {
            notes.push(format!("JPEG, since a PNG would pass {} KB", REPLY_BYTES / 1_000));
        }

        let mut reply = Reply::new(json!({
            "method": "native",
            "region": region,
            "stage": layout.stage(),
            "device_scale": number(device_scale),
            "stage_per_image_px": number(f64::from(region.width.max(region.height)) / f64::from(size.width.max(size.height))),
        }))
        .keep(Keep::WhenObserving, &["region", "stage_per_image_px"])
        .field(Field::ImageSize(size))
        .with("format", image.format.name())
        .with("bytes", image.bytes.len())
        .field(Field::SavedTo(save_path.map(|path| path.to_string_lossy().into_owned())))
        .with("monitors", layout.monitors_json())
        .with("include_cursor", self.include_cursor == Some(true))
        .with("coordinate_space", "stage-logical");
        if let Some(crop) = self.crop.map(Rect::from).filter(|crop| self.monitor.is_none() && *crop != region)
        {
            reply = reply.with("clamped_from", crop.to_json());
        }
        if self.marks == Some(true) {
            reply = reply.with("outline", outline);
        }
        let seen = Image { region, width: size.width, height: size.height };
        let observation =
            Observation::of(View { layout: &layout, windows: &windows }, subject.window, Some(seen));
        Ok(Reply { image: Some(image), ..observation.attach(call, reply).await?.notes(notes) })
    }
}

impl Screenshot {
    fn part_of_desktop(&self, layout: &Layout) -> Result<Subject> {
        let area = match (self.monitor, self.crop) {
            (Some(index), _) => layout.monitor(index)?.rect,
            (_, crop) => crop.map_or(layout.stage(), Rect::from),
        };
        Ok(Subject { window: None, area: Some(area) })
    }

    async fn named_subject(&self, call: &Call, bridge: &BridgeProxy) -> Result<Option<Subject>> {
        if self.target.is_empty() && self.target.scope.is_empty() {
            return Ok(None);
        }
        if self.monitor.is_some() || self.crop.is_some() {
            return Err(Failure::invalid(
                "a window or element does not go with monitor or crop",
                "Give only one of them.",
            ));
        }
        Subject::of(&self.target, call, bridge).await.map(Some)
    }

    fn size(&self, capture: &Capture, server: &Server, notes: &mut Vec<String>) -> Size {
        let region =
            Size { width: capture.region.width.unsigned_abs(), height: capture.region.height.unsigned_abs() };
        let budget = match (self.max_width, self.max_height) {
            (None, None) => server.image_budget(),
            (width, height) => {
                Budget::Within(Size { width: width.unwrap_or(u32::MAX), height: height.unwrap_or(u32::MAX) })
            }
        };
        let wanted = region.scaled(capture.scale * self.scale.unwrap_or(1.0)).fitted(budget);
        let edge = if server.limits_reply_size {
            server.image_edge.unwrap_or(SAFE_EDGE)
        } else {
            limits::CAPTURE_EDGE
        };
        let size = wanted.fitted(Budget::Within(Size::square(edge)));
        if size != wanted {
            notes.push(format!(
                "held to {edge} px; use crop for detail, or start the server with a larger --image-edge"
            ));
        }
        size
    }

    fn format(&self, save_path: Option<&Path>) -> Option<Format> {
        let ending =
            save_path.and_then(Path::extension).map(|ending| ending.to_string_lossy().to_lowercase());
        match (self.format, ending.as_deref()) {
            (Some(FormatName::Png), _) | (None, Some("png")) => Some(Format::Png),
            (Some(_), _) | (None, Some("jpg" | "jpeg")) => Some(Format::Jpeg),
            _ => None,
        }
    }
}
