//! The shell's heap, as the soaks measure it.

/// How many bytes the shell has freed that the C library keeps for reuse.
pub fn free_bytes() -> u64 {
    // SAFETY: it takes no arguments, and any thread may call it.
    unsafe { libc::mallinfo2() }.fordblks as u64
}
