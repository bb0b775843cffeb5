//! The moves that change a function of C or C++ that a region calls, or that has the region in it.

use super::{Cost, Move, MoveSite, Rewrite};
use crate::source::{Procedure, Token, TokenKind, VariableShape};
use itertools::Itertools;

pub const MOVES: &[Move] = &[
    Move {
        name: "external-linkage",
        cost: Cost::Nothing,
        rewrites: give_external_linkage,
    },
    Move {
        name: "declare-for-device",
        cost: Cost::Nothing,
        rewrites: declare_for_device,
    },
    Move {
        name: "typed-lambda",
        cost: Cost::Nothing,
        rewrites: type_lambda_parameters,
    },
    Move {
        name: "always-inline",
        cost: Cost::Nothing,
        rewrites: force_inlining,
    },
    Move {
        name: "no-inline",
        cost: Cost::SomeSpeed,
        rewrites: forbid_inlining,
    },
    Move {
        name: "unoptimised-routine",
        cost: Cost::MuchSpeed,
        rewrites: leave_unoptimised,
    },
];

/// No other file may have the name. A header is left alone, since each file that includes it would
/// define the function.
fn give_external_linkage<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let flow = site.flow;
    let is_header = crate::model::Lang::of_file(&flow.file.name).is_none();
    let mut rewrites = Vec::new();

    for callee in callees(site).filter(|_| !is_header) {
        let mut others = site
            .source
            .files()
            .filter(|file| file.name != flow.file.name);
        let [first, second, ..] = flow.tokens_in(&callee.bytes) else {
            continue;
        };
        if &*first.key != "static"
            || &*second.key == "inline"
            || others.any(|file| file.text().contains(&callee.name))
        {
            continue;
        }

        let mut rewrite = site.rewrite(
            callee.bytes.start,
            format!("drop the `static` of `{}`", callee.name),
        );
        rewrite
            .patch
            .replace(first.bytes.start..second.bytes.start, "");
        rewrites.push(rewrite);
    }
    rewrites
}

/// A function that a region calls is compiled for the device anyway.
fn declare_for_device<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let mut rewrites = Vec::new();

    for callee in callees(site).filter(|_| site.offloads()) {
        let name = &callee.name;
        let directive = if site.region.is_openacc() {
            format!("routine({name}) seq")
        } else {
            format!("declare target({name})")
        };

        let mut rewrite = site.rewrite(
            callee.bytes.start,
            format!("write out the implicit `{directive}`"),
        );
        let line = rewrite.patch.directive(site.region, &directive, &[]);
        rewrite
            .patch
            .line_after(callee.bytes.end, line.trim_start());
        rewrites.push(rewrite);
    }
    rewrites
}

fn force_inlining<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let is_local = |callee: &&Procedure| &*site.flow.tokens_in(&callee.bytes)[0].key == "static";
    let attribute = "__attribute__((always_inline))";
    callees(site)
        .filter(is_local)
        .filter_map(|callee| with_attribute(site, callee, attribute))
        .collect()
}

fn forbid_inlining<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let routines = callees(site).chain(holder(site));
    routines
        .filter_map(|routine| with_attribute(site, routine, "__attribute__((noinline))"))
        .collect()
}

fn leave_unoptimised<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let Some(attribute) = &site.compiler.unoptimised_routine else {
        return Vec::new();
    };
    callees(site)
        .chain(holder(site))
        .filter_map(|routine| with_attribute(site, routine, attribute))
        .collect()
}

fn with_attribute<'f>(
    site: &MoveSite<'f>,
    routine: &Procedure,
    attribute: &str,
) -> Option<Rewrite<'f>> {
    if &*site.flow.tokens_in(&routine.bytes).first()?.key == "template" {
        return None;
    }

    let mut rewrite = site.rewrite(
        routine.bytes.start,
        format!("give `{}` `{attribute}`", routine.name),
    );
    rewrite
        .patch
        .insert(routine.bytes.start, &format!("{attribute} "));
    Some(rewrite)
}

