//! A connection to the accessibility bus that lasts as long as the server.
//!
//! An ATK app counts whoever asks for its address or its cache as a client, and drops its key listener when the
//! last one leaves. GTK 3 crashes if that happens in the middle of a key, so this one stays while calls come and go.

use tokio::sync::Mutex;
use zbus::Connection;

static ANCHOR: Mutex<Option<Connection>> = Mutex::const_new(None);

/// On the same bus as `passing`. The first such connection becomes the anchor.
pub async fn beside(passing: &Connection) -> Connection {
    let mut anchor = ANCHOR.lock().await;
    anchor.take_if(|anchor| anchor.server_guid() != passing.server_guid());
    anchor.get_or_insert_with(|| passing.clone()).clone()
}
