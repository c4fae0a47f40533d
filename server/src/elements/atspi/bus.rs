//! Calls on the accessibility bus.
//!
//! They are made by hand: the `atspi` crate's proxies fail on roles and states that are newer than it is.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use agent_bridge_protocol::{BridgeProxy, limits};
use atspi::proxy::bus::{BusProxy, StatusProxy};
use futures_util::StreamExt;
use futures_util::future::join_all;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, OnceCell, Semaphore};
use tokio_util::task::AbortOnDropHandle;
use zbus::zvariant::{DynamicType, OwnedValue, Type, Value};
use zbus::{Connection, MessageStream};

use super::direct;
use super::wire::{self, ROOT_PATH, Reference};
use crate::base::failure::{Category, Code, Failure};
use crate::elements::model::Object;

/// Enough to keep an app busy, and few enough that it still answers its user.
const CALLS_IN_FLIGHT: usize = 64;

const CHANGES: &str = "type='signal',interface='org.a11y.atspi.Event.Object'";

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
    bridge: BridgeProxy<'static>,
    in_flight: Semaphore,
    /// Apps that have been waited for in vain, and so get no second wait.
    silent: Mutex<HashSet<String>>,
    is_lost: AtomicBool,
    /// Fields that have been found to hide their text on the screen.
    hidden: Mutex<HashSet<Object>>,
    /// The shell's name on this bus, while a denied window is open.
    shell_owner: OnceLock<String>,
    announcements: OnceCell<(Arc<Notify>, AbortOnDropHandle<()>)>,
}

/// What Qt and browsers wait for. It does not start the screen reader.
pub async fn turn_on(session_bus: &Connection) -> zbus::Result<()> {
    let status =
        StatusProxy::builder(session_bus).cache_properties(zbus::proxy::CacheProperties::No).build().await?;
    if !status.is_enabled().await? {
        status.set_is_enabled(true).await?;
    }
    Ok(())
}

impl Bus {
    pub async fn connect(bridge: &BridgeProxy<'static>) -> Result<Self, Failure> {
        let session_bus = bridge.inner().connection();
        let connect =
            async { crate::link::connect(&BusProxy::new(session_bus).await?.get_address().await?).await };
        let hint = "Install at-spi2-core. Screenshots and coordinates still work.";
        let connection = connect
            .await
            .map_err(|error| unavailable(format!("there is no accessibility bus: {error}"), hint))?;
        Ok(Self::on(connection, bridge))
    }

    pub fn check_connected(&self) -> Result<(), Failure> {
        let hint = "Try again. Apps that were already running may have to be restarted.";
        match self.is_lost.load(Ordering::Relaxed) {
            true => Err(unavailable("the accessibility bus has gone".to_owned(), hint)),
            false => Ok(()),
        }
    }

    fn on(connection: Connection, bridge: &BridgeProxy<'static>) -> Self {
        let in_flight = Semaphore::new(CALLS_IN_FLIGHT);
        Self {
            connection,
            bridge: bridge.clone(),
            in_flight,
            silent: Mutex::default(),
            is_lost: AtomicBool::default(),
            hidden: Mutex::default(),
            shell_owner: OnceLock::new(),
            announcements: OnceCell::new(),
        }
    }

    /// Makes this call a client of an ATK app, which then starts its cache. Gives the app's own address.
    /// None unless the shell joins first, since GTK 3 can crash when its last client leaves.
    pub async fn introduce(&self, app: &Object, limit: Duration) -> Answer<String> {
        if self.bridge.join_app(&app.owner).await.is_err() {
            return Ok(None);
        }
        self.call_within(app, "Application.GetApplicationBusAddress", &(), limit).await
    }

    /// A connection to an ATK app that carries nothing else, and is good for one request. The shell keeps it open.
    /// None if the app cannot be reached that way, as in a sandbox.
    pub async fn connect_directly(&self, object: &Object) -> Answer<Self> {
        let address = self.introduce(&wire::app_root(object), limits::APP_RESPONSE.get()).await?;
        let connect = async { Some(Self::on(direct::connect(&self.bridge, &address?).await?, &self.bridge)) };
        tokio::time::timeout(limits::APP_RESPONSE.get(), connect).await.map_err(|_| Silent)
    }

    /// For the rest of this call, the object's text is not read.
    pub fn mark_hidden(&self, object: &Object) {
        drop(self.hidden.lock().map(|mut hidden| hidden.insert(object.clone())));
    }

    pub fn is_hidden(&self, object: &Object) -> bool {
        self.hidden.lock().map_or(true, |hidden| hidden.contains(object))
    }

    /// For the rest of this call, the shell's texts are left out where they name a denied window.
    pub fn withhold_denied_titles(&self, shell: &Object) {
        self.shell_owner.get_or_init(|| shell.owner.clone());
    }

    /// Every text of an app passes here. Only the plugin knows the denied titles.
    async fn screened(&self, object: &Object, text: Option<String>) -> Option<String> {
        let text = text?;
        let may_name_one = !text.is_empty() && self.shell_owner.get() == Some(&object.owner);
        let _place = if may_name_one { self.in_flight.acquire().await.ok() } else { return Some(text) };
        Some(if self.bridge.names_denied_window(&text).await == Ok(false) { text } else { String::new() })
    }

    /// The first characters of its text; with -1, all of them.
    pub async fn text(&self, object: &Object, end: i32) -> Answer<String> {
        Ok(self.screened(object, self.call(object, "Text.GetText", &(0, end)).await?).await)
    }

    pub async fn description(&self, object: &Object) -> Answer<String> {
        Ok(self.screened(object, self.get(object, "Accessible.Description").await?).await)
    }

