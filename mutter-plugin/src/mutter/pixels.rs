//! Painting into memory that another process can read.

use std::os::fd::OwnedFd;
use std::ptr::null_mut;

use agent_bridge_protocol::{Error, ErrorKind, Layer, Rect, Result, limits};
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags};

use super::{Mutter, Window, checked, owned, raw, sys};

const FORMAT: sys::CoglPixelFormat = sys::COGL_PIXEL_FORMAT_RGBA_8888_PRE;
const BYTES_PER_PIXEL: u32 = 4;

/// A sealed memfd of premultiplied RGBA rows.
pub struct Pixels {
    memfd: OwnedFd,
    width: u32,
    height: u32,
}

impl Pixels {
    /// `paint` gets room for `height` rows of the given stride.
    fn painted(width: u32, height: u32, paint: impl FnOnce(*mut u8, u32) -> Result<()>) -> Result<Self> {
        let area = u64::from(width) * u64::from(height);
        if area == 0 || area > limits::CAPTURE_PIXELS || width.max(height) > limits::CAPTURE_EDGE {
            let message = format!("cannot capture {width}x{height} pixels");
            return Err(Error::new(
                ErrorKind::OutOfBounds,
                message,
                "Capture one monitor, or a smaller area.",
            ));
        }
        let no_memory = |error| Error::failed(format!("no memory for the capture: {error}"));
        let length = area * u64::from(BYTES_PER_PIXEL);
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let memfd = rustix::fs::memfd_create(c"agent-bridge-capture", flags).map_err(no_memory)?;
        // Allocating now turns a lack of memory into an error rather than SIGBUS.
        rustix::fs::fallocate(&memfd, rustix::fs::FallocateFlags::empty(), 0, length).map_err(no_memory)?;
        // SAFETY: a fresh mapping of a file that only we have, unmapped before anything else sees it.
        unsafe {
            let (access, sharing) =
                (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::POPULATE);
            let data = rustix::mm::mmap(null_mut(), length as usize, access, sharing, &memfd, 0)
                .map_err(no_memory)?;
            let painted = paint(data.cast(), width * BYTES_PER_PIXEL);
            rustix::mm::munmap(data, length as usize).map_err(no_memory)?;
            painted?;
        }
        let seals = SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL;
        rustix::fs::fcntl_add_seals(&memfd, seals).map_err(no_memory)?;
        Ok(Self { memfd, width, height })
    }

    /// # Safety
    /// `texture` is a live `CoglTexture`.
    unsafe fn of_texture(texture: *mut sys::CoglTexture) -> Result<Self> {
        // SAFETY: the caller's promise; the buffer is made to the texture's size.
        unsafe {
            let (width, height) =
                (sys::cogl_texture_get_width(texture), sys::cogl_texture_get_height(texture));
            Self::painted(width, height, |data, stride| {
                match sys::cogl_texture_get_data(texture, FORMAT, stride, data) {
                    0 => Err(Error::failed("the graphics driver would not read a texture")),
                    _ => Ok(()),
                }
            })
        }
    }

    pub fn into_layer(self, rect: Rect) -> Layer {
        Layer { pixels: self.memfd.into(), width: self.width, height: self.height, rect }
    }
}

fn paint_failed(error: glib::Error) -> Error {
    Error::failed(format!("mutter could not paint: {error}"))
}

impl Mutter {
    /// The device pixels to a stage unit of the finest monitor under `area`.
    pub fn capture_scale(&self, area: Rect) -> f32 {
        let (mut area, mut scale) = (area.into(), 1.0);
        let stage = raw(&self.stage);
        // SAFETY: the size outputs may be NULL; off screen, `scale` is left as it is.
        unsafe {
            sys::clutter_stage_get_capture_final_size(stage, &mut area, null_mut(), null_mut(), &mut scale)
        };
        scale
    }

