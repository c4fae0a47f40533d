//! Keeps the steps after a `launch_app` on the window that it returned.
//!
//! Steps name a window by its class or title, which an older window of the same app can share. This module
//! calls such an older window a bystander.

use agent_bridge_protocol::Window;

use crate::base::failure::{Code, Result};
use crate::base::reply::Reply;
use crate::base::secret::Secret;
use crate::elements::atspi::bus::Bus;
use crate::elements::window_match;
use crate::link::BridgeProxy;
use crate::pipeline::stages::run_step;
use crate::tools::{Call, Step, schema};

#[derive(Default)]
pub struct LaunchedWindows {
    /// The ids of the windows that were open before the first launch.
    earlier: Option<Vec<u32>>,
    /// The window that each launch returned, as it was at that time. The latest is first.
    windows: Vec<Window>,
}

impl LaunchedWindows {
    pub async fn run(&mut self, step: &Step, call: &Call, bridge: &BridgeProxy) -> Result<Reply> {
        if !step.rules.launches_app {
            return run_step(self.aimed(step, bridge).await?.as_ref().unwrap_or(step), call).await;
        }
        if self.earlier.is_none() {
            self.earlier = Some(bridge.list_windows().await?.iter().map(|window| window.id).collect());
        }
        let reply = run_step(step, call).await?;
        // The launch has succeeded, so ignore an error here. The next step will meet it and report it.
        let open = bridge.list_windows().await.unwrap_or_default();
        let id = reply.fields.window().map(|window| window.id);
        if let Some(window) = open.into_iter().find(|window| Some(window.id) == id) {
            self.windows.insert(0, window);
        }
        Ok(reply)
    }

    /// Whether `window` is a main window of a launched app that was open before, and that no launch returned.
    fn is_bystander(&self, window: &Window) -> bool {
        window.kind == "normal"
            && window.parent.is_none()
            && self.earlier.iter().flatten().any(|id| *id == window.id)
            && self.windows.iter().any(|launched| launched.wm_class == window.wm_class)
            && self.windows.iter().all(|launched| launched.id != window.id)
    }

    /// Returns a copy of the step that names its window by id, if a bystander could otherwise be taken for
    /// that window.
    async fn aimed(&self, step: &Step, bridge: &BridgeProxy) -> Result<Option<Step>> {
        let text = |name| step.arguments.expose().get(name).and_then(|value| value.as_str());
        // Only in the tools that take an element does `app` stand for all of an app's windows.
        let app =
            text("app").filter(|_| schema::properties(&step.tool.schema).any(|(name, _)| name == "ref"));
        if self.windows.is_empty() || text("window").or(app).is_none() {
            return Ok(None);
        }
        let open = window_match::toplevels(bridge).await?;
        let id = match (text("window"), app) {
            (Some(wanted), _) => self.instead_of_a_bystander(&open, wanted),
            (_, Some(app)) => {
                let top = window_match::of_app(&open, app, async { None::<Bus> }).await;
                top.ok().and_then(|top| self.own_of_class(&open, &top.wm_class))
            }
            _ => None,
        };
        Ok(id.map(|id| {
            let mut arguments = step.arguments.expose().clone();
            arguments.insert("window".into(), id.to_string().into());
            Step { arguments: Secret::new(arguments), ..step.clone() }
        }))
    }

    /// Returns the id of the window to use when `wanted` also matches a bystander. That can be a launched
    /// window that has closed, so that its steps fail rather than go to the bystander.
    fn instead_of_a_bystander(&self, open: &[Window], wanted: &str) -> Option<u32> {
        let id_among =
            |windows: Vec<Window>| window_match::pick(&windows, wanted).ok().map(|window| window.id);
        let is_closed = |launched: &&Window| open.iter().all(|window| window.id != launched.id);
        let closed = || id_among(self.windows.iter().filter(is_closed).cloned().collect());
        match window_match::pick(open, wanted) {
            Ok(only) => self.is_bystander(only).then(closed).flatten(),
            Err(failure) if failure.code == Code::WINDOW_AMBIGUOUS => {
                let others: Vec<_> =
                    open.iter().filter(|window| !self.is_bystander(window)).cloned().collect();
                match window_match::pick(&others, wanted) {
                    Err(failure) if failure.code == Code::WINDOW_NOT_FOUND => closed(),
                    found => found.ok().map(|window| window.id),
                }
            }
            Err(_) => None,
        }
    }

    /// The topmost window of the class that is no bystander. None if the class has no bystanders.
    fn own_of_class(&self, open: &[Window], class: &str) -> Option<u32> {
        let has_class = |window: &&Window| window.wm_class == class;
        open.iter().filter(has_class).find(|window| self.is_bystander(window))?;
        let own =
            open.iter().filter(|window| !self.is_bystander(window)).chain(&self.windows).find(has_class);
        own.map(|window| window.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(id: u32, title: &str) -> Window {
        Window {
            id,
            title: title.into(),
            wm_class: "editor".into(),
            kind: "normal".into(),
            ..Window::default()
        }
    }

    /// Windows 1 and 2 were open, and the launch gave this one.
    fn launched(id: u32) -> LaunchedWindows {
        LaunchedWindows { earlier: Some(vec![1, 2]), windows: vec![window(id, "Draft")] }
    }

    #[test]
    fn a_name_that_bystanders_share_means_the_window_that_the_launch_gave() {
        let open = [window(1, "Draft"), window(2, "Letter"), window(3, "Draft")];
        let meant =
            ["editor", "Draft", "Letter", "1"].map(|name| launched(3).instead_of_a_bystander(&open, name));
        assert_eq!(meant, [Some(3), Some(3), None, None]);
        assert_eq!(launched(2).instead_of_a_bystander(&open[..2], "editor"), Some(2));
        assert_eq!(launched(3).own_of_class(&open, "editor"), Some(3));
    }

    #[test]
    fn a_bystander_does_not_inherit_the_steps_of_a_window_that_has_closed() {
        for open in [&[window(1, "Draft")][..], &[window(1, "Draft"), window(2, "Draft")]] {
            assert_eq!(launched(3).instead_of_a_bystander(open, "editor"), Some(3));
            assert_eq!(launched(3).own_of_class(open, "editor"), Some(3));
        }
    }
}
