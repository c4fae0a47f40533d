//! API 3. Each method hands its work to the main thread; `protocol`'s `BridgeProxy` documents them.

use agent_bridge_protocol::clipboard::{Offer, Selection};
use agent_bridge_protocol::*;
use zbus::message::Header;
use zbus::object_server::SignalEmitter;
use zbus::zvariant::OwnedFd;

use super::controls;
use crate::bridge::Bridge;
use crate::gate::Visit;
use crate::input::{keys, pointer, round_trip, text};
use crate::jobs::{Cancellation, Job};
use crate::mutter::{Recipient, Titles};
use crate::operator::dialog;
use crate::policy::guard;
use crate::session::Session;
use crate::{accessibility, apps, capture, clipboard, kept_connections, main_loop, recording, windows};

pub struct Api3;

async fn visit<T: Send + 'static>(
    header: Header<'_>,
    work: impl AsyncFnOnce(Visit) -> Result<T> + Send + 'static,
) -> Result<T> {
    let sender = header.sender().map(ToString::to_string).unwrap_or_default();
    main_loop::run(async move |bridge| work(Visit::of(bridge, &sender).await?).await).await
}

async fn call<T: Send + 'static>(
    header: Header<'_>,
    work: impl AsyncFnOnce(Visit) -> Result<T> + Send + 'static,
) -> Result<T> {
    let _place = main_loop::admit_call()?;
    visit(header, work).await
}

async fn urgent_call<T: Send + 'static>(
    header: Header<'_>,
    work: impl AsyncFnOnce(Visit) -> Result<T> + Send + 'static,
) -> Result<T> {
    let _place = main_loop::admit_urgent_call()?;
    visit(header, work).await
}

async fn look<T: Send + 'static>(
    header: Header<'_>,
    tool: &'static str,
    access: Access,
    work: impl AsyncFnOnce(&'static Bridge, &Job) -> Result<T> + Send + 'static,
) -> Result<T> {
    call(header, async move |visit| visit.look(tool, access, async |job| work(visit.bridge, job).await).await)
        .await
}

async fn take_capture(
    header: Header<'_>,
    work: impl AsyncFnOnce(&'static Bridge, &Job) -> Result<Capture> + Send + 'static,
) -> Result<Capture> {
    call(header, async move |visit| {
        let paced = async |job: &Job| visit.caller.unread.pace_capture(work(visit.bridge, job)).await;
        visit.look("screenshot", Access::Read, paced).await
    })
    .await
}

pub(super) async fn act<T: Send + 'static>(
    header: Header<'_>,
    tool: &'static str,
    job: JobOptions,
    action: impl AsyncFnOnce(&Session, &Job) -> Result<T> + Send + 'static,
) -> Result<T> {
    call(header, async move |visit| visit.act(tool, visit.caller.name.clone(), job, action).await).await
}

#[zbus::interface(name = "org.gnome.AgentBridge3", introspection_docs = false)]
impl Api3 {
    async fn get_status(&self, #[zbus(header)] header: Header<'_>) -> Result<Status> {
        urgent_call(header, async |visit| Ok(visit.bridge.status())).await
    }

    async fn admit(&self, #[zbus(header)] header: Header<'_>, access: Access) -> Result<Vec<String>> {
        call(header, async move |visit| Ok(visit.bridge.admit(access)?.capabilities())).await
    }

    async fn begin(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        intent: Intent,
    ) -> Result<(Grant, Status)> {
        call(header, async move |visit| Ok((visit.begin(job, intent).await?, visit.bridge.status()))).await
    }

    async fn confirm_turn(&self, #[zbus(header)] header: Header<'_>, job_id: u64, window: u32) -> Result<()> {
        call(header, async move |visit| visit.confirm_turn(job_id, window).await).await
    }

    async fn report_step(
        &self,
        #[zbus(header)] header: Header<'_>,
        job_id: u64,
        tool: String,
        report: Report,
    ) -> Result<()> {
        call(header, async move |visit| visit.report_step(job_id, &tool, report)).await
    }

    async fn end(&self, #[zbus(header)] header: Header<'_>, job_id: u64, report: Report) -> Result<()> {
        urgent_call(header, async move |visit| visit.end(job_id, report).await).await
    }

    async fn set_enabled(&self, #[zbus(header)] header: Header<'_>, enabled: bool) -> Result<bool> {
        urgent_call(header, async move |visit| controls::set_enabled(&visit, enabled)).await
    }

    async fn cancel(&self, #[zbus(header)] header: Header<'_>, job_id: u64) -> Result<()> {
        urgent_call(header, async move |Visit { bridge, caller }| {
            bridge.cancel(Cancellation { client: caller.name.clone(), job_id: Some(job_id) });
            Ok(())
        })
        .await
    }

    async fn get_layout(&self, #[zbus(header)] header: Header<'_>) -> Result<Layout> {
        call(header, async |visit| Ok(visit.bridge.admit(Access::Read)?.layout())).await
    }

