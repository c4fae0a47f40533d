//! The server's link to the plugin: the D-Bus connection, the policy, and each call's job in the plugin.

pub mod bus;
pub mod diagnosis;
mod gate;
mod job;
pub mod policy;
pub mod requests;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_bridge_protocol::{self as protocol, Allowance, ErrorKind};
use tokio::sync::Mutex;
use zbus::Connection;

pub use self::job::Job;
use self::policy::Policy;
use crate::base::failure::{Category, Failure, Result};
use crate::base::log;

/// The plugin's D-Bus methods.
pub type BridgeProxy = protocol::BridgeProxy<'static>;

/// How long to wait for a query that a working shell answers in a millisecond.
const ANSWER_LIMIT: Allowance = Allowance::from_secs(10);

/// The connection and settings that all the calls of one server share.
pub struct Link {
    pub shell: Shell,
    pub policy: Policy,
    /// How long a call may take, unless its tool has a timeout of its own.
    pub deadline: Duration,
    /// Whether the process exits after its one call, as on the command line. Held keys must then outlive the
    /// connection, and the process must wait until the plugin has received `End`.
    pub exits_after_call: bool,
    /// Keeps actions in the order in which the client sent them, even if it does not wait for replies.
    pub action_order: Arc<Mutex<()>>,
}

impl Link {
    /// A link with the same settings to another desktop.
    pub fn redirected(&self, destination: bus::Destination) -> Self {
        Self {
            shell: Shell::new(destination),
            policy: self.policy.clone(),
            action_order: Arc::default(),
            ..*self
        }
    }
}

/// The D-Bus client of the plugin. It connects on first use, and again whenever the bus has gone.
pub struct Shell {
    destination: bus::Destination,
    proxy: Mutex<Option<BridgeProxy>>,
    /// The plugin has been found to be of this server's build, and has answered ever since.
    is_build_checked: AtomicBool,
}

impl Shell {
    pub fn new(destination: bus::Destination) -> Self {
        Self { destination, proxy: Mutex::default(), is_build_checked: AtomicBool::new(false) }
    }

    /// Sends the plugin a query that has no side effects, and reconnects once if the bus has gone. Returns
    /// the answer and the proxy that carried it.
    ///
    /// Only these queries and `Begin`, which sends no input, are ever retried. An action is sent once, on the
    /// returned proxy.
    pub async fn reach<T, F>(&self, question: impl Fn(BridgeProxy) -> F) -> Result<(BridgeProxy, T)>
    where
        F: Future<Output = protocol::Result<T>>,
    {
        let attempts = async {
            let mut bridge = self.proxy().await?;
            let mut answer = self.ask(&bridge, &question).await?;
            if is_unreachable(&answer) && self.forget_if_dead(&bridge).await {
                bridge = self.proxy().await?;
                answer = self.ask(&bridge, &question).await?;
            }
            if is_unreachable(&answer) {
                let failure = diagnosis::explain_absence(bridge.inner().connection()).await;
                log::failure("the plugin is not on the session bus", &failure);
                return Err(failure);
            }
            Ok((bridge, answer?))
        };
        Self::within_answer_limit(attempts).await?
    }

    /// Asks once. Fails without asking if the plugin is of another build; otherwise gives the plugin's answer.
    async fn ask<T, F>(
        &self,
        bridge: &BridgeProxy,
        question: impl Fn(BridgeProxy) -> F,
    ) -> Result<protocol::Result<T>>
    where
        F: Future<Output = protocol::Result<T>>,
    {
        if !self.is_build_checked.load(Ordering::Relaxed) {
            match diagnosis::is_same_build(bridge).await {
                Ok(true) => {}
                Ok(false) => return Err(diagnosis::other_build()),
                Err(error) => return Ok(Err(error)),
            }
        }
        let answer = question(bridge.clone()).await;
        // A shell that has restarted may have loaded another build.
        self.is_build_checked.store(!is_unreachable(&answer), Ordering::Relaxed);
        Ok(answer)
    }

    /// The proxy, if the plugin behind it is known to be of this server's build.
    async fn checked_proxy(&self) -> Option<BridgeProxy> {
        self.existing_proxy().await.filter(|_| self.is_build_checked.load(Ordering::Relaxed))
    }

    pub async fn within_answer_limit<T>(question: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(ANSWER_LIMIT.get(), question).await.map_err(|_| {
            let message = format!("GNOME Shell did not answer within {} s", ANSWER_LIMIT.get().as_secs());
            Failure::new(Category::Timeout, "shell_not_responding", message, "Wait, and try again.")
        })
    }

    /// The proxy, if the bus has been connected to.
    pub async fn existing_proxy(&self) -> Option<BridgeProxy> {
        self.proxy.lock().await.clone()
    }

    pub async fn proxy(&self) -> Result<BridgeProxy> {
        let mut proxy = self.proxy.lock().await;
        if let Some(bridge) = &*proxy {
            return Ok(bridge.clone());
        }
        let bridge = log::stage("connect", self.new_proxy()).await?;
        // Start zbus's object server, which answers the plugin's pings. The plugin pings to learn that we
        // have read its replies.
        bridge.inner().connection().object_server();
        Ok(proxy.insert(bridge).clone())
    }

    async fn new_proxy(&self) -> Result<BridgeProxy> {
        let address = self.destination.address()?;
        let connect = async { BridgeProxy::new(&connect(&address).await?).await };
        connect.await.map_err(|error| diagnosis::explain_no_bus(&address, &error))
    }

    async fn forget_if_dead(&self, bridge: &BridgeProxy) -> bool {
        let (connection, bus) = (bridge.inner().connection(), Some("org.freedesktop.DBus"));
        let is_dead = connection.call_method(bus, "/org/freedesktop/DBus", bus, "GetId", &()).await.is_err();
        if is_dead {
            log::event("the session bus has gone; reconnecting");
            let is_same =
                |link: &mut BridgeProxy| link.inner().connection().server_guid() == connection.server_guid();
            self.proxy.lock().await.take_if(is_same);
        }
        is_dead
    }
}

pub async fn connect(address: &str) -> zbus::Result<Connection> {
    zbus::connection::Builder::address(address)?.build().await
}

/// Returns the process id of gnome-shell.
pub async fn pid_of(bridge: &BridgeProxy) -> Result<u32> {
    let link = bridge.inner();
    let ask = async {
        zbus::fdo::DBusProxy::new(link.connection())
            .await?
            .get_connection_unix_process_id(link.destination().clone())
            .await
    };
    Ok(ask.await.map_err(|error| protocol::Error::failed(error.to_string()))?)
}

pub fn is_unreachable<T>(answer: &protocol::Result<T>) -> bool {
    answer.as_ref().is_err_and(|error| error.kind == ErrorKind::Unreachable)
}
