//! What the message of a compiler or a linker says about why a build fails.

use super::{
    case::{Case, CaseDiagnosis, CommonGround, at_line},
    catalog::{FeatureId, FeatureKind},
    clues::ErrorClue,
    rule::{Meaning, MeaningRule},
    support::Support,
    usage::Basis,
};
use crate::{
    model::{Diagnosis, Model, Outcome, compare_releases},
    signature::{
        Kind,
        mask::{self, QuotedNames},
    },
    text::{self, OrEmpty},
};
use itertools::Itertools;
use regex::regex;
use strum::VariantArray;

/// In columns.
const LONGEST_QUOTED_SOURCE: usize = 40;

pub fn explain(case: &Case) -> Option<CaseDiagnosis> {
    let message = case.message()?;

    needs_flag(case)
        .or_else(|| missing_symbol(case, message))
        .or_else(|| not_on_device(case))
        .or_else(|| lacking_feature(case, message))
        .or_else(|| of_later_version(case, message))
        .or_else(|| admitted(case, message))
        .or_else(|| unknown_word(case, message))
        .or_else(|| invalid_program(case))
}

fn needs_flag(case: &Case) -> Option<CaseDiagnosis> {
    let rule = case.rules(Meaning::NeedsFlag).next()?;
    let reason = format!(
        "{}: {} says {}.",
        rule.because,
        case.toolchain,
        case.quote()
    );
    Some(CaseDiagnosis::new(Diagnosis::Unexplained, reason))
}

fn missing_symbol(case: &Case, message: &ErrorClue) -> Option<CaseDiagnosis> {
    let knowledge = case.context.knowledge;
    let matched = message
        .rules
        .iter()
        .find(|matched| knowledge.rules[matched.rule].means == Meaning::MissingSymbol)?;
    let symbol = matched.word.as_deref()?;
    let toolchain = case.toolchain;
    let feature = knowledge.catalog.runtime_name(symbol);

    let builds_elsewhere = case
        .comparable_runs()
        .any(|run| run.cell.toolchain == case.front_end.toolchain && run.has_built);
    let is_only_on_host = case.fails_only_on_host();
    let is_only_on_device = case.failures.iter().all(|run| !run.is_on_host);

    if is_only_on_host && (builds_elsewhere || links_on_a_gpu(case, feature)) {
        let reason = format!(
            "`{symbol}` is undefined only with offloading off: {toolchain} links its library only when it offloads."
        );
        let verdict = CaseDiagnosis::new(Diagnosis::NeedsDevice, reason);
        return Some(verdict.sharing(CommonGround::OffloadLibraryUnlinked));
    }

    let evidence = format!("{toolchain} has no `{symbol}` to link");
    if let Some(feature) = feature.filter(|&feature| case.lacks(feature)) {
        return Some(case.not_implemented(feature, evidence));
    }

    // A program that calls it only in host code shows nothing about the device's runtime.
    let mut signatures = case.finding.signatures.iter();
    if is_only_on_device && signatures.any(|signature| signature.is_of_device_link) {
        let reason = format!(
            "The device runtime of {toolchain} has no `{symbol}`: the device link says {}.",
            case.quote()
        );
        let verdict = CaseDiagnosis::new(Diagnosis::NotImplemented, reason)
            .in_short("the device runtime lacks it".into())
            .sharing(CommonGround::LacksOnDevice(symbol.into()));
        return Some(CaseDiagnosis { feature, ..verdict });
    }

    let feature = feature?;
    if case.support(feature) == Support::Has {
        let reason = format!("{evidence}, though that release is said to have it.");
        return Some(CaseDiagnosis::objection(reason).blaming(feature));
    }
    Some(case.not_implemented(feature, evidence))
}

/// The device's link lacks a function or a variable of the program itself.
fn not_on_device(case: &Case) -> Option<CaseDiagnosis> {
    let signature = case.finding.signatures.first()?;
    let symbol = signature.symbol.as_ref()?;
    if !symbol.is_of_program || !signature.is_of_device_link {
        return None;
    }

    // What the compiler or its library has named is not for the program to declare.
    let symbol = &symbol.name;
    let builds_somewhere = case
        .comparable_runs()
        .any(|run| run.has_built && !run.is_on_host);
    if regex!(r"^(?:_|std::|vtable|typeinfo)|^[^(]*[.$]").is_match(symbol) || builds_somewhere {
        return None;
    }

    let directive = match case.finding.models[..] {
        [Model::Openacc] => "acc routine",
        _ => "declare target",
    };
    let reason = format!(
        "`{symbol}` is used on the device, but was not built for it. Is `{directive}` missing where it is defined?"
    );

    // Within one file, OpenMP leaves that to the compiler.
    let diagnosis = if case.usage.may_define(symbol) {
        Diagnosis::Unexplained
    } else {
        Diagnosis::TestMistake
    };
    Some(CaseDiagnosis::new(diagnosis, reason))
}