    async fn await_change(
        &self,
        #[zbus(header)] header: Header<'_>,
        frame: u64,
        limit_ms: u32,
    ) -> Result<Layout> {
        call(header, async move |visit| windows::await_change(visit.bridge, frame, limit_ms).await).await
    }

    async fn list_windows(&self, #[zbus(header)] header: Header<'_>) -> Result<Vec<Window>> {
        look(header, "list_windows", Access::Read, async |bridge, _| {
            windows::list(&*bridge.admit(Access::Read)?)
        })
        .await
    }

    async fn ping_window(&self, #[zbus(header)] header: Header<'_>, id: u32) -> Result<()> {
        call(header, async move |visit| {
            round_trip(&*visit.bridge.admit(Access::Read)?, Recipient::Window(id)).await
        })
        .await
    }

    async fn join_app(
        &self,
        #[zbus(header)] header: Header<'_>,
        #[zbus(connection)] session_bus: &zbus::Connection,
        app: String,
    ) -> Result<()> {
        let session_bus = session_bus.clone();
        call(header, async move |visit| {
            visit.bridge.admit(Access::Read)?;
            accessibility::join_app(&session_bus, &app).await
        })
        .await
    }

    async fn keep_connection(&self, #[zbus(header)] header: Header<'_>, socket: OwnedFd) -> Result<()> {
        call(header, async move |visit| {
            kept_connections::keep(&*visit.bridge.admit(Access::Act)?, socket.into())
        })
        .await
    }

    async fn lend_connection(
        &self,
        #[zbus(header)] header: Header<'_>,
        path: String,
    ) -> Result<Vec<OwnedFd>> {
        call(header, async move |visit| {
            let lent = kept_connections::lend(&*visit.bridge.admit(Access::Act)?, path.as_ref());
            Ok(lent.into_iter().map(Into::into).collect())
        })
        .await
    }

    async fn names_denied_window(&self, #[zbus(header)] header: Header<'_>, text: String) -> Result<bool> {
        limits::check_size("text", text.len(), limits::TEXT_BYTES, "bytes")?;
        call(header, async move |visit| {
            let denied = guard::denied_windows(&*visit.bridge.admit(Access::Read)?)?;
            Ok(Titles::of(&denied).are_shown_by(&text))
        })
        .await
    }

    async fn shows_bullets(
        &self,
        #[zbus(header)] header: Header<'_>,
        id: u32,
        fields: Vec<(Rect, u32)>,
    ) -> Result<Vec<bool>> {
        call(header, async move |visit| capture::shows_bullets(visit.bridge, id, fields).await).await
    }

    async fn check_chord(&self, #[zbus(header)] header: Header<'_>, chord: String) -> Result<()> {
        call(header, async move |_| keys::keysyms_of(&chord).map(drop)).await
    }

    async fn capture_area(
        &self,
        #[zbus(header)] header: Header<'_>,
        area: Rect,
        cursor: bool,
    ) -> Result<Capture> {
        take_capture(header, async move |bridge, _| capture::capture_area(bridge, area, cursor).await).await
    }

    async fn capture_area_if_changed(
        &self,
        #[zbus(header)] header: Header<'_>,
        area: Rect,
        stamp: u64,
    ) -> Result<Capture> {
        take_capture(header, async move |bridge, _| {
            capture::capture_area_if_changed(bridge, area, stamp).await
        })
        .await
    }

