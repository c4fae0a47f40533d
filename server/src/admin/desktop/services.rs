//! Starts a private desktop's buses, media services and shell, and waits until it can be used.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use agent_bridge_protocol::{Access, BridgeProxy, EXTENSION_UUID};
use rustix::process::Pid;
use tokio::time::Instant;
use zbus::Connection;

use super::folder::Folder;
use super::{
    DesktopOptions, OrCannot, cannot_start, extensions, home, monitors, processes, warm_caches, x11,
};
use crate::admin::doctor::conditions::has_gpu;
use crate::base::failure::{Failure, Result};
use crate::link::{self, bus, diagnosis};

/// Each program that a desktop needs, with its Debian package.
const PROGRAMS: [(&str, &str); 4] = [
    ("setpriv", "util-linux"),
    ("dbus-daemon", "dbus-daemon"),
    ("gsettings", "libglib2.0-bin"),
    ("gnome-shell", "gnome-shell"),
];

const SETTINGS: [[&str; 3]; 6] = [
    ["org.gnome.shell", "welcome-dialog-last-shown-version", "'9999'"],
    ["org.gnome.shell", "disable-user-extensions", "false"],
    ["org.gnome.desktop.session", "idle-delay", "0"],
    ["org.gnome.desktop.screensaver", "lock-enabled", "false"],
    ["org.gnome.desktop.notifications", "show-banners", "false"],
    ["org.gnome.desktop.interface", "toolkit-accessibility", "true"],
];
/// These save some 50 MB. A home's template that has settings of its own does not get them.
const THRIFT: [[&str; 3]; 2] = [
    ["org.gnome.desktop.background", "picture-options", "'none'"],
    ["org.freedesktop.ibus.panel.emoji", "load-emoji-at-startup", "false"],
];
const KEYBOARD: [&str; 3] = ["org.gnome.desktop.input-sources", "sources", "[('xkb', 'us')]"];

/// The shell's recorder tries these first, and they fail without a GPU. Now and then PipeWire does not report that
/// failure, and the recorder hangs for 30 seconds.
const GPU_PIPELINES: [&str; 4] = [
    "hwenc-dmabuf-h264-vaapi-lp",
    "hwenc-dmabuf-h264-vaapi",
    "swenc-dmabuf-h264-openh264",
    "swenc-dmabuf-vp8-vp8enc",
];

const START_LIMIT: Duration = Duration::from_secs(90);
const START_POLL: Duration = Duration::from_millis(10);
const LOG_LINES_SHOWN: usize = 15;

/// The variables by which apps find the displays.
pub type Displays = HashMap<String, String>;

pub struct Running {
    pub displays: Displays,
    pub shell: Pid,
    pub log: File,
}

struct Startup<'a> {
    folder: &'a Folder,
    log_path: PathBuf,
    log: File,
    /// The services that the desktop cannot run without. The start fails as soon as one of them exits.
    required: Vec<(&'static str, Pid)>,
    deadline: Instant,
}