/// Whether another program that calls the routine gets past the link when it offloads.
fn links_on_a_gpu(case: &Case, feature: Option<FeatureId>) -> bool {
    let context = case.context;
    let runs = context
        .input
        .findings
        .iter()
        .find(|runs| runs.finding.id == case.finding.id);

    let failing_alike = runs
        .iter()
        .flat_map(|runs| &runs.cases)
        .map(|case| case.program);
    let users = feature
        .iter()
        .flat_map(|&feature| context.users(feature))
        .copied();

    failing_alike
        .chain(users)
        .flat_map(|program| &context.program(program).results)
        .any(|run| {
            run.cell.toolchain == case.front_end.toolchain && !run.is_on_host && run.has_built
        })
}

/// The release is known to lack something at the place that the compiler blames.
fn lacking_feature(case: &Case, message: &ErrorClue) -> Option<CaseDiagnosis> {
    let mut suspects = suspects(case, message);
    suspects.extend(named_by_rules(case));

    let feature = suspects.into_iter().find(|&feature| case.lacks(feature))?;
    let verdict = case.not_implemented(feature, rejection(case, feature));

    // A compiler that says "unsupported" may lack just one use of a feature that works elsewhere.
    let is_admitted = case.finding.outcome == Outcome::Unsupported;
    (verdict.diagnosis.is_set_aside() || !is_admitted).then_some(verdict)
}

/// The build asks for a version of OpenMP that lacks something at the place that the compiler blames.
fn of_later_version(case: &Case, message: &ErrorClue) -> Option<CaseDiagnosis> {
    let asked = case.clues?.openmp_version.as_ref()?;
    if case.finding.outcome != Outcome::Rejected {
        return None;
    }

    let is_later = |&id: &FeatureId| {
        let feature = case.context.feature(id);
        feature.model == Model::Openmp
            && compare_releases(&feature.version, asked).is_gt()
            && case.witness(id).is_none()
    };
    let feature = suspects(case, message).into_iter().find(is_later)?;

    let version = &case.context.feature(feature).version;
    let gist = format!("OpenMP {version}, but the build asks for {asked}");
    let reason = format!("{}; it is from {gist}.", rejection(case, feature));
    let verdict = CaseDiagnosis::new(Diagnosis::NotImplemented, reason)
        .in_short(gist)
        .blaming(feature)
        .sharing(CommonGround::Lacks(case.name_of(feature).into()));
    Some(verdict)
}

/// The features that a message may be about, the likeliest first.
pub fn suspects(case: &Case, message: &ErrorClue) -> Vec<FeatureId> {
    let mut at_place = message.features.clone();

    // The source has all of a directive, of which the compiler quotes one line.
    if case.usage.file_name.is_some()
        && let Some(line) = case.blamed_line()
    {
        let uses = case
            .usage
            .at_line(line)
            .filter(|used| used.directive.is_some());
        at_place.extend(uses.map(|used| used.feature));
    }

    let words = message.text.to_lowercase();
    at_place.sort_by_key(|&id| {
        let feature = case.context.feature(id);
        let last_word = feature
            .name
            .trim_end_matches(')')
            .rsplit('(')
            .next()
            .unwrap_or_default();
        let is_pointed_at =
            message.pointed_at == Some(id) || words.contains(&format!("'{last_word}'"));

        // Nothing on a directive can work if the directive itself does not.
        let is_unknown_directive = feature.kind == FeatureKind::Directive && case.lacks(id);
        (!is_unknown_directive, !is_pointed_at, feature.kind)
    });

    let mut suspects = message.runtime_names.clone();
    suspects.extend(at_place);
    suspects.extend(message.pointed_at);
    suspects.into_iter().unique().collect()
}

fn named_by_rules(case: &Case) -> Vec<FeatureId> {
    let catalog = &case.context.knowledge.catalog;
    let features_of = |rule: &MeaningRule| {
        let pairs = itertools::iproduct!(Model::VARIANTS, &rule.features);
        pairs
            .filter_map(|(&model, name)| catalog.named(model, name))
            .collect_vec()
    };

    let mut features = case
        .rules(Meaning::Lacks)
        .flat_map(features_of)
        .collect_vec();
    let follow = case.rules(Meaning::FollowsFrom).flat_map(features_of);
    features.extend(follow.filter(|&feature| case.usage.first_use(feature).is_some()));
    features
}

fn rejection(case: &Case, feature: FeatureId) -> String {
    let name = case.name_of(feature);
    let place = at_line(case.blamed_line());
    format!(
        "{} rejects `{name}`{place} with {}",
        case.toolchain,
        case.quote()
    )
}

