//! Panics on request, to test the panic barrier. Only in builds with the `fault-injection` feature.

use agent_bridge_protocol::{JobOptions, Result};
use zbus::message::Header;

use crate::mutter::EventWatch;

pub struct FaultInjection;

#[zbus::interface(name = "org.gnome.AgentBridge3.FaultInjection")]
impl FaultInjection {
    async fn panic_in_job(&self, #[zbus(header)] header: Header<'_>) -> Result<()> {
        super::api3::act(header, "panic", JobOptions::default(), async |_, _| panic!("injected")).await
    }

    /// Panics inside mutter's handling of the next input event.
    async fn panic_in_callback(&self) -> Result<()> {
        crate::main_loop::run(async |bridge| {
            let session = bridge.admit(agent_bridge_protocol::Access::Read)?;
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
}
