//! The D-Bus client of the plugin. It connects on first use and again whenever the bus has gone.

pub mod bus;
pub mod diagnosis;
pub mod limits;
pub mod requests;

use agent_bridge_protocol::{self as protocol, Allowance, ErrorKind};
use tokio::sync::Mutex;
use zbus::Connection;

use crate::base::failure::{Category, Failure, Result};

/// The plugin's D-Bus methods.
pub type BridgeProxy = protocol::BridgeProxy<'static>;

/// For a question that a working shell answers in a millisecond.
const ANSWER_LIMIT: Allowance = Allowance::from_secs(10);

pub struct Shell {
    destination: bus::Destination,
    link: Mutex<Option<BridgeProxy>>,
}

impl Shell {
    pub fn new(destination: bus::Destination) -> Self {
        Self { destination, link: Mutex::default() }
    }

    /// Puts a harmless question to the plugin, and gives its answer with the link that carried it.
    ///
    /// Only this and `Begin`, which sends no input, are ever repeated. An action follows on the same link, once.
    pub async fn reach<T, F>(&self, question: impl Fn(BridgeProxy) -> F) -> Result<(BridgeProxy, T)>
    where
        F: Future<Output = protocol::Result<T>>,
    {
        let attempts = async {
            let mut bridge = self.link().await?;
            let mut answer = question(bridge.clone()).await;
            if is_unreachable(&answer) && self.forget_if_dead(&bridge).await {
                bridge = self.link().await?;
                answer = question(bridge.clone()).await;
            }
            if is_unreachable(&answer) {
                return Err(diagnosis::explain_absence(bridge.inner().connection()).await);
            }
            Ok((bridge, answer?))
        };
        Self::within_answer_limit(attempts).await?
    }

    pub async fn within_answer_limit<T>(question: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(ANSWER_LIMIT.get(), question).await.map_err(|_| {
            let message = format!("GNOME Shell did not answer within {} s", ANSWER_LIMIT.get().as_secs());
            Failure::new(Category::Timeout, "shell_not_responding", message, "Wait, and try again.")
        })
    }

    /// The link, if there is one already.
    pub async fn existing_link(&self) -> Option<BridgeProxy> {
        self.link.lock().await.clone()
    }

    pub async fn link(&self) -> Result<BridgeProxy> {
        let mut link = self.link.lock().await;
        if let Some(bridge) = &*link {
            return Ok(bridge.clone());
        }
        let address = self.destination.address()?;
        let connect = async { BridgeProxy::new(&connect(&address).await?).await };
        let bridge = connect.await.map_err(|error| diagnosis::explain_no_bus(&address, &error))?;
        // This answers the plugin's pings, by which it learns that we have read its replies.
        bridge.inner().connection().object_server();
        Ok(link.insert(bridge).clone())
    }

    async fn forget_if_dead(&self, bridge: &BridgeProxy) -> bool {
        let (connection, bus) = (bridge.inner().connection(), Some("org.freedesktop.DBus"));
        let is_dead = connection.call_method(bus, "/org/freedesktop/DBus", bus, "GetId", &()).await.is_err();
        if is_dead {
            let is_same =
                |link: &mut BridgeProxy| link.inner().connection().server_guid() == connection.server_guid();
            self.link.lock().await.take_if(is_same);
        }
        is_dead
    }
}

pub async fn connect(address: &str) -> zbus::Result<Connection> {
    zbus::connection::Builder::address(address)?.build().await
}

/// The shell's process.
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
