//! What apps say about themselves over AT-SPI.

use std::time::Duration;

use atspi::proxy::accessible::AccessibleProxy;
use atspi::proxy::bus::BusProxy;
use futures_util::future::join_all;
use zbus::Connection;
use zbus::fdo::DBusProxy;
use zbus::proxy::CacheProperties;

const ROOT: &str = "/org/a11y/atspi/accessible/root";
const APP_LIMIT: Duration = Duration::from_secs(1);

/// The name and process of each app that answers.
pub async fn app_names(session_bus: &Connection) -> zbus::Result<Vec<(String, u32)>> {
    let connection = crate::shell::connect(&BusProxy::new(session_bus).await?.get_address().await?).await?;
    let root = async |owner: &str| {
        let builder = AccessibleProxy::builder(&connection).destination(owner.to_owned())?.path(ROOT)?;
        builder.cache_properties(CacheProperties::No).build().await
    };
    let bus = DBusProxy::new(&connection).await?;
    let describe = async |owner: &str| {
        let pid = bus.get_connection_unix_process_id(owner.try_into().ok()?).await.ok()?;
        Some((root(owner).await.ok()?.name().await.ok()?, pid))
    };
    let apps = root("org.a11y.atspi.Registry").await?.get_children().await?;
    let owners = apps.iter().filter_map(|app| app.name_as_str());
    let answers =
        join_all(owners.map(|owner| tokio::time::timeout(APP_LIMIT, describe(owner))).collect::<Vec<_>>())
            .await;
    Ok(answers.into_iter().flatten().flatten().collect())
}
