//! What every layer uses: failures, files, JSON and images. It imports nothing else of the server.

pub mod failure;
pub mod folders;
pub mod imaging;
pub mod json;
pub mod json_file;
pub mod store;
pub mod view;
