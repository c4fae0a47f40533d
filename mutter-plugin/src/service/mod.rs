//! The plugin's own connection to the session bus. zbus serves it from a thread of its own.

mod api2;
mod api3;
mod dispatch;
mod slots;
mod status;
#[cfg(feature = "test-hooks")]
mod test_hooks;

use agent_bridge_protocol::{BUS_NAME, OBJECT_PATH};
use futures_lite::{StreamExt, future};
use zbus::object_server::SignalEmitter;

use self::api3::Api3;
use self::dispatch::Dispatcher;
use self::status::status;
use crate::dialog::Dialog;
use crate::gate::Gate;
use crate::runtime::job::Cancellation;
use crate::runtime::main_loop::{self, OnMainThread};

/// Connects for the rest of the shell's life.
pub fn start(gate: &'static Gate, dialog: &'static Dialog) {
    main_loop::spawn(async move {
        if let Err(error) = serve(gate, dialog).await {
            glib::g_warning!("agent-bridge", "cannot serve {BUS_NAME}: {error}");
        }
    });
}

async fn serve(gate: &'static Gate, dialog: &'static Dialog) -> zbus::Result<()> {
    let dispatcher = Dispatcher(OnMainThread::new(gate));
    let api3 = Api3 { dispatcher, dialog: OnMainThread::new(dialog) };
    let builder = zbus::connection::Builder::session()?.serve_at(OBJECT_PATH, api3)?;
    #[cfg(feature = "test-hooks")]
    let builder = builder.serve_at(OBJECT_PATH, test_hooks::TestHooks(dispatcher))?;
    let connection = builder.build().await?;

    let bus = zbus::fdo::DBusProxy::new(&connection).await?;
    gate.callers.set_bus(bus.clone());
    let mut departures = bus.receive_name_owner_changed_with_args(&[(2, "")]).await?;
    // Take the name only now. A client that found us earlier could leave without our hearing of it.
    connection.request_name_with_flags(BUS_NAME, zbus::fdo::RequestNameFlags::DoNotQueue.into()).await?;

    // Register the old interface after the name is taken. A client that saw only this one would take us for the old
    // extension.
    if let Err(error) = api2::register(gate).await {
        glib::g_warning!("agent-bridge", "cannot serve agentbridge/2: {error}");
    }

    let forget_departed_clients = async {
        while let Some(departure) = departures.next().await {
            let client = departure.args()?.name.to_string();
            gate.callers.forget(&client);
            gate.cancel(Cancellation { client, job_id: None });
        }
        Ok(())
    };
    let announce_changes = async {
        let emitter = SignalEmitter::new(&connection, OBJECT_PATH)?;
        loop {
            let changed = gate.status_changed.listen();
            Api3::status_changed(&emitter, status(gate)).await?;
            changed.await;
        }
    };
    future::or(forget_departed_clients, announce_changes).await
}