/// `caches` is the archive of `WarmCaches`. Its errors are ignored, since without it a start is only slower.
pub async fn start(folder: &Folder, options: &DesktopOptions, caches: Option<&Path>) -> Result<Running> {
    if let Some((program, package)) = PROGRAMS.iter().find(|(program, _)| !is_installed(program)) {
        return Err(cannot_start(
            format!("{program} is not installed"),
            format!("Install {package}, or use scripts/desktop from a checkout."),
        ));
    }
    options.layout.check(&options.monitors)?;
    home::furnish(folder, options.home.as_deref())?;
    let _ = caches.map(|archive| warm_caches::unpack(archive, &folder.home()));
    x11::make_socket_folder().or_cannot("make /tmp/.X11-unix")?;
    let installed = extensions::install(folder, &options.extensions)?;
    let log_path = options.log.clone().unwrap_or_else(|| folder.path().join("desktop.log"));
    let log = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(&log_path)
        .or_cannot(&format!("open {log_path:?}"))?;
    let mut startup =
        Startup { folder, log_path, log, required: Vec::new(), deadline: Instant::now() + START_LIMIT };

    let connection = startup.start_buses().await?;
    startup.apply_settings(&installed.uuids, options)?;
    startup.start_media().await?;
    let (displays, shell) = startup.start_shell(options).await?;
    startup.tell_services(&displays).await?;
    if !options.x11 {
        monitors::arrange(&connection, &options.monitors, options.layout).await?;
    }
    if is_installed("ibus-daemon") {
        let bus = zbus::fdo::DBusProxy::new(&connection).await.or_cannot("reach the session bus")?;
        let name = zbus::names::BusName::from_static_str("org.freedesktop.IBus").or_cannot("name IBus")?;
        startup
            .wait_for("IBus", async || bus.name_has_owner(name.clone()).await.ok().filter(|owned| *owned))
            .await?;
    }
    // From at-spi2-core 2.61 the GSettings key alone does not turn accessibility on. Errors are ignored, because
    // that package may not be installed.
    if let Ok(accessibility) = atspi::proxy::bus::StatusProxy::new(&connection).await {
        let _ = accessibility.set_is_enabled(true).await;
    }
    startup.await_extensions(&connection, &installed).await?;
    let _ = caches.map(|archive| warm_caches::pack_once(archive, &folder.home()));
    Ok(Running { displays, shell, log: startup.log })
}

fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}

