//! What can be run here: the compilers that are installed, a first site file made from them, and a
//! build's commands for another compiler than its own.

mod installed;
mod replay;
mod starter;

pub use installed::{InstalledCompiler, drivers_on_path, in_modules, installed_compilers, on_path};
pub use replay::{replay_in_cell, replay_with};
pub use starter::{hello_program, local_site, starter_text};
