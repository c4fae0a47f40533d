//! The `gnome-agent-bridge` executable. All of its code is in the library.

fn main() -> std::process::ExitCode {
    gnome_agent_bridge::run()
}
