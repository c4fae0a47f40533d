//! The tools that a client gets only by asking for them. Nothing imports these but the registry.

pub mod ax;
pub mod chat;
pub mod computer;
pub mod media;
pub mod operator;
