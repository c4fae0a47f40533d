fn main() -> std::process::ExitCode {
    gnome_agent_bridge::run()
}
