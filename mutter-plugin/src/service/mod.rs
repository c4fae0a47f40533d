//! The plugin's own connection to the session bus. zbus serves it from a thread of its own.

mod api2;
mod api3;
mod controls;
#[cfg(feature = "test-hooks")]
mod test_hooks;

use agent_bridge_protocol::{BUS_NAME, OBJECT_PATH};
use futures_lite::{StreamExt, future};
use zbus::object_server::SignalEmitter;

use self::api3::Api3;
use crate::bridge::Bridge;
use crate::jobs::Cancellation;
use crate::main_loop;

/// Connects for the rest of the shell's life.
pub fn start(bridge: &'static Bridge) {
    main_loop::spawn(async move {
        if let Err(error) = serve(bridge).await {
            glib::g_warning!("agent-bridge", "cannot serve {BUS_NAME}: {error}");
        }
    });
}

async fn serve(bridge: &'static Bridge) -> zbus::Result<()> {
    let builder = zbus::connection::Builder::session()?.serve_at(OBJECT_PATH, Api3)?;
    #[cfg(feature = "test-hooks")]
    let builder = builder.serve_at(OBJECT_PATH, test_hooks::TestHooks)?;
    let connection = builder.build().await?;

    let bus = zbus::fdo::DBusProxy::new(&connection).await?;
    let mut departures = bus.receive_name_owner_changed_with_args(&[(2, "")]).await?;
    // Only now that no departure can be missed may clients find us.
    connection.request_name_with_flags(BUS_NAME, zbus::fdo::RequestNameFlags::DoNotQueue.into()).await?;

    // Only after that, or a client would take this for the old extension.
    if let Err(error) = api2::register(bridge).await {
        glib::g_warning!("agent-bridge", "cannot serve agentbridge/2: {error}");
    }

    let forget_departed_clients = async {
        while let Some(departure) = departures.next().await {
            let client = departure.args()?.name.to_string();
            bridge.callers.forget(&client);
            bridge.cancel(Cancellation { client, job_id: None });
        }
        Ok(())
    };
    let announce_changes = async {
        let emitter = SignalEmitter::new(&connection, OBJECT_PATH)?;
        loop {
            let changed = bridge.status_changed.listen();
            Api3::status_changed(&emitter, bridge.status()).await?;
            changed.await;
        }
    };
    future::or(forget_departed_clients, announce_changes).await
}
