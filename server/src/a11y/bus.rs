//! Calls on the accessibility bus.
//!
//! They are made by hand: the `atspi` crate's proxies fail on roles and states that are newer than it is.

use agent_bridge_protocol::limits;
use atspi::proxy::bus::BusProxy;
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use zbus::Connection;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type, Value};

use crate::failure::{Category, Failure};

/// Enough to keep an app busy, and few enough that it still answers its user.
const CALLS_IN_FLIGHT: usize = 64;
const ROOT: &str = "/org/a11y/atspi/accessible/root";
const NULL: &str = "/org/a11y/atspi/null";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
pub struct Object {
    pub owner: String,
    pub path: OwnedObjectPath,
}

impl Object {
    pub fn new(owner: &str, path: &str) -> Option<Self> {
        Some(Self { owner: owner.to_owned(), path: path.try_into().ok()? })
    }

    pub fn is_null(&self) -> bool {
        self.path.as_str() == NULL
    }
}

/// The app did not answer in time.
#[derive(Debug)]
pub struct Silent;

impl From<Silent> for Failure {
    fn from(_: Silent) -> Self {
        Self::new(
            Category::Timeout,
            "not_responding",
            "the app is not responding",
            "Wait and try again, or work in another window.",
        )
    }
}

/// None if the app refused: the object is gone, or cannot do that.
pub type Answer<T> = Result<Option<T>, Silent>;

pub struct App {
    pub root: Object,
    /// Its place among the desktop's children, which starts each `path`.
    pub index: usize,
    pub pid: u32,
}

/// One tool call's connection, so that a frozen app holds up no other call.
pub struct Bus {
    connection: Connection,
    in_flight: Semaphore,
}

impl Bus {
    pub async fn connect(session_bus: &Connection) -> Result<Self, Failure> {
        let connect =
            async { crate::shell::connect(&BusProxy::new(session_bus).await?.get_address().await?).await };
        let connection = connect.await.map_err(|error| {
            let hint = "Install at-spi2-core. Screenshots and coordinates still work.";
            Failure::new(
                Category::UnsupportedCapability,
                "no_accessibility",
                format!("there is no accessibility bus: {error}"),
                hint,
            )
        })?;
        Ok(Self { connection, in_flight: Semaphore::new(CALLS_IN_FLIGHT) })
    }

    /// Differs after the bus has restarted, when its names are given out again.
    pub fn instance(&self) -> String {
        self.connection.server_guid().to_string()
    }

    async fn send<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Answer<T> {
        let _place = self.in_flight.acquire().await;
        let call = self.connection.call_method(
            Some(object.owner.as_str()),
            &object.path,
            Some(interface),
            method,
            body,
        );
        let reply = tokio::time::timeout(limits::APP_RESPONSE, call).await.map_err(|_| Silent)?;
        Ok(reply.and_then(|reply| reply.body().deserialize()).ok())
    }

    /// `member` is such as `Accessible.GetRole`.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        member: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Answer<T> {
        let (interface, method) = split(member);
        self.send(object, &interface, method, body).await
    }

    pub async fn get<T: TryFrom<OwnedValue>>(&self, object: &Object, member: &str) -> Answer<T> {
        let value: Option<OwnedValue> =
            self.send(object, "org.freedesktop.DBus.Properties", "Get", &split(member)).await?;
        Ok(value.and_then(|value| value.try_into().ok()))
    }

    pub async fn set(&self, object: &Object, member: &str, value: Value<'_>) -> Answer<()> {
        let (interface, property) = split(member);
        self.send(object, "org.freedesktop.DBus.Properties", "Set", &(interface, property, value)).await
    }

    pub async fn name(&self, object: &Object) -> Result<String, Silent> {
        Ok(self.get(object, "Accessible.Name").await?.unwrap_or_default())
    }

    pub async fn children(&self, object: &Object) -> Result<Vec<Object>, Silent> {
        Ok(self.call(object, "Accessible.GetChildren", &()).await?.unwrap_or_default())
    }

    /// Asks only the registry and the bus, never an app.
    pub async fn apps(&self) -> Result<Vec<App>, Silent> {
        let (Some(registry), Some(daemon)) =
            (Object::new("org.a11y.atspi.Registry", ROOT), Object::new("org.freedesktop.DBus", "/"))
        else {
            return Ok(Vec::new());
        };
        let daemon = &daemon;
        let describe = |(index, root): (usize, Object)| async move {
            let pid = self
                .send(daemon, "org.freedesktop.DBus", "GetConnectionUnixProcessID", &root.owner)
                .await
                .ok()??;
            Some(App { root, index, pid })
        };
        Ok(join_all(self.children(&registry).await?.into_iter().enumerate().map(describe))
            .await
            .into_iter()
            .flatten()
            .collect())
    }

    /// The apps that answer, with their names.
    pub async fn named_apps(&self) -> Result<Vec<(String, App)>, Silent> {
        let named = |app: App| async move { Some((self.name(&app.root).await.ok()?, app)) };
        Ok(join_all(self.apps().await?.into_iter().map(named)).await.into_iter().flatten().collect())
    }
}

fn split(member: &str) -> (String, &str) {
    let (interface, name) = member.split_once('.').unwrap_or_default();
    (format!("org.a11y.atspi.{interface}"), name)
}