    /// Returns when an app has announced a change since the last call.
    ///
    /// We only overhear what apps send anyway: from at-spi2 2.62, registering as a listener would turn
    /// accessibility on, and leaving would turn it off.
    pub async fn announcement(&self) {
        let listen = async || {
            let mut signals = MessageStream::for_match_rule(CHANGES, &self.connection, None).await?;
            let announced = Arc::new(Notify::new());
            let notify = announced.clone();
            // A stream that nobody reads would hold up the connection's replies.
            let reader = tokio::spawn(async move {
                while signals.next().await.is_some() {
                    notify.notify_one();
                }
            });
            zbus::Result::Ok((announced, AbortOnDropHandle::new(reader)))
        };
        match self.announcements.get_or_try_init(listen).await {
            Ok((announced, _)) => announced.notified().await,
            Err(_) => std::future::pending().await,
        }
    }

    pub fn forgive_silence(&self) {
        drop(self.silent.lock().map(|mut silent| silent.clear()));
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
        limit: Duration,
    ) -> Answer<T> {
        let _place = self.in_flight.acquire().await;
        if self.silent.lock().is_ok_and(|silent| silent.contains(&object.owner)) {
            return Err(Silent);
        }
        let call = self.connection.call_method(
            Some(object.owner.as_str()),
            object.path.as_str(),
            Some(interface),
            method,
            body,
        );
        let Ok(reply) = tokio::time::timeout(limit, call).await else {
            drop(self.silent.lock().map(|mut silent| silent.insert(object.owner.clone())));
            return Err(Silent);
        };
        // No answer at all must not pass for an object that has gone.
        if matches!(reply, Err(zbus::Error::InputOutput(_))) {
            self.is_lost.store(true, Ordering::Relaxed);
            return Err(Silent);
        }
        Ok(reply.and_then(|reply| reply.body().deserialize()).ok())
    }

    /// `member` is such as `Accessible.GetRole`.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        member: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Answer<T> {
        self.call_within(object, member, body, limits::APP_RESPONSE.get()).await
    }

    pub async fn call_within<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        member: &str,
        body: &(impl Serialize + DynamicType),
        limit: Duration,
    ) -> Answer<T> {
        let (interface, method) = split(member);
        self.send(object, &interface, method, body, limit).await
    }

    pub async fn get<T: TryFrom<OwnedValue>>(&self, object: &Object, member: &str) -> Answer<T> {
        let value: Option<OwnedValue> = self
            .send(
                object,
                "org.freedesktop.DBus.Properties",
                "Get",
                &split(member),
                limits::APP_RESPONSE.get(),
            )
            .await?;
        Ok(value.and_then(|value| value.try_into().ok()))
    }

    pub async fn set(&self, object: &Object, member: &str, value: Value<'_>) -> Answer<()> {
        let (interface, property) = split(member);
        self.send(
            object,
            "org.freedesktop.DBus.Properties",
            "Set",
            &(interface, property, value),
            limits::APP_RESPONSE.get(),
        )
        .await
    }

    pub async fn name(&self, object: &Object) -> Result<String, Silent> {
        Ok(self.screened(object, self.get(object, "Accessible.Name").await?).await.unwrap_or_default())
    }

    /// For a method that gives one object, or the null object.
    pub async fn object(
        &self,
        object: &Object,
        member: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Answer<Object> {
        let reply: Option<(Reference,)> = self.call(object, member, body).await?;
        Ok(reply.and_then(|(object,)| wire::object(object)))
    }

    pub async fn parent(&self, object: &Object) -> Answer<Object> {
        let parent: Option<Reference> = self.get(object, "Accessible.Parent").await?;
        Ok(parent.and_then(wire::object))
    }

    pub async fn child_at(&self, object: &Object, index: usize) -> Answer<Object> {
        self.object(object, "Accessible.GetChildAtIndex", &(index as i32)).await
    }

    pub async fn child_count(&self, object: &Object) -> Result<usize, Silent> {
        Ok(self.get::<i32>(object, "Accessible.ChildCount").await?.unwrap_or(0).max(0) as usize)
    }

    pub async fn children(&self, object: &Object) -> Result<Vec<(usize, Object)>, Silent> {
        let children: Vec<Reference> =
            self.call(object, "Accessible.GetChildren", &()).await?.unwrap_or_default();
        Ok(children
            .into_iter()
            .enumerate()
            .filter_map(|(index, child)| Some((index, wire::object(child)?)))
            .collect())
    }

    /// Asks only the registry and the bus, never an app.
    pub async fn apps(&self) -> Result<Vec<App>, Silent> {
        let (registry, daemon) =
            (Object::new("org.a11y.atspi.Registry", ROOT_PATH), Object::new("org.freedesktop.DBus", "/"));
        let daemon = &daemon;
        let describe = |(index, root): (usize, Object)| async move {
            let pid = self
                .send(
                    daemon,
                    "org.freedesktop.DBus",
                    "GetConnectionUnixProcessID",
                    &root.owner,
                    limits::APP_RESPONSE.get(),
                )
                .await
                .ok()??;
            Some(App { root, index, pid })
        };
        Ok(join_all(self.children(&registry).await?.into_iter().map(describe))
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

fn unavailable(message: String, hint: &str) -> Failure {
    Failure::new(Category::UnsupportedCapability, Code::NO_ACCESSIBILITY, message, hint)
}

fn split(member: &str) -> (String, &str) {
    let (interface, name) = member.split_once('.').unwrap_or_default();
    (format!("org.a11y.atspi.{interface}"), name)
}