impl Startup<'_> {
    /// Services get a home and a temporary folder of their own too, since the apps that they launch write there.
    fn service(&self, program: &str) -> Result<Command> {
        let log = || self.log.try_clone().or_cannot("share the log");
        let mut command = processes::killed_with_us(program);
        self.folder.set_environment(&mut command);
        command.env("HOME", self.folder.home()).env("TMPDIR", self.folder.temporary());
        command.current_dir(self.folder.home());
        command.stdin(Stdio::null()).stdout(log()?).stderr(log()?).process_group(0);
        Ok(command)
    }

    fn start_required(&mut self, name: &'static str, command: &mut Command) -> Result<Pid> {
        let pid = processes::spawn(command)?;
        self.required.push((name, pid));
        Ok(pid)
    }

    fn failure(&self, message: String) -> Failure {
        let log = String::from_utf8_lossy(&fs::read(&self.log_path).unwrap_or_default()).into_owned();
        let lines: Vec<_> = log.lines().filter(|line| !line.is_empty()).collect();
        let last_lines = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
        cannot_start(message, "The end of its log is in the notes; --log FILE keeps all of it.")
            .with("notes", last_lines)
    }

    /// Polls until `probe` succeeds, because the services have no common way to announce that they are ready.
    async fn wait_for<T>(&self, what: &str, probe: impl AsyncFn() -> Option<T>) -> Result<T> {
        loop {
            if let Ok(Some(found)) = tokio::time::timeout_at(self.deadline, probe()).await {
                return Ok(found);
            }
            if let Some((name, _)) = self.required.iter().find(|(_, pid)| processes::has_exited(*pid)) {
                return Err(self.failure(format!("{name} exited while the desktop was starting")));
            }
            if Instant::now() >= self.deadline {
                return Err(self.failure(format!("{what} was not ready within {} s", START_LIMIT.as_secs())));
            }
            tokio::time::sleep(START_POLL).await;
        }
    }

    async fn start_buses(&mut self) -> Result<Connection> {
        let config = self.folder.path().join("system-bus.conf");
        fs::write(&config, include_str!("system-bus.conf")).or_cannot("configure the system bus")?;
        let [system, session] =
            [self.folder.system_bus(), self.folder.session_bus()].map(|socket| bus::address_of(&socket));
        let mut daemon = self.service("dbus-daemon")?;
        self.start_required(
            "the system bus",
            daemon.arg("--config-file").arg(config).args(["--nofork", "--address", &system]),
        )?;
        let mut daemon = self.service("dbus-daemon")?;
        self.start_required(
            "the session bus",
            daemon.args(["--session", "--nofork", "--address", &session]),
        )?;
        self.wait_for("the system bus", async || link::connect(&system).await.ok().map(drop)).await?;
        self.wait_for("the session bus", async || link::connect(&session).await.ok()).await
    }

    fn apply_settings(&self, uuids: &[String], options: &DesktopOptions) -> Result<()> {
        let enabled = format!("{uuids:?}");
        let set = |setting: [&str; 3]| {
            self.service("gsettings")?.arg("set").args(setting).spawn().or_cannot("run gsettings")
        };
        let has_own_settings = self.folder.config().join("dconf/user").exists();
        let required = set(["org.gnome.shell", "enabled-extensions", &enabled]);
        // These keys may fail to be set, because not every GNOME release has all of them.
        let keyboard = (options.home.is_none() || !self.has_keyboard()?).then_some(KEYBOARD);
        let settings = SETTINGS.into_iter().chain([options.layout.setting()]).chain(keyboard);
        let settings = settings.chain(THRIFT.into_iter().filter(|_| !has_own_settings));
        let writers: Vec<_> = settings.flat_map(set).collect();
        for mut optional in writers {
            optional.wait().or_cannot("run gsettings")?;
        }
        match required?.wait().or_cannot("run gsettings")?.success() {
            true => Ok(()),
            false => Err(self.failure("gsettings could not enable the extensions".to_owned())),
        }
    }

    /// Whether the home's template has chosen keyboard layouts.
    fn has_keyboard(&self) -> Result<bool> {
        let mut get = self.service("gsettings")?;
        let output = get.arg("get").args(&KEYBOARD[..2]).stdout(Stdio::piped()).output();
        Ok(output.or_cannot("run gsettings")?.stdout.starts_with(b"[("))
    }

    /// Starts PipeWire and WirePlumber if they are installed. Without them, everything but recording still works.
    async fn start_media(&mut self) -> Result<()> {
        if !(is_installed("pipewire") && is_installed("wireplumber")) {
            return Ok(());
        }
        // The first is for WirePlumber 0.5 and later, and the others for 0.4. Each ignores the other's.
        for (folder, name, text) in [
            ("wireplumber.conf.d", "no-hardware.conf", include_str!("wireplumber.conf")),
            ("main.lua.d", "89-no-hardware.lua", include_str!("wireplumber.lua")),
            ("bluetooth.lua.d", "89-no-hardware.lua", include_str!("wireplumber.lua")),
        ] {
            let folder = self.folder.config().join("wireplumber").join(folder);
            let written = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), text));
            written.or_cannot("configure WirePlumber")?;
        }
        if !has_gpu() {
            let skipped = self.folder.runtime().join("gnome-shell-screencast-pipeline-blocklist");
            fs::write(skipped, format!("{GPU_PIPELINES:?}")).or_cannot("configure the recorder")?;
        }
        self.start_required("PipeWire", &mut self.service("pipewire")?)?;
        let socket = self.folder.runtime().join("pipewire-0");
        self.wait_for("PipeWire", async || std::os::unix::net::UnixStream::connect(&socket).ok()).await?;
        processes::spawn(&mut self.service("wireplumber")?).map(drop)
    }

    async fn start_x_server(&mut self, options: &DesktopOptions) -> Result<Displays> {
        let [monitors::MonitorSpec { width, height, scale: 1.0 }] = options.monitors[..] else {
            return Err(cannot_start(
                "an X11 session has one monitor, at scale 1",
                "Give --monitor once, without a scale.",
            ));
        };
        if !is_installed("Xvfb") {
            return Err(cannot_start("Xvfb is not installed", "Install xvfb."));
        }
        let [authority, number] =
            ["Xauthority", "display-number"].map(|name| self.folder.runtime().join(name));
        x11::write_authority(&authority).or_cannot("write the X authority file")?;
        let mut server = self.service("Xvfb")?;
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &format!("{width}x{height}x24"),
        ]);
        server.arg("-auth").arg(&authority).stdout(File::create(&number).or_cannot("start Xvfb")?);
        self.start_required("Xvfb", &mut server)?;
        let number = self
            .wait_for("Xvfb", async || fs::read_to_string(&number).ok().filter(|line| line.ends_with('\n')))
            .await?;
        let variables = [
            ("DISPLAY", format!(":{}", number.trim())),
            ("XAUTHORITY", authority.display().to_string()),
            ("XDG_SESSION_TYPE", "x11".to_owned()),
        ];
        let displays = variables.map(|(name, value)| (name.to_owned(), value)).into();
        // The shell activates services as it starts, and they must find the display.
        self.tell_services(&displays).await?;
        Ok(displays)
    }

    async fn tell_services(&self, displays: &Displays) -> Result<()> {
        let connection = link::connect(&bus::address_of(&self.folder.session_bus()))
            .await
            .or_cannot("reach the session bus")?;
        let bus = zbus::fdo::DBusProxy::new(&connection).await.or_cannot("reach the session bus")?;
        let variables = displays.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        bus.update_activation_environment(variables).await.or_cannot("tell services about the displays")
    }

    async fn start_shell(&mut self, options: &DesktopOptions) -> Result<(Displays, Pid)> {
        let mut shell = self.service("gnome-shell")?;
        // There are no disks, phones or online accounts to watch, and the services for those take 20 MB.
        shell.env("GIO_USE_VOLUME_MONITOR", "unix");
        shell.args(options.animations.then_some("--force-animations"));
        if options.x11 {
            shell.arg("--x11").envs(self.start_x_server(options).await?);
        } else {
            shell.args(["--headless", "--wayland"]);
            if let Some(library) = extensions::on_demand_xwayland(self.folder) {
                let preloads = std::env::var_os("LD_PRELOAD").into_iter().chain([library.into()]);
                shell.env("LD_PRELOAD", Vec::from_iter(preloads).join(":".as_ref()));
            }
            for monitor in &options.monitors {
                shell.arg("--virtual-monitor").arg(format!("{}x{}", monitor.width, monitor.height));
            }
        }
        let shell = self.start_required("GNOME Shell", &mut shell)?;
        let announcement = self.folder.runtime().join("displays.json");
        let announced = async || serde_json::from_slice(&fs::read(&announcement).ok()?).ok();
        Ok((self.wait_for("GNOME Shell", announced).await?, shell))
    }

    async fn await_extensions(
        &self,
        connection: &Connection,
        installed: &extensions::Installed,
    ) -> Result<()> {
        use diagnosis::state::{ACTIVE, ERROR, OUT_OF_DATE};
        for uuid in &installed.uuids {
            let settled = async || {
                let info = diagnosis::extension_info(connection, uuid).await.ok()?;
                matches!(info.state, None | Some(ACTIVE | ERROR | OUT_OF_DATE)).then_some(info)
            };
            let info = self.wait_for(uuid, settled).await?;
            let is_ours = uuid == EXTENSION_UUID && !installed.ours_replaced;
            if info.state != Some(ACTIVE) {
                let why = if info.state == Some(ERROR) {
                    &info.error
                } else {
                    "its metadata does not suit this GNOME"
                };
                let message = format!("the extension {uuid} did not load: {why}");
                if is_ours {
                    return Err(self.failure(message));
                }
                eprintln!("warning: {message}");
            } else if uuid == EXTENSION_UUID
                && self.folder.data().join("gnome-shell/extensions").join(uuid).join("lib").exists()
            {
                let bridge = BridgeProxy::new(connection).await.or_cannot("reach the plugin")?;
                self.wait_for("the plugin", async || bridge.admit(Access::Read).await.ok()).await?;
            }
        }
        Ok(())
    }
}
