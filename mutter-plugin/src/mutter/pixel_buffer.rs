//! Pixels in memory that another process can read. For a whole screen, allocating and sealing that memory take
//! milliseconds, so a buffer can be sent to a worker thread for both.

use std::ffi::c_void;
use std::os::fd::OwnedFd;
use std::ptr::null_mut;

use agent_bridge_protocol::{Error, ErrorKind, Layer, Rect, Result, limits};
use rustix::fs::{FallocateFlags, MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags};

pub(super) const BYTES_PER_PIXEL: u32 = 4;

/// Rows of premultiplied RGBA.
pub struct PixelBuffer {
    memfd: OwnedFd,
    mapping: Mapping,
    size: [u32; 2],
}

struct Mapping(*mut c_void, usize);

// SAFETY: it has one owner, and belongs to no thread.
unsafe impl Send for Mapping {}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing uses it after this.
        let _ = unsafe { rustix::mm::munmap(self.0, self.1) };
    }
}

fn no_memory(error: rustix::io::Errno) -> Error {
    Error::failed(format!("no memory for the capture: {error}"))
}

impl PixelBuffer {
    pub fn new(size @ [width, height]: [u32; 2]) -> Result<Self> {
        let area = u64::from(width) * u64::from(height);
        if area == 0 || area > limits::CAPTURE_PIXELS || width.max(height) > limits::CAPTURE_EDGE {
            let message = format!("cannot capture {width}x{height} pixels");
            return Err(Error::new(
                ErrorKind::OutOfBounds,
                message,
                "Capture one monitor, or a smaller area.",
            ));
        }
        let length = area * u64::from(BYTES_PER_PIXEL);
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let memfd = rustix::fs::memfd_create(c"agent-bridge-capture", flags).map_err(no_memory)?;
        // Allocating now turns a lack of memory into an error rather than SIGBUS.
        rustix::fs::fallocate(&memfd, FallocateFlags::empty(), 0, length).map_err(no_memory)?;
        let (access, sharing) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::POPULATE);
        // SAFETY: a fresh mapping of a file that only we have.
        let data = unsafe { rustix::mm::mmap(null_mut(), length as usize, access, sharing, &memfd, 0) }
            .map_err(no_memory)?;
        let mapping = Mapping(data, length as usize);
        // An app that the shell is starting would share the mapping until its exec, and so block the seal.
        // SAFETY: advice about that same mapping.
        unsafe { rustix::mm::madvise(data, mapping.1, rustix::mm::Advice::LinuxDontFork) }
            .map_err(no_memory)?;
        Ok(Self { memfd, mapping, size })
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.size
    }

    /// A pointer to the first row, and the stride between rows.
    pub(super) fn rows(&mut self) -> (*mut u8, u32) {
        (self.mapping.0.cast(), self.size[0] * BYTES_PER_PIXEL)
    }

    pub fn into_layer(self, rect: Rect) -> Result<Layer> {
        let Self { memfd, mapping, size: [width, height] } = self;
        drop(mapping);
        let seals = SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL;
        rustix::fs::fcntl_add_seals(&memfd, seals).map_err(no_memory)?;
        Ok(Layer { pixels: memfd.into(), width, height, rect })
    }
}
