//! API 3. Each method hands its work to the main thread; `protocol`'s `BridgeProxy` documents them.

use agent_bridge_protocol::clipboard::{Offer, Selection};
use agent_bridge_protocol::*;
use zbus::message::Header;
use zbus::object_server::SignalEmitter;

use crate::bridge::Bridge;
use crate::input::{keys, pointer, text};
use crate::jobs::{Cancellation, Client, Job};
use crate::session::Session;
use crate::{apps, capture, clipboard, main_loop, recording, windows};

pub struct Api3;

fn client(header: &Header<'_>) -> Client {
    header.sender().map(ToString::to_string).unwrap_or_default()
}

async fn call<T: Send + 'static>(
    work: impl AsyncFnOnce(&'static Bridge) -> Result<T> + Send + 'static,
) -> Result<T> {
    let _place = main_loop::admit_call()?;
    main_loop::run(work).await
}

async fn read<T: Send + 'static>(
    access: Access,
    work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
) -> Result<T> {
    call(async move |bridge| work(&*bridge.admit(access)?)).await
}

pub(super) async fn act<T: Send + 'static>(
    header: Header<'_>,
    job: JobOptions,
    action: impl AsyncFnOnce(&Session, &Job) -> Result<T> + Send + 'static,
) -> Result<T> {
    let client = client(&header);
    call(async move |bridge| bridge.act(client, job, action).await).await
}

#[zbus::interface(name = "org.gnome.AgentBridge3", introspection_docs = false)]
impl Api3 {
    async fn get_status(&self) -> Result<Status> {
        call(async |bridge| Ok(bridge.status())).await
    }

    async fn admit(&self, access: Access) -> Result<Vec<String>> {
        read(access, |session| Ok(session.capabilities())).await
    }

    async fn set_enabled(&self, enabled: bool) -> Result<bool> {
        let _place = main_loop::admit_urgent_call()?;
        main_loop::run(async move |bridge| bridge.set_enabled(enabled)).await
    }

    async fn cancel(&self, #[zbus(header)] header: Header<'_>, job_id: u64) -> Result<()> {
        let _place = main_loop::admit_urgent_call()?;
        let cancellation = Cancellation { client: client(&header), job_id: Some(job_id) };
        main_loop::run(async move |bridge| {
            bridge.cancel(cancellation);
            Ok(())
        })
        .await
    }

    async fn get_layout(&self) -> Result<Layout> {
        read(Access::Read, |session| Ok(session.layout())).await
    }

    async fn await_change(&self, frame: u64, limit_ms: u32) -> Result<Layout> {
        call(async move |bridge| windows::await_change(bridge, frame, limit_ms).await).await
    }

    async fn list_windows(&self) -> Result<Vec<Window>> {
        read(Access::Read, windows::list).await
    }

    async fn capture_area(&self, area: Rect, cursor: bool) -> Result<Capture> {
        call(async move |bridge| capture::capture_area(bridge, area, cursor).await).await
    }

    async fn capture_window(&self, id: u32, cursor: bool) -> Result<Capture> {
        call(async move |bridge| capture::capture_window(bridge, id, cursor).await).await
    }

    async fn move_pointer(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
    ) -> Result<PointerDone> {
        act(header, job, async move |session, job| pointer::move_pointer(session, job, aim).await).await
    }

    async fn click(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        click: Click,
    ) -> Result<PointerDone> {
        act(header, job, async move |session, job| pointer::click(session, job, aim, click).await).await
    }

    async fn set_button(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        button: u32,
        pressed: bool,
    ) -> Result<PointerDone> {
        act(header, job, async move |session, job| {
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
        act(header, job, async move |session, job| pointer::drag(session, job, aim, drag).await).await
    }

    async fn scroll(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        aim: Aim,
        scroll: Scroll,
    ) -> Result<PointerDone> {
        act(header, job, async move |session, job| pointer::scroll(session, job, aim, scroll).await).await
    }

    async fn press_key(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        press: KeyPress,
    ) -> Result<KeysDone> {
        act(header, job, async move |session, job| keys::press_key(session, job, press).await).await
    }

    async fn type_text(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        typing: Typing,
    ) -> Result<TypingDone> {
        act(header, job, async move |session, job| text::type_text(session, job, typing).await).await
    }

    async fn activate_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
    ) -> Result<WindowDone> {
        act(header, job, async move |session, job| windows::activate(session, job, id).await).await
    }

    async fn move_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
        placement: Placement,
    ) -> Result<WindowDone> {
        act(header, job, async move |session, job| windows::place(session, job, id, placement).await).await
    }

    async fn change_window(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        id: u32,
        action: WindowAction,
        index: u32,
    ) -> Result<WindowDone> {
        act(header, job, async move |session, job| windows::change(session, job, id, action, index).await)
            .await
    }

    async fn switch_workspace(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        index: u32,
    ) -> Result<u32> {
        act(header, job, async move |session, job| windows::switch_workspace(session, job, index).await).await
    }

    async fn list_apps(&self) -> Result<Vec<App>> {
        read(Access::Read, apps::list).await
    }

    async fn launch_app(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        launch: Launch,
    ) -> Result<Launched> {
        act(header, job, async move |session, job| apps::launch(session, job, launch).await).await
    }

    async fn list_clipboard_types(&self, selection: Selection) -> Result<Vec<String>> {
        read(Access::SensitiveRead, move |session| Ok(clipboard::types(&session.mutter, selection))).await
    }

    async fn read_clipboard(&self, selection: Selection, mime_type: String) -> Result<ByteBuf> {
        let bytes = call(async move |bridge| clipboard::read(bridge, selection, &mime_type).await).await?;
        Ok(ByteBuf::from(bytes.to_vec()))
    }

    async fn set_clipboard(
        &self,
        #[zbus(header)] header: Header<'_>,
        job: JobOptions,
        selection: Selection,
        offers: Vec<Offer>,
    ) -> Result<Vec<String>> {
        act(header, job, async move |session, job| clipboard::set(session, job, selection, offers).await)
            .await
    }

    async fn start_recording(&self, options: RecordingOptions) -> Result<Recording> {
        call(async move |bridge| recording::start(bridge, options).await).await
    }

    async fn stop_recording(&self) -> Result<Recording> {
        call(async |bridge| bridge.recorder.stop().await).await
    }

    #[zbus(signal)]
    pub async fn status_changed(emitter: &SignalEmitter<'_>, status: Status) -> zbus::Result<()>;
}
