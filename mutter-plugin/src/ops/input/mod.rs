//! Virtual input that is paced by the receiving app and reports only what was delivered.

mod delivery;
pub mod keys;
pub mod pointer;
mod route;
pub mod text;
