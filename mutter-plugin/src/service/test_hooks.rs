//! Panics on request, and measurements for benchmarks and soaks. Only in builds with the `test-hooks` feature.

use agent_bridge_protocol::{Access, JobOptions, Result};
use zbus::message::Header;

use super::Dispatcher;
use crate::mutter::{InputObserver, heap};
use crate::session::Desk;

pub struct TestHooks(pub Dispatcher);

#[zbus::interface(name = "org.gnome.AgentBridge3.TestHooks")]
impl TestHooks {
    async fn panic_in_job(&self, #[zbus(header)] header: Header<'_>) -> Result<()> {
        self.0.act(header, "panic", JobOptions::default(), async |_, _| panic!("injected")).await
    }

    /// Panics inside mutter's handling of the next input event.
    async fn panic_in_callback(&self) -> Result<()> {
        self.0
            .0
            .run(async |gate| {
                let session = gate.policy.admit(Access::Read)?;
                std::mem::forget(InputObserver::new(&session.mutter, |_| {
                    assert!(crate::runtime::fault::current().is_some())
                }));
                Ok(())
            })
            .await
    }

    async fn panic_on_bus_thread(&self) {
        panic!("injected");
    }

    fn get_free_heap(&self) -> u64 {
        heap::free_bytes()
    }

    /// Mutter's paint of the stage, into memory that is there already.
    async fn paint_bare(&self) -> Result<()> {
        self.0
            .0
            .run(async |gate| {
                let session = gate.policy.admit(Access::Read)?;
                session.mutter.paint_bare(Desk::in_front(session.clone()).layout().stage())
            })
            .await
    }
}
