//! Keeps the shell registered as an accessibility client of apps, while servers come and go. It reads nothing from
//! them.
//!
//! An ATK app counts whoever asks for its address or its cache as a client, and drops its key listener when the
//! last one leaves. GTK 3 crashes if that happens in the middle of a key.

use agent_bridge_protocol::{Error, Result, limits};
use async_lock::Mutex;
use zbus::message::Flags;
use zbus::names::UniqueName;
use zbus::{Connection, Message};

use crate::runtime::main_loop;

const LAUNCHER: Option<&str> = Some("org.a11y.Bus");

/// The connection stays open while the extension is disabled, since closing it could crash an app.
static CONNECTION: Mutex<Option<Connection>> = Mutex::new(None);

pub async fn join_app(session_bus: &Connection, app: &str) -> Result<()> {
    let app = UniqueName::try_from(app).map_err(|_| {
        Error::invalid(
            "the app is not a unique bus name",
            "Give its name on the accessibility bus, such as :1.7.",
        )
    })?;
    main_loop::within(limits::APP_RESPONSE.get(), greet(session_bus, app))
        .await
        .ok_or_else(|| Error::failed("the accessibility bus does not answer"))?
        .map_err(|error| Error::failed(format!("cannot reach the accessibility bus: {error}")))
}

async fn greet(session_bus: &Connection, app: UniqueName<'_>) -> zbus::Result<()> {
    let greeting = Message::method_call("/org/a11y/atspi/accessible/root", "GetApplicationBusAddress")?
        .interface("org.a11y.atspi.Application")?
        .destination(app)?
        .with_flags(Flags::NoReplyExpected)?
        .build(&())?;
    let mut kept = CONNECTION.lock().await;
    // A connection that fails is dropped: the bus may have restarted.
    if let Some(connection) = kept.take()
        && connection.send(&greeting).await.is_ok()
    {
        *kept = Some(connection);
        return Ok(());
    }
    let reply = session_bus.call_method(LAUNCHER, "/org/a11y/bus", LAUNCHER, "GetAddress", &()).await?;
    let address: String = reply.body().deserialize()?;
    let connection = zbus::connection::Builder::address(address.as_str())?.build().await?;
    connection.send(&greeting).await?;
    *kept = Some(connection);
    Ok(())
}
