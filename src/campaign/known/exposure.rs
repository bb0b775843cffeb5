//! The known bugs whose constructs an application uses.

use super::KnownBug;
use crate::{
    campaign::{Application, SourcePlace},
    model::{Outcome, Status, Toolchain},
};

/// A known bug, with the places of an application that have all the constructs that it needs.
pub struct ExposedBug<'a> {
    pub bug: &'a KnownBug,
    pub places: Vec<SourcePlace>,
}

/// Wrong answers come first, since nothing else would tell of them. With no toolchain, it takes the
/// bugs of all compilers that are not fixed.
pub fn exposures<'a>(
    application: &Application,
    bugs: &'a [KnownBug],
    toolchain: Option<&Toolchain>,
) -> Vec<ExposedBug<'a>> {
    let applies = |bug: &&KnownBug| match toolchain {
        Some(toolchain) if toolchain.has_release() => bug.may_affect(toolchain),
        Some(toolchain) => bug.compiler == toolchain.compiler && bug.status != Status::Fixed,
        None => bug.status != Status::Fixed,
    };

    let mut found = Vec::new();
    for bug in bugs.iter().filter(applies) {
        let mut places = Vec::new();
        for file in &application.sites {
            let met = file
                .sites
                .iter()
                .filter(|site| bug.is_met_at(site, file.dialect));
            places.extend(met.map(|site| SourcePlace {
                file: file.path.clone(),
                line: site.line,
            }));
        }

        if !places.is_empty() {
            found.push(ExposedBug { bug, places });
        }
    }

    found.sort_by_key(|exposure| {
        (
            exposure.bug.outcome != Outcome::WrongAnswer,
            exposure.bug.outcome,
        )
    });
    found
}