/// The compiler itself says that it does not support something.
fn admitted(case: &Case, message: &ErrorClue) -> Option<CaseDiagnosis> {
    if case.finding.outcome != Outcome::Unsupported {
        return None;
    }

    let toolchain = case.toolchain;
    let quote = case.quote();

    let place = at_line(case.blamed_line());
    let reason = format!("{toolchain} says so itself{place}: {quote}.");
    let verdict = CaseDiagnosis::new(Diagnosis::NotImplemented, reason);

    // It may lack just one use of a feature, so only a feature that never passes takes the blame.
    let is_missing = |&feature: &FeatureId| {
        case.support(feature) != Support::Has && case.witness(feature).is_none()
    };
    Some(match message.pointed_at.filter(is_missing) {
        Some(feature) => verdict
            .blaming(feature)
            .sharing(CommonGround::Lacks(case.name_of(feature).into())),
        None => verdict,
    })
}

/// The compiler does not know a word of the specification, and its vendor says nothing of it.
fn unknown_word(case: &Case, message: &ErrorClue) -> Option<CaseDiagnosis> {
    case.rules(Meaning::UnknownWord).next()?;
    let pointed_at = message.pointed_at?;

    // The caret may stand at a clause whose modifier is the trouble.
    let prefix = format!("{}(", case.name_of(pointed_at));
    let mut modifiers = message
        .features
        .iter()
        .copied()
        .filter(|&id| case.name_of(id).starts_with(&prefix));
    let feature = modifiers
        .find(|&id| case.witness(id).is_none())
        .unwrap_or(pointed_at);

    let evidence = rejection(case, feature);
    if case.support(feature) == Support::Has {
        let reason = format!("{evidence}, though that release is said to have it.");
        return Some(CaseDiagnosis::objection(reason).blaming(feature));
    }

    if let Some(earlier) = case.earlier_release_that_passes() {
        let reason = format!("{evidence}, but {earlier} passes the program.");
        return Some(CaseDiagnosis::objection(reason).blaming(feature));
    }

    // Every compiler knows the oldest words, so such a message is about something else.
    let verdict = case.not_implemented(feature, evidence);
    let is_old = case.context.knowledge.catalog.is_of_oldest_version(feature);
    (!is_old || verdict.is_objection).then_some(verdict)
}

pub fn invalid_program(case: &Case) -> Option<CaseDiagnosis> {
    let message = case.message()?;
    let mut rule = case.rules(Meaning::BreaksSpecification).next();

    if !is_about_openmp_or_openacc(case, message) {
        let gets_further = case
            .comparable_runs()
            .any(|run| run.is_pass() || (run.has_built && case.fails_to_build()));
        let skips_something = case
            .usage
            .features()
            .any(|feature| case.context.skips(feature, case.front_end));

        rule = rule.or_else(|| case.rules(Meaning::Invalid).next());
        if !gets_further && !skips_something {
            rule = rule.or_else(|| case.rules(Meaning::LikelyInvalid).next());
        }
    }

    let place = at_line(message.place.as_ref().map(|place| place.line));
    let reason = format!(
        "{}: {} says {}{place}.",
        rule?.because,
        case.toolchain,
        case.quote()
    );
    let ground = CommonGround::Message(mistake_title(case, message));
    Some(CaseDiagnosis::new(Diagnosis::TestMistake, reason).sharing(ground))
}

/// There the compiler's own parser or its own module may be at fault.
fn is_about_openmp_or_openacc(case: &Case, message: &ErrorClue) -> bool {
    let runtime =
        regex!(r"(?i-u)\b(?:omp|acc)_|\bopenacc\.|\bomp\.h|pragma|[!c*]\$(?:omp|acc)|_Pragma");
    let is_at_directive = case.usage.basis == Basis::Source
        && case
            .blamed_line()
            .is_some_and(|line| case.usage.at_line(line).next().is_some());

    !message.features.is_empty()
        || is_at_directive
        || runtime.is_match(&message.text)
        || runtime.is_match(message.quoted.or_empty())
}

/// A vague message is one mistake only where it is about the same line.
fn mistake_title(case: &Case, message: &ErrorClue) -> String {
    let signature = case.finding.signatures.first();
    if signature.is_some_and(|signature| signature.kind == Kind::Cause) {
        return case.finding.title.clone();
    }

    let text = mask::masked(&message.text, QuotedNames::Keep);
    let Some(quoted) = message.quoted.as_deref().map(text::one_line) else {
        return text;
    };
    format!("{text}: {}", text::clip(&quoted, LONGEST_QUOTED_SOURCE))
}
