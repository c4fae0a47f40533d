//! The server's own desktop, which a reset replaces with a new one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use tokio::sync::{RwLock, RwLockReadGuard};

use crate::admin::desktop::{Throwaway, WarmCaches, remove_whole};
use crate::base::failure::{Category, Failure, Result};
use crate::base::{blocking, locked};
use crate::link::bus::Destination;

pub struct Episodes {
    /// The flags of `desktop run`.
    flags: Vec<OsString>,
    _caches: Option<WarmCaches>,
    emptied: Vec<PathBuf>,
    traces: Option<PathBuf>,
    current: Mutex<Episode>,
    /// Written to while one desktop ends and the next is launched.
    resetting: RwLock<()>,
}

#[derive(Clone)]
struct Episode {
    desktop: Arc<Throwaway>,
    trace: Option<PathBuf>,
}

impl Episode {
    fn begin(flags: &[OsString], traces: Option<&Path>) -> Self {
        let unused = |traces: &Path| {
            (1..).map(|number| traces.join(format!("episode-{number}"))).find(|it| !it.exists())
        };
        Self { desktop: Arc::new(Throwaway::start(flags)), trace: traces.and_then(unused) }
    }
}

impl Episodes {
    pub fn start(mut flags: Vec<OsString>, emptied: Vec<PathBuf>, traces: Option<PathBuf>) -> Result<Self> {
        if let Some(missing) = emptied.iter().find(|folder| !folder.is_dir()) {
            return Err(Failure::invalid(
                format!("{missing:?} is not a folder"),
                "Give --empty-on-reset one that exists.",
            ));
        }
        let caches = WarmCaches::new().ok();
        flags.extend(caches.iter().flat_map(WarmCaches::as_flag));
        let current = Mutex::new(Episode::begin(&flags, traces.as_deref()));
        Ok(Self { flags, _caches: caches, emptied, traces, current, resetting: RwLock::default() })
    }

    pub fn desktop(&self) -> Arc<Throwaway> {
        locked(&self.current).desktop.clone()
    }

    /// Leads to whichever desktop is the current one.
    pub fn destination(self: Arc<Self>) -> Destination {
        Destination::Private(Box::new(move || Ok(self.desktop().folder()?.session_bus())))
    }

    pub fn trace(&self) -> Option<PathBuf> {
        locked(&self.current).trace.clone()
    }

    pub async fn between_resets(&self) -> RwLockReadGuard<'_, ()> {
        self.resetting.read().await
    }

    /// As `between_resets`, but None at once while a desktop is starting.
    pub fn if_settled(&self) -> Option<RwLockReadGuard<'_, ()>> {
        self.resetting.try_read().ok().filter(|_| !self.desktop().is_starting())
    }

    /// The home folder, once the desktop is up.
    pub async fn home(&self) -> Result<PathBuf> {
        let _no_reset = self.between_resets().await;
        Ok(self.desktop().started().await?.home())
    }

    /// Returns the new desktop's home folder, once it is up.
    pub async fn reset(&self, end_sessions: impl Future) -> Result<PathBuf> {
        let resetting = self.resetting.write().await;
        end_sessions.await;
        let (old, mut emptied) = (self.desktop(), self.emptied.clone());
        let old_folder = old.started().await.map(|folder| folder.path().to_owned());
        old.discard().await;
        emptied.extend(old_folder.ok().filter(|folder| folder.exists()));
        let outcome = blocking(move || emptied.iter().try_for_each(|folder| empty(folder))).await;
        *locked(&self.current) = Episode::begin(&self.flags, self.traces.as_deref());
        drop(resetting);
        self.home().await.and_then(|home| outcome.map(|()| home))
    }

    pub async fn end(&self) {
        let _no_reset = self.between_resets().await;
        self.desktop().end().await;
    }
}

fn empty(folder: &Path) -> Result<()> {
    let remove_entries =
        || -> io::Result<()> { fs::read_dir(folder)?.try_for_each(|entry| remove_whole(&entry?.path())) };
    remove_entries().map_err(|error| {
        let message = format!("something of the last episode is left in {folder:?}: {error}");
        Failure::new(Category::ExecutionFailure, "reset_failed", message, "Use a new server.")
    })
}
