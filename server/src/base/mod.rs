//! What every layer uses: failures, files, JSON and images. It imports nothing else of the server.

pub mod failure;
pub mod fields;
pub mod folders;
pub mod json;
pub mod log;
pub mod naming;
pub mod paging;
pub mod paths;
pub mod readable;
pub mod reply;
pub mod runtime_folder;
pub mod secret;
pub mod spelling;
pub mod store;
pub mod text;
pub mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};

use self::failure::Result;

/// A tool's arguments, by name.
pub type Arguments = Map<String, Value>;

/// The fields of `value`, or none if it is not an object.
pub fn json_object(value: Value) -> Map<String, Value> {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

/// Keeps work on files or pixels from holding up other calls.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| agent_bridge_protocol::Error::failed(error.to_string()))?
}
/// Locks a mutex whose contents stay usable even if a panic has poisoned it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
