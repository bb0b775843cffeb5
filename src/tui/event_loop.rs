//! The screen's main loop. It carries out effects, draws, and sleeps until something happens.

use super::{
    background::{Background, Task},
    draw,
    effect::{Effect, ExternalCommand, ScreenEvent},
    memory::Memory,
    terminal::{self, Terminal},
    workbench::Workbench,
};
use anyhow::{Result, bail};
use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
};

/// How long after a key its frame waits for the detail pane, to save a slow link a second frame.
const DETAIL_GRACE: Duration = Duration::from_millis(6);

/// How long after a change the user's place is saved.
const REMEMBER_AFTER: Duration = Duration::from_secs(2);

/// How many messages are handled between two frames, at most.
const MESSAGES_PER_FRAME: usize = 500;

/// Long enough for the runtime to deliver the signals that have come.
const SIGNAL_DELIVERY: Duration = Duration::from_millis(1);

/// The fields are dropped in this order: the user gets the terminal back before the jobs end.
struct EventLoop<'w> {
    workbench: &'w mut Workbench,
    terminal: Terminal,
    background: Background,
    inbox: UnboundedReceiver<ScreenEvent>,
    hangup: Signal,
    terminate: Signal,
    keyboard_signals: KeyboardSignals,
    /// The earliest time at which the latest messages may have come.
    last_message: Instant,
    /// Until when the frame may wait for the detail pane.
    draw_at: Option<Instant>,
    remembered: Memory,
    remember_at: Option<Instant>,
}

/// The signals of Ctrl-C and Ctrl-Z.
struct KeyboardSignals {
    interrupt: Signal,
    stop: Signal,
}

pub async fn run(workbench: &mut Workbench) -> Result<()> {
    let (post, inbox) = unbounded_channel();
    let mut event_loop = EventLoop {
        background: Background::start(&workbench.campaign, &post)?,
        hangup: signal(SignalKind::hangup())?,
        terminate: signal(SignalKind::terminate())?,
        keyboard_signals: KeyboardSignals::listen()?,
        terminal: Terminal::open(&post)?,
        inbox,
        last_message: Instant::now(),
        draw_at: None,
        remembered: workbench.app.memory_now(),
        remember_at: None,
        workbench,
    };

    while event_loop.turn().await?.is_continue() {}
    Ok(())
}

impl EventLoop<'_> {
    async fn turn(&mut self) -> Result<ControlFlow<()>> {
        let started = Instant::now();
        let effects = self.workbench.take_effects();
        let has_acted = !effects.is_empty();
        for effect in effects {
            if self.carry_out(effect).await?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }

        let now = Instant::now();
        self.draw(now)?;
        self.remember(now);

        // Keys that waited for an effect get their turn at once.
        let mut deadlines = Vec::from_iter(self.workbench.next_deadline());
        if has_acted || !self.workbench.app.effects.is_empty() {
            deadlines.push(now);
        }
        deadlines.extend(self.remember_at);
        deadlines.extend(self.draw_at.filter(|&time| time > now));

        // A key that came during this turn has waited already, so its frame must not wait as long again.
        let came_meanwhile = !self.inbox.is_empty();
        let flow = self.wait(deadlines.into_iter().min()).await;
        if came_meanwhile {
            self.last_message = started;
        }
        flow
    }

    async fn carry_out(&mut self, effect: Effect) -> Result<ControlFlow<()>> {
        let context = &self.workbench.app.context;
        match self.background.take(effect, context) {
            Some(Effect::CopyByTerminal(text)) => self.terminal.copy(&text)?,
            Some(Effect::Leave { command, then }) => self.leave(&command, then).await?,
            Some(Effect::Redraw) => self.terminal.forget_screen(),
            Some(Effect::Quit) => return Ok(ControlFlow::Break(())),
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn leave(&mut self, command: &ExternalCommand, then: Option<Task>) -> Result<()> {
        let app = &mut self.workbench.app;
        if let Err(error) = self.terminal.lend(command) {
            app.warn(error);
        } else if let Some(task) = then {
            app.start(task);
        }
        app.screen = terminal::area()?;

        // Ctrl-C and Ctrl-Z in the other program were not meant for us.
        tokio::time::sleep(SIGNAL_DELIVERY).await;
        self.keyboard_signals = KeyboardSignals::listen()?;
        Ok(())
    }

    fn draw(&mut self, now: Instant) -> Result<()> {
        let app = &self.workbench.app;
        if app.detail.is_current() {
            self.draw_at = None;
        } else {
            self.draw_at.get_or_insert(self.last_message + DETAIL_GRACE);
        }

        if self.draw_at.is_none_or(|time| time <= now) {
            self.terminal.draw(draw::frame(app))?;
        }
        Ok(())
    }

    fn remember(&mut self, now: Instant) {
        let memory = self.workbench.app.memory_now();

        if self.remember_at.is_some_and(|time| time <= now) {
            self.workbench.app.start(Task::Remember(memory.clone()));
            self.remembered = memory;
            self.remember_at = None;
        } else if memory != self.remembered {
            self.remember_at.get_or_insert(now + REMEMBER_AFTER);
        }
    }

    async fn wait(&mut self, deadline: Option<Instant>) -> Result<ControlFlow<()>> {
        let alarm = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now).into());

        tokio::select! {
            biased;
            _ = self.hangup.recv() => return Ok(ControlFlow::Break(())),
            _ = self.terminate.recv() => return Ok(ControlFlow::Break(())),
            _ = self.keyboard_signals.interrupt.recv() => return Ok(ControlFlow::Break(())),
            _ = self.keyboard_signals.stop.recv() => {
                self.workbench.app.effects.push(Effect::leave_for(ExternalCommand::Suspend));
            }
            Some(first) = self.inbox.recv() => self.handle_messages(first)?,
            () = alarm, if deadline.is_some() => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    fn handle_messages(&mut self, first: ScreenEvent) -> Result<()> {
        self.last_message = Instant::now();

        let waiting = std::iter::from_fn(|| self.inbox.try_recv().ok());
        for message in [first].into_iter().chain(waiting).take(MESSAGES_PER_FRAME) {
            if let ScreenEvent::Fatal(cause) = message {
                bail!(cause);
            }
            self.workbench.handle(message);
        }
        Ok(())
    }
}

impl KeyboardSignals {
    fn listen() -> Result<Self> {
        let stop = SignalKind::from_raw(rustix::process::Signal::TSTP.as_raw());
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            stop: signal(stop)?,
        })
    }
}
