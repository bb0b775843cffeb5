//! The workbench. Input becomes an `Action`; updating does no I/O; drawing changes nothing.

mod action;
mod app;
mod backend;
mod browse;
mod clipboard;
mod demo;
mod detail;
mod draw;
mod export;
mod keys;
mod list;
mod marks;
mod memory;
mod overlay;
mod reader;
mod repaint;
mod reruns;
mod tasks;
mod terminal;
#[cfg(test)]
mod tests;
mod workbench;

use crate::{
    model::Problem,
    workspace::{Context, Options, Wake},
};
use anyhow::{Result, bail};
use app::{App, Effect, Message, Visit};
use backend::{Backend, Reading};
use memory::Memory;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use terminal::Terminal;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
};
use workbench::Workbench;

/// How long after a key its frame waits for the detail pane, to save a slow link a second frame.
const DETAIL_GRACE: Duration = Duration::from_millis(6);
const REMEMBER_AFTER: Duration = Duration::from_secs(2);

pub fn run(mut options: Options, is_demo: bool) -> Result<()> {
    let abilities = terminal::abilities()?;
    let demo = is_demo.then(demo::start).transpose()?;
    if let Some(folder) = &demo {
        (options.paths, options.user.data) = (
            vec![folder.path().join("demo")],
            Some(folder.path().join("data")),
        );
    }
    // The system reports changes by absolute path.
    for path in options.paths.iter_mut().chain(&mut options.baseline) {
        *path = std::path::absolute(&*path)?.components().collect();
    }
    let memory = Memory::load(&options);
    options.baseline =
        options
            .baseline
            .or(memory.place.baseline.clone().filter(|path| path.exists()));
    let context = Arc::new(Context::open(options)?);
    let mut bench = Workbench::new(App::new(
        context.clone(),
        app::load_style(&context),
        memory,
        abilities,
        crossterm::terminal::size()?,
    ));
    let (post, inbox) = unbounded_channel();
    let result = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let backend = Backend::start(&context, &bench.campaign, &post)?;
            event_loop(&mut bench, &backend, &post, inbox).await
        });
    bench.memory().save();
    result
}

async fn event_loop(
    bench: &mut Workbench,
    backend: &Backend,
    post: &backend::Post,
    mut inbox: UnboundedReceiver<Message>,
) -> Result<()> {
    let (mut hangup, mut terminate) = (
        signal(SignalKind::hangup())?,
        signal(SignalKind::terminate())?,
    );
    let (mut interrupt, mut stop) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw()))?,
    );
    let mut terminal = Terminal::open(post)?;
    let (mut remembered, mut remember_at, mut draw_at) = (bench.memory(), None, None);
    let mut woke = Instant::now();
    loop {
        let effects = bench.take_effects();
        let (has_acted, visits) = (
            !effects.is_empty(),
            effects
                .iter()
                .any(|effect| matches!(effect, Effect::Leave(..))),
        );
        if !carry_out(effects, bench, backend, &mut terminal)? {
            return Ok(());
        }
        if visits {
            // Ctrl-C and Ctrl-Z in the other program were not meant for us.
            tokio::time::sleep(Duration::from_millis(1)).await;
            (interrupt, stop) = (
                signal(SignalKind::interrupt())?,
                signal(SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw()))?,
            );
        }
        let now = Instant::now();
        draw_at = (!bench.app.detail.is_current()).then(|| draw_at.unwrap_or(woke + DETAIL_GRACE));
        if draw_at.is_none_or(|at| at <= now) {
            terminal.draw(draw::frame(&bench.app))?;
        }
        if remember_at.take_if(|at| *at <= now).is_some() {
            remembered = bench.memory();
            let memory = remembered.clone();
            bench.app.start_aside(move |_| {
                memory.save();
                app::reply(|_, _| ())
            });
        }
        remember_at =
            remember_at.or((bench.memory() != remembered).then_some(now + REMEMBER_AFTER));
        let again = (has_acted || !bench.app.effects.is_empty()).then_some(now);
        let deadline = [
            bench.next_deadline(),
            remember_at,
            draw_at.filter(|at| *at > now),
            again,
        ]
        .into_iter()
        .flatten()
        .min();
        tokio::select! {
            biased;
            _ = hangup.recv() => return Ok(()),
            _ = terminate.recv() => return Ok(()),
            _ = interrupt.recv() => return Ok(()),
            _ = stop.recv() => bench.app.effects.push(Effect::Leave(Visit::Suspend, None)),
            Some(first) = inbox.recv() => {
                woke = Instant::now();
                for message in [first].into_iter().chain(std::iter::from_fn(|| inbox.try_recv().ok())).take(500) {
                    if let Message::Fatal(cause) = message {
                        bail!(cause);
                    }
                    bench.handle(message);
                }
            }
            () = tokio::time::sleep_until(deadline.unwrap_or(now).into()), if deadline.is_some() => {}
        }
    }
}

/// Returns whether to go on.
fn carry_out(
    effects: Vec<Effect>,
    bench: &mut Workbench,
    backend: &Backend,
    terminal: &mut Terminal,
) -> Result<bool> {
    let app = &mut bench.app;
    for effect in effects {
        match effect {
            Effect::Show(request) => {
                _ = backend
                    .readings
                    .send((Reading::Show(request), app.context.clone()))
            }
            Effect::LookUp(wanted) => {
                _ = backend
                    .readings
                    .send((Reading::LookUp(wanted), app.context.clone()))
            }
            Effect::Task(task, is_awaited) => {
                _ = backend.tasks.send((task, is_awaited, app.context.clone()))
            }
            Effect::Jobs(command) => _ = backend.jobs.send(Some(command)),
            Effect::Reload(options) => _ = backend.loader.send(Wake::Reload(options)),
            Effect::Record(..) => app.effects.push(effect),
            Effect::Osc52(text) => terminal.copy(&text)?,
            Effect::Redraw => terminal.forget_screen(),
            Effect::Leave(visit, then) => {
                match terminal.visit(&visit) {
                    Ok(()) => then.into_iter().for_each(|task| app.start(task)),
                    Err(error) => app.warn(error),
                }
                app.size = crossterm::terminal::size()?;
            }
            Effect::Quit => return Ok(false),
        }
    }
    Ok(true)
}

/// The mistakes in the user's theme and keymap.
pub fn style_problems(context: &Context) -> Vec<Problem> {
    app::load_style(context).2
}

pub fn clipboard_route() -> String {
    let advice = match clipboard::Route::preferred() {
        clipboard::Route::Osc52 => "; GNOME Terminal and some others ignore that",
        _ => "",
    };
    format!(
        "text is {}, and always saved to a file too{advice}",
        clipboard::Route::preferred().words()
    )
}
