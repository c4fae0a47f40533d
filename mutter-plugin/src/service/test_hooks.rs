//! Panics on request, and the benchmarks' baselines. Only in builds with the `test-hooks` feature.

use std::time::Instant;

use agent_bridge_protocol::{Access, Aim, Click, JobOptions, Point, Result};
use zbus::message::Header;

use crate::input::pointer;
use crate::jobs::Job;
use crate::main_loop;
use crate::mutter::EventWatch;

pub struct TestHooks;

#[zbus::interface(name = "org.gnome.AgentBridge3.TestHooks")]
impl TestHooks {
    async fn panic_in_job(&self, #[zbus(header)] header: Header<'_>) -> Result<()> {
        super::api3::act(header, "panic", JobOptions::default(), async |_, _| panic!("injected")).await
    }

    /// Panics inside mutter's handling of the next input event.
    async fn panic_in_callback(&self) -> Result<()> {
        main_loop::run(async |bridge| {
            let session = bridge.admit(Access::Read)?;
            std::mem::forget(EventWatch::new(&session.mutter, |_| {
                assert!(crate::fault::current().is_some())
            }));
            Ok(())
        })
        .await
    }

    async fn panic_on_bus_thread(&self) {
        panic!("injected");
    }

    /// Mutter's paint of the stage, into memory that is there already.
    async fn paint_bare(&self) -> Result<()> {
        main_loop::run(async |bridge| {
            let session = bridge.admit(Access::Read)?;
            session.mutter.paint_bare(session.layout().stage())
        })
        .await
    }

    /// The milliseconds of an acknowledged click, with no bus, gate or indicator.
    async fn time_bare_click(&self, x: f64, y: f64) -> Result<f64> {
        main_loop::run(async move |bridge| {
            let (session, job) =
                (bridge.admit(Access::Act)?, Job::new(String::new(), JobOptions::default())?);
            let (aim, start) = (Aim { at: Some(Point::new(x, y)), ..Aim::default() }, Instant::now());
            pointer::click(&session, &job, aim, Click { button: 1, count: 1 }).await?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        })
        .await
    }
}
