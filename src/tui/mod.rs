//! The screen.
//!
//! A key becomes an `Action`. `update` applies it to the `App`, which is made of `panes`, and does
//! no I/O: it asks for that as an `Effect`. The `event_loop` hands effects to the `background`
//! threads, whose answers come back as a `Message`. `draw` paints the `App`, and changes nothing.

mod action;
mod app;
mod background;
mod demo;
mod diagnosing;
mod draw;
mod effect;
mod event_loop;
mod hints;
mod keymap;
mod layout;
mod memory;
mod movement;
mod panes;
mod repaint;
mod style;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod work;
mod workbench;

pub use background::clipboard_check;
pub use style::style_problems;

use crate::campaign::{Context, Options};
use anyhow::Result;
use app::App;
use memory::Memory;
use std::sync::Arc;
use style::Style;
use terminal::Abilities;
use workbench::Workbench;

pub fn run(mut options: Options) -> Result<()> {
    let abilities = Abilities::of_terminal()?;

    // The system reports changes by absolute path.
    for path in options.paths.iter_mut().chain(&mut options.baseline) {
        *path = std::path::absolute(&*path)?.components().collect();
    }

    let memory = Memory::load(&options);
    if options.baseline.is_none() {
        options.baseline = memory.place.baseline.clone().filter(|path| path.exists());
    }

    let context = Arc::new(Context::open(options)?);
    let style = Style::load(&context);
    let app = App::new(context, style, memory, abilities, terminal::area()?);
    let mut workbench = Workbench::new(app);

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(event_loop::run(&mut workbench));
    workbench.app.memory_now().save();
    result
}

/// Opens the built-in sample, whatever paths the options have.
pub fn run_demo(mut options: Options) -> Result<()> {
    let demo = demo::Demo::start()?;
    options.paths = vec![demo.results()];
    options.user.data = Some(demo.user_data());
    run(options)
}
