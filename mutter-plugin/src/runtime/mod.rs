//! How the plugin's code runs inside the shell: on its main loop, behind a panic barrier, as jobs that can be
//! cancelled.

pub mod fault;
pub mod job;
pub mod main_loop;