    pub fn paint_stage(&self, area: Rect, scale: f32, cursor: bool) -> Result<Pixels> {
        // Exactly mutter's arithmetic, since it takes the size of the buffer for granted.
        let [width, height] = [area.width, area.height].map(|edge| (edge as f32 * scale).round() as u32);
        let cursor_flag =
            if cursor { sys::CLUTTER_PAINT_FLAG_FORCE_CURSORS } else { sys::CLUTTER_PAINT_FLAG_NO_CURSORS };
        Pixels::painted(width, height, |data, stride| {
            // SAFETY: `data` has room for the size that mutter computes.
            let paint = |error| unsafe {
                sys::clutter_stage_paint_to_buffer(
                    raw(&self.stage),
                    &area.into(),
                    scale,
                    data,
                    stride as i32,
                    FORMAT,
                    #[cfg(since_gnome_50)]
                    null_mut(),
                    cursor_flag | sys::CLUTTER_PAINT_FLAG_CLEAR,
                    error,
                )
            };
            checked(paint).map(drop).map_err(paint_failed)
        })
    }

    /// While the result lives, a fullscreen X11 window goes through the compositor, where it can be
    /// painted. That takes effect at the next frame.
    pub fn composite_everything(&self) -> Compositing {
        self.set_unredirect_allowed(false);
        Compositing(self.clone())
    }

    fn set_unredirect_allowed(&self, allowed: bool) {
        // SAFETY: mutter counts these calls, and `Compositing` pairs them.
        unsafe {
            #[cfg(since_gnome_48)]
            let (target, [disable, enable]) = (
                sys::meta_display_get_compositor(raw(&self.display)),
                [sys::meta_compositor_disable_unredirect, sys::meta_compositor_enable_unredirect],
            );
            #[cfg(not(since_gnome_48))]
            let (target, [disable, enable]) = (
                raw(&self.display),
                [sys::meta_disable_unredirect_for_display, sys::meta_enable_unredirect_for_display],
            );
            if allowed { enable(target) } else { disable(target) }
        }
    }

    /// The cursor's picture, at its place. None while it has none.
    pub fn cursor_layer(&self) -> Result<Option<Layer>> {
        let tracker = raw(&self.cursor_tracker);
        let (mut hot_x, mut hot_y) = (0, 0);
        // SAFETY: a lent texture or NULL, and writable outputs.
        let (pixels, scale) = unsafe {
            let sprite = sys::meta_cursor_tracker_get_sprite(tracker);
            if sprite.is_null() {
                return Ok(None);
            }
            sys::meta_cursor_tracker_get_hot(tracker, &mut hot_x, &mut hot_y);
            (Pixels::of_texture(sprite)?, f64::from(sys::meta_cursor_tracker_get_scale(tracker)))
        };
        let pointer = self.pointer();
        let rect = Rect::new(
            (pointer.x - f64::from(hot_x) * scale).round() as i32,
            (pointer.y - f64::from(hot_y) * scale).round() as i32,
            (f64::from(pixels.width) * scale).round().max(1.0) as i32,
            (f64::from(pixels.height) * scale).round().max(1.0) as i32,
        );
        Ok(Some(pixels.into_layer(rect)))
    }
}

impl Window {
    /// The window's frame, whatever covers it. None before it has drawn anything.
    pub fn paint(&self) -> Result<Option<Layer>> {
        let (Some(actor), Some(area)) = (self.actor(), self.frame().intersection(self.buffer())) else {
            return Ok(None);
        };
        // SAFETY: the content is ours; its texture is lent for as long as we hold it.
        unsafe {
            let paint =
                |error| owned(sys::meta_window_actor_paint_to_content(raw(&actor), &mut area.into(), error));
            let Some(content) = checked(paint).map_err(paint_failed)? else { return Ok(None) };
            Ok(Some(
                Pixels::of_texture(sys::clutter_texture_content_get_texture(raw(&content)))?.into_layer(area),
            ))
        }
    }
}

pub struct Compositing(Mutter);

impl Drop for Compositing {
    fn drop(&mut self) {
        self.0.set_unredirect_allowed(true);
    }
}
