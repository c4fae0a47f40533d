//! The desktop at one moment, and the tree of one of its windows.

use agent_bridge_protocol::{BridgeProxy, Layout, Window};
use atspi::State;
use zbus::fdo::DBusProxy;

use super::bus::{Bus, Object};
use super::collect::Collector;
use super::geometry::{Mapping, Surveyor};
use super::node::Node;
use super::pairing::{self, Pairing};
use super::refs::Store;
use crate::failure::{Category, Failure, Result};

pub struct Scene {
    pub bus: Bus,
    /// Popups are among them.
    pub windows: Vec<Window>,
    pub layout: Layout,
    bridge: BridgeProxy<'static>,
}

/// A window's tree, or the shell's.
pub struct Surface {
    /// None for the shell.
    pub window: Option<Window>,
    /// Menus that are toplevels of their own, and last the window.
    pub roots: Vec<Node>,
    pub app_index: usize,
    /// False if the tree may be that of a window that looks the same.
    pub certain: bool,
}

impl Surface {
    pub fn line_to(&self, object: &Object) -> Option<Vec<&Node>> {
        self.roots.iter().find_map(|root| root.line_to(object))
    }
}

impl Scene {
    pub async fn open(bridge: &BridgeProxy<'static>) -> Result<Self> {
        let bus = Bus::connect(bridge.inner().connection()).await?;
        let (windows, layout) = tokio::try_join!(bridge.list_windows(), bridge.get_layout())?;
        Ok(Self { bus, windows, layout, bridge: bridge.clone() })
    }

    pub async fn refresh(&mut self) -> Result<()> {
        (self.windows, self.layout) = tokio::try_join!(self.bridge.list_windows(), self.bridge.get_layout())?;
        Ok(())
    }

    pub fn toplevels(&self) -> Vec<Window> {
        self.windows.iter().filter(|window| !window.popup).cloned().collect()
    }

    pub async fn ref_store(&self) -> Result<Store> {
        // Window ids start again with each shell.
        let instance = format!("{} {}", self.bus.instance(), self.shell_pid().await?);
        Ok(Store { folder: crate::shell::bus::runtime_folder(), instance })
    }

    async fn shell_pid(&self) -> Result<u32> {
        let link = self.bridge.inner();
        let ask = async {
            DBusProxy::new(link.connection())
                .await?
                .get_connection_unix_process_id(link.destination().clone())
                .await
        };
        Ok(ask.await.map_err(|error| agent_bridge_protocol::Error::failed(error.to_string()))?)
    }

    /// `window` is None for the shell.
    pub async fn read(&self, window: Option<u32>, offscreen: bool) -> Result<Surface> {
        let collector = Collector::new(&self.bus, offscreen);
        let Some(id) = window else { return self.read_shell(&collector).await };
        let window = self
            .windows
            .iter()
            .find(|window| window.id == id)
            .ok_or_else(|| agent_bridge_protocol::Error::no_such_window(id))?;
        let monitor_scale =
            self.layout.monitor(window.monitor.unsigned_abs()).map_or(1.0, |monitor| monitor.scale);
        // A stage unit; or, where the stage is in device pixels, a scaled one; or a scaled-up X11 pixel.
        let scales = [1.0, monitor_scale, 1.0 / monitor_scale.ceil()];
        let pairing = pairing::pair(&self.bus, window, &self.windows, &scales).await?;
        let Pairing { toplevel, certain, siblings } = pairing.ok_or_else(|| no_tree(window))?;
        // For an X11 app with no tree, the one that fits is that of the title bar that mutter gave it.
        if toplevel.pid != window.pid && self.bus.name(&toplevel.app_root).await? == "mutter-x11-frames" {
            return Err(no_tree(window));
        }
        let mut root = collector.tree(&toplevel.node.object).await?.ok_or_else(|| no_tree(window))?;
        root.index = toplevel.node.index;

        let toolkit: String =
            self.bus.get(&toplevel.app_root, "Application.ToolkitName").await?.unwrap_or_default();
        let page_pixels_per_unit = if toolkit == "Chromium" { monitor_scale } else { 1.0 };
        let mut surveyor = Surveyor { popups: self.popups_of(id), scales: &scales, page_pixels_per_unit };
        let mut roots = Vec::new();
        let may_be_popups = if surveyor.popups.is_empty() { &[][..] } else { &siblings };
        for sibling in may_be_popups
            .iter()
            .filter(|sibling| sibling.node.has(State::Showing) && sibling.node.role.word() != "dialog")
        {
            let is_popup_sized = Surveyor { popups: surveyor.popups.clone(), ..surveyor }
                .place_popup(&mut sibling.node.clone());
            if is_popup_sized && let Some(mut menu) = collector.tree(&sibling.node.object).await? {
                menu.index = sibling.node.index;
                roots.extend(surveyor.place_popup(&mut menu).then_some(menu));
            }
        }
        if let Some(mapping) = root.extents.and_then(|extents| Mapping::of_toplevel(window, extents, &scales))
        {
            surveyor.place(&mut root, mapping, window.frame);
        }
        roots.push(root);
        Ok(Surface { window: Some(window.clone()), roots, app_index: toplevel.app_index, certain })
    }

    fn popups_of(&self, id: u32) -> Vec<&Window> {
        let mut popups: Vec<_> =
            self.windows.iter().filter(|window| window.popup && window.kind != "tooltip").collect();
        popups.sort_by_key(|popup| popup.id);
        let mut family = vec![id];
        popups.retain(|popup| {
            popup
                .parent
                .is_some_and(|parent| family.contains(&parent))
                .then(|| family.push(popup.id))
                .is_some()
        });
        popups
    }

    async fn read_shell(&self, collector: &Collector<'_>) -> Result<Surface> {
        let pid = self.shell_pid().await?;
        let missing = || {
            Failure::new(
                Category::UnsupportedCapability,
                "no_tree",
                "the shell offers no accessibility tree",
                PIXELS_WORK,
            )
        };
        let app = self.bus.apps().await?.into_iter().find(|app| app.pid == pid).ok_or_else(missing)?;
        let stage = self.bus.children(&app.root).await?.into_iter().next().ok_or_else(missing)?;
        let mut root = collector.tree(&stage).await?.ok_or_else(missing)?;
        Surveyor { popups: Vec::new(), scales: &[1.0], page_pixels_per_unit: 1.0 }.place(
            &mut root,
            Mapping::STAGE,
            self.layout.stage(),
        );
        Ok(Surface { window: None, roots: vec![root], app_index: app.index, certain: true })
    }
}

const PIXELS_WORK: &str = "Screenshots and coordinates still work.";

fn no_tree(window: &Window) -> Failure {
    let hint = format!(
        "It may still be starting. Qt apps and browsers need `gsettings set org.gnome.desktop.interface \
         toolkit-accessibility true`; Chromium and Electron need that before they start, and may need \
         --force-renderer-accessibility. {PIXELS_WORK}"
    );
    Failure::new(
        Category::UnsupportedCapability,
        "no_tree",
        format!("window {} offers no accessibility tree", window.id),
        hint,
    )
}
