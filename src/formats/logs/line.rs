//! What one line of a plain log is.

use crate::{
    formats::harness,
    model::{Toolchain, signal_name},
    signature::Signature,
    text, toolchain,
};
use regex::{Regex, regex};

/// What one line of a plain log is, such as a command or a line of output.
pub enum LogLine<'l> {
    Command(&'l str),
    /// CMake's or Ninja's word for what it starts to make.
    Progress {
        target: &'l str,
    },
    NinjaFailure {
        target: &'l str,
    },
    MakeFailure {
        level: usize,
        target: &'l str,
        ending: StepEnding,
    },
    /// make has entered it.
    Folder(&'l str),
    /// A build tool's other lines.
    Chatter,
    Output(&'l str),
}

/// How a build tool says that a command ended.
#[derive(Clone, PartialEq, Eq)]
pub enum StepEnding {
    Status(i64),
    Signal(String),
}

impl<'l> LogLine<'l> {
    pub fn parse(whole: &'l str) -> Self {
        // A CI service stamps each line, and Spack numbers the lines that it quotes.
        let margin = regex!(
            r"^(?:\d{4}-\d\d-\d\dT[\d:.]+Z |\[\d{4}-\d\d-\d\dT[\d:.]+Z\] |\[?\d\d:\d\d:\d\d\]? |\s+>> \d+ +)?(?:##\[error\])?"
        );
        let line = without_prefix(whole, margin);

        Self::of_make(line)
            .or_else(|| Self::of_progress(line))
            .or_else(|| Self::of_command(line))
            .unwrap_or(Self::Output(line))
    }

    fn of_make(line: &'l str) -> Option<Self> {
        let found =
            regex!(r"^(?:\S*/)?g?make(?:\[(?<level>\d+)\])?: (?<message>.*)").captures(line)?;
        let level = found
            .name("level")
            .and_then(|level| level.as_str().parse().ok())
            .unwrap_or(0);
        let message = found.name("message")?.as_str();

        let failure = regex!(
            r"^(?:\*\*\* )?\[(?:\S+:\d+: |<builtin>: )?(?<target>[^\]]+)\] (?:(?:Error|Fehler|Erreur) (?<status>\d+)|(?<signal>[A-Z][a-zA-Z/ ]*[a-z]))"
        );
        if let Some(found) = failure.captures(message)
            && !message.contains("Deleting")
        {
            let ending = match found.name("status") {
                Some(status) => StepEnding::Status(status.as_str().parse().ok()?),
                None => StepEnding::Signal(signal_name(&found["signal"])?),
            };
            return Some(Self::MakeFailure {
                level,
                target: found.name("target")?.as_str(),
                ending,
            });
        }

        if let Some(folder) = regex!(r"^Entering directory [`'‘](.*)['’]").captures(message) {
            return Some(Self::Folder(folder.get(1)?.as_str()));
        }
        regex!(r"^(?:Leaving|Target|Nothing to|\*\*\* (?:Waiting|Deleting|\[))")
            .is_match(message)
            .then_some(Self::Chatter)
    }

    fn of_progress(line: &'l str) -> Option<Self> {
        if let Some(found) =
            regex!(r"^FAILED: (?:\[code=\d+\] )?([^\s:]*[./][^\s:]*|[\w+-]+)(?: \S*[./]\S*)* ?$")
                .captures(line)
        {
            return Some(Self::NinjaFailure {
                target: found.get(1)?.as_str(),
            });
        }
        if line.starts_with("ninja: build stopped") {
            return Some(Self::Chatter);
        }

        // automake is as brief as this.
        if let Some(found) = regex!(r"^  (?:CC|CXX|FC|PPFC|F77)(?:LD)? +(\S+)$").captures(line) {
            return Some(Self::Progress {
                target: found.get(1)?.as_str(),
            });
        }

        let rest = regex!(r"^\[ *\d+(?:%|/\d+)\] (.*)")
            .captures(line)?
            .get(1)?
            .as_str();
        if regex!("^(?:Building|Linking|Compiling) ").is_match(rest) {
            Some(Self::Progress {
                target: rest.rsplit(' ').next()?,
            })
        } else if harness::driver_in(rest).is_some() {
            Some(Self::Command(rest))
        } else {
            rest.starts_with("Built target").then_some(Self::Chatter)
        }
    }

    fn of_command(line: &'l str) -> Option<Self> {
        // These are how a shell, GitHub's and GitLab's runners, and Spack echo a command.
        let echoed = regex!(
            r"^(?:\++ |\$ |(?:##)?\[command\]|##\[group\]Run |==> (?:\[[^\]]*\] )?(?:\S+: )?(?<quote>'))(?<command>\S.*)"
        );
        if let Some(found) = echoed.captures(line) {
            let start = found.name("quote").or(found.name("command"))?.start();
            return Some(Self::Command(&line[start..]));
        }

        // make echoes a command as it is, so only its form tells it from output.
        let starts_a_program = regex!(
            r"^(?:\w+=\S* )*(?:(?:timeout|srun|mpirun|mpiexec|jsrun|flux run|env) (?:\S+ )*?)?\./[\w./+-]+(?: [^:]*)?$"
        );
        let may_be_a_build = regex!(
            r"^(?:: |libtool: \w+: +)?[^\s:]+ (?:.* )?(?:-[co] |\S+\.(?i-u:c|cc|cpp|cxx|f|f\d\d)(?: |$))"
        );

        if may_be_a_build.is_match(line) && harness::driver_in(line).is_some() {
            let command = without_prefix(line, regex!(r"^libtool: \w+: +"));
            Some(Self::Command(command))
        } else if starts_a_program.is_match(line) {
            Some(Self::Command(line))
        } else {
            None
        }
    }
}

fn without_prefix<'l>(line: &'l str, prefix: &Regex) -> &'l str {
    match prefix.find(line) {
        Some(found) => &line[found.end()..],
        None => line,
    }
}