    async fn capture_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        id: u32,
        cursor: bool,
    ) -> Result<Capture> {
        take_capture(header, async move |bridge, job| {
            job.target.set(Some(id));
            capture::capture_window(bridge, id, cursor).await
        })
        .await
    }

    async fn move_pointer(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
    ) -> Result<PointerDone> {
        act(header, "pointer_move", job, async move |session, job| {
            pointer::move_pointer(session, job, aim).await
        })
        .await
    }

    async fn click(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        click: Click,
    ) -> Result<PointerDone> {
        act(header, "click", job, async move |session, job| pointer::click(session, job, aim, click).await)
            .await
    }

    async fn set_button(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        button: u32,
        pressed: bool,
    ) -> Result<PointerDone> {
        act(header, "pointer_button", job, async move |session, job| {
            pointer::set_button(session, job, aim, button, pressed).await
        })
        .await
    }

    async fn drag(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        drag: Drag,
    ) -> Result<PointerDone> {
        act(header, "drag", job, async move |session, job| pointer::drag(session, job, aim, drag).await).await
    }

    async fn scroll(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        scroll: Scroll,
    ) -> Result<PointerDone> {
        act(header, "scroll", job, async move |session, job| pointer::scroll(session, job, aim, scroll).await)
            .await
    }

    async fn press_key(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        press: KeyPress,
    ) -> Result<KeysDone> {
        act(header, "press_key", job, async move |session, job| keys::press_key(session, job, press).await)
            .await
    }

    async fn type_text(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        typing: Typing,
    ) -> Result<TypingDone> {
        act(header, "type_text", job, async move |session, job| text::type_text(session, job, typing).await)
            .await
    }

    async fn activate_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
    ) -> Result<WindowDone> {
        act(header, "focus_window", job, async move |session, job| windows::activate(session, job, id).await)
            .await
    }

    async fn move_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
        placement: Placement,
    ) -> Result<WindowDone> {
        act(header, "move_window", job, async move |session, job| {
            windows::place(session, job, id, placement).await
        })
        .await
    }

    async fn change_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
        action: WindowAction,
        index: u32,
    ) -> Result<WindowDone> {
        act(header, "window_action", job, async move |session, job| {
            windows::change(session, job, id, action, index).await
        })
        .await
    }

    async fn switch_workspace(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        index: u32,
    ) -> Result<u32> {
        act(header, "window_action", job, async move |session, job| {
            windows::switch_workspace(session, job, index).await
        })
        .await
    }

    async fn list_apps(&self, #[zbus(header)] header: Header<'_>) -> Result<Vec<App>> {
        look(header, "list_apps", Access::Read, async |bridge, _| apps::list(&*bridge.admit(Access::Read)?))
            .await
    }

    async fn launch_app(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        launch: Launch,
    ) -> Result<Launched> {
        act(header, "launch_app", job, async move |session, job| apps::launch(session, job, launch).await)
            .await
    }

    async fn list_clipboard_types(
        &self,
        #[zbus(header)] header: Header<'_>,
        selection: Selection,
    ) -> Result<Vec<String>> {
        look(header, "clipboard_get", Access::SensitiveRead, async move |bridge, _| {
            Ok(clipboard::types(&bridge.admit(Access::SensitiveRead)?.mutter, selection))
        })
        .await
    }

    async fn read_clipboard(
        &self,
        #[zbus(header)] header: Header<'_>,
        selection: Selection,
        mime_type: String,
    ) -> Result<ByteBuf> {
        let bytes = call(header, async move |visit| {
            let read = async |job: &Job| {
                let Visit { bridge, caller } = &visit;
                let bytes = caller
                    .unread
                    .pace_bytes(&caller.name, clipboard::read(bridge, selection, &mime_type))
                    .await?;
                job.length.set(Some(bytes.len() as u32));
                Ok(bytes)
            };
            visit.look("clipboard_get", Access::SensitiveRead, read).await
        });
        Ok(ByteBuf::from(bytes.await?.to_vec()))
    }

    async fn set_clipboard(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        selection: Selection,
        offers: Vec<Offer>,
    ) -> Result<Vec<String>> {
        act(header, "clipboard_set", job, async move |session, job| {
            clipboard::set(session, job, selection, offers).await
        })
        .await
    }

    async fn start_recording(
        &self,
        #[zbus(header)] header: Header<'_>,
        options: RecordingOptions,
    ) -> Result<Recording> {
        look(header, "record_start", Access::FileWrite, async move |bridge, _| {
            recording::start(bridge, options).await
        })
        .await
    }

    async fn stop_recording(&self, #[zbus(header)] header: Header<'_>) -> Result<Recording> {
        call(header, async |visit| controls::stop_recording(&visit).await).await
    }

    async fn show_signal(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        signal: Signal,
    ) -> Result<Signal> {
        act(header, "signal_show", job, async move |_, _| {
            Bridge::get().signpost.show(signal).inspect(|_| Bridge::get().show())
        })
        .await
    }

    async fn hide_signal(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        owner: String,
    ) -> Result<bool> {
        act(header, "signal_hide", job, async move |_, _| {
            Bridge::get().signpost.hide(&owner).inspect(|_| Bridge::get().show())
        })
        .await
    }

    async fn get_signal(&self, #[zbus(header)] header: Header<'_>) -> Result<Signal> {
        look(header, "signal_status", Access::Read, async |bridge, _| {
            Ok(bridge.signpost.current().unwrap_or_default())
        })
        .await
    }

    async fn ask_user(
        &self,
        #[zbus(header)] header: Header<'_>,
        job_id: u64,
        medium: Medium,
        message: String,
    ) -> Result<Words> {
        call(header, async move |Visit { bridge, caller }| {
            dialog::ask(bridge, bridge.gate.begun(&caller.name, Some(job_id))?, medium, &message).await
        })
        .await
    }

    async fn await_release(&self, #[zbus(header)] header: Header<'_>, job_id: u64) -> Result<()> {
        call(header, async move |Visit { bridge, caller }| {
            bridge.dialog.await_release(&bridge.gate.begun(&caller.name, Some(job_id))?).await
        })
        .await
    }

    #[zbus(signal)]
    pub async fn status_changed(emitter: &SignalEmitter<'_>, status: Status) -> zbus::Result<()>;
}
