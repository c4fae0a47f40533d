//! The `gnome-agent-bridge` executable. It sets up the allocator; all other code is in the library.

fn main() -> std::process::ExitCode {
    #[cfg(target_env = "gnu")]
    give_back_large_buffers();
    gnome_agent_bridge::run()
}

/// Once glibc has freed a large buffer, it keeps later ones of that size for reuse, so an idle server would hold on to
/// its last screenshots. Setting the threshold, even to its initial value, turns that off.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "the allocator has no safe interface for its settings")]
fn give_back_large_buffers() {
    // SAFETY: the call takes only numbers, and no other thread has started.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) };
}