/// The file name of the source that a compiler's message opens with. A header is none.
pub fn named_source(line: &str) -> Option<&str> {
    let place = regex!(
        r#"^(?:In file included from |")?([^\s:"(]+\.(?i-u:c|cc|cpp|cxx|f|for|f\d\d))(?::\d+:\d+[:,]|:\d+:$|: In |", line \d|\(\d+\): )"#
    );
    Some(text::base_name(place.captures(line)?.get(1)?.as_str()))
}

/// Whether a line is the kind with which a failure ends.
pub fn ends_failure(line: &str) -> bool {
    let ending = regex!(
        r"(?x) ^collect2: | ^compilation\ terminated | ^\S+:\ error:\ .*command\ failed | ^\d+\ .*errors?\ generated
        | ^(?:mkoffload|lto-wrapper):\ fatal | ld:\ error:\ lto-wrapper | ^srun:\ error:
        | \d\ (?:Segmentation\ fault|Aborted|Bus\ error|Floating\ point\ exception|Illegal\ instruction)
        | RESULT.*(?:check=|Test\ (?:passed|failed))"
    );
    ending.is_match(line)
}

/// The toolchain that a banner, or CMake's word for it, names.
pub fn toolchain_in(line: &str) -> Option<Toolchain> {
    if let Some(found) = regex!(r"compiler identification is (\w+) (\d[\d.]*)").captures(line) {
        return toolchain::of_cmake_id(&found[1], &found[2]);
    }

    if !regex!(r"(?i-u)version|\) \d+\.\d").is_match(line) {
        return None;
    }
    toolchain::from_banner(line).filter(Toolchain::has_release)
}

/// The test that a verdict line of OpenMP_VV names.
pub fn named_test(line: &str) -> Option<&str> {
    let found = regex!(r"OMPVV_RESULT:? +([^\s\]]+)\]").captures(line)?;
    Some(found.get(1)?.as_str())
}

/// After one error a runtime's later calls fail too, for the same reason. Another reason is another
/// failure.
pub fn gives_another_reason(earlier: &Signature, later: &Signature) -> bool {
    let reason = |signature: &Signature| {
        let found = regex!(r"[Ee]rror.*: ([^:]+)$").captures(&signature.sample)?;
        (signature.sample.matches(": ").count() > 1).then(|| found[1].to_owned())
    };

    earlier.rule == later.rule
        && earlier.id != later.id
        && reason(earlier)
            .zip(reason(later))
            .is_some_and(|(a, b)| a != b)
}