fn callees<'f>(site: &MoveSite<'f>) -> impl Iterator<Item = &'f Procedure> {
    let reached = site.flow.reached_from(&site.region.bytes);
    let is_c = !site.is_fortran();
    site.flow
        .procedures
        .iter()
        .filter(move |own| is_c && reached.contains(own.name.as_str()))
}

fn holder<'f>(site: &MoveSite<'f>) -> Option<&'f Procedure> {
    site.flow
        .procedure_at(site.region.head.start)
        .filter(|_| !site.is_fortran())
}

/// A generic lambda around the region gets plain parameters. It may only be called, and each call must
/// give a parameter the same type.
fn type_lambda_parameters<'f>(site: &MoveSite<'f>) -> Vec<Rewrite<'f>> {
    let Some(procedure) = holder(site) else {
        return Vec::new();
    };
    let tokens = site.flow.tokens_in(&procedure.bytes);

    let lambdas = tokens
        .array_windows()
        .positions(|[name, equals, bracket]: &[Token; 3]| {
            name.is_word()
                && &*equals.key == "="
                && &*bracket.key == "["
                && name.bytes.start < site.region.head.start
        });
    lambdas
        .filter_map(|position| typed_lambda(site, &tokens[position..]))
        .collect()
}

/// `tokens` start with the lambda's name.
fn typed_lambda<'f>(site: &MoveSite<'f>, tokens: &[Token]) -> Option<Rewrite<'f>> {
    let name = &tokens[0];
    let captures_end = tokens.iter().position(|token| &*token.key == "]")?;
    let parameters = list_in_parentheses(&tokens[captures_end + 1..])?;

    let uses = tokens
        .iter()
        .positions(|token| token.key == name.key)
        .skip(1);
    let calls: Vec<_> = uses
        .map(|position| list_in_parentheses(&tokens[position + 1..]))
        .collect::<Option<_>>()?;

    let mut rewrite = site.rewrite(
        name.bytes.start,
        format!("give the parameters of `{}` their types", name.key),
    );
    let mut has_generic = false;
    for (position, parameter) in parameters.iter().enumerate() {
        let Some(auto) = parameter.iter().find(|token| &*token.key == "auto") else {
            continue;
        };
        let mut types = calls.iter().map(|call| type_of(site, call.get(position)?));
        let type_text = types.all_equal_value().ok()??;

        // `auto *p` stands for the type that the argument points to.
        let has_star = parameter.iter().any(|token| &*token.key == "*");
        let type_text = if has_star {
            type_text.strip_suffix('*')?.trim_end()
        } else {
            &type_text
        };
        rewrite.patch.replace(auto.bytes.clone(), type_text);
        has_generic = true;
    }
    has_generic.then_some(rewrite)
}

/// The items of the parentheses that the tokens start with.
pub(super) fn list_in_parentheses(tokens: &[Token]) -> Option<Vec<&[Token]>> {
    if &*tokens.first()?.key != "(" {
        return None;
    }

    let mut items = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        depth += i32::from(matches!(&*token.key, "(" | "[" | "{"))
            - i32::from(matches!(&*token.key, ")" | "]" | "}"));
        if depth == 0 || (depth == 1 && &*token.key == ",") {
            items.push(&tokens[start..position]);
            start = position + 1;
        }
        if depth == 0 {
            return Some(items);
        }
    }
    None
}

/// The type of a plain number, or of a variable that is a number or points to one.
fn type_of(site: &MoveSite, argument: &[Token]) -> Option<String> {
    let [token] = argument else {
        return None;
    };

    if token.kind == TokenKind::Number {
        let digits = token.key.trim_end_matches('f');
        return match (digits.parse::<i32>(), digits.parse::<f64>()) {
            (Ok(_), _) => Some("int".into()),
            (_, Ok(_)) if token.key.ends_with('f') => Some("float".into()),
            (_, Ok(_)) if digits.contains(['.', 'e']) => Some("double".into()),
            _ => None,
        };
    }

    let access = site.flow.accesses_in(&token.bytes).first()?;
    let variable = &site.flow.variables[access.variable];
    variable.number?;
    let base = variable.type_text.trim_end_matches(['*', ' ']);
    Some(if variable.shape == VariableShape::Scalar {
        base.into()
    } else {
        format!("{base} *")
    })
}
