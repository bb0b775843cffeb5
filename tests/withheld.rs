//! What is withheld, and what is secret, reaches no output that is made for other people.

mod common;

use common::*;

/// Every command whose output is meant to be handed on. A finding is added where one is needed.
const OF_CAMPAIGN: [&str; 9] = [
    "summary results --format html",
    "summary results --format markdown",
    "summary results --format junit",
    "list results --format csv",
    "list results --format markdown",
    "families results --format csv",
    "families results --format markdown",
    "features results --format csv",
    "features results --format markdown",
];
const OF_FINDING: [&str; 7] = [
    "report {} results",
    "report {} results --json",
    "report {} results --link",
    "report {} results -o out --force",
    "recipe {} results",
    "recipe {} results --commands",
    "recipe {} results --json",
];

/// All that these commands print or write, each with its name. A refusal prints nothing.
fn all_outputs(site: &Site) -> Vec<(String, String)> {
    let mut commands = OF_CAMPAIGN.map(String::from).to_vec();
    for id in site.column("list results", "id") {
        commands.extend(OF_FINDING.map(|command| command.replace("{}", &id)));
    }

    let mut outputs = Vec::new();
    for command in commands {
        let script = format!(
            "export DEPLOY_TOKEN={FROM_ENVIRONMENT}; {BINARY} {command}; find out -type f | xargs -r cat; rm -rf out"
        );
        outputs.push((command, text(&site.bash(&script).stdout)));
    }
    outputs
}

fn outputs_with(site: &Site, word: &str) -> Vec<String> {
    let outputs = all_outputs(site).into_iter();
    let with_word = outputs.filter(|(_, output)| output.contains(word));
    with_word.map(|(command, _)| command).collect()
}

const FROM_ENVIRONMENT: &str = "Vq3mZt81kLp0";
const OWN_WORD: &str = "warhead_yield";

/// One program with three findings, each of which quotes it.
fn site_with_quoted_program() -> Site {
    let assertion = format!("t: t.c:3: main: Assertion `{OWN_WORD} > 0' failed.\n");
    let refusal = format!("t.c:3:9: error: '{OWN_WORD}' undeclared (first use in this function)\n");
    let of_program = |row: Row| row.source("t.c").with("build", "gcc -fopenmp {source}");

    let site = Site::with(&[
        of_program(row("t").with("signal", "SIGABRT").with("stderr", assertion)),
        of_program(rejected("t", &refusal).version("13.1.0")),
        of_program(ice("t", "f").version("14.1.0")),
    ]);
    site.write_program(&format!("#pragma omp target\nassert({OWN_WORD} > 0);"));
    site
}

#[test]
fn a_withheld_program_is_in_no_output_of_any_of_its_findings() {
    let site = site_with_quoted_program();
    assert!(outputs_with(&site, OWN_WORD).len() > 15);

    let id = site.first_finding_id();
    site.ok(&format!(
        "answer {id} publish 'no, it is under an NDA' results"
    ));
    assert_eq!(outputs_with(&site, OWN_WORD), [""; 0]);
}

#[test]
fn only_a_plain_yes_of_its_author_or_one_that_settles_lifts_a_no() {
    let site = site_with_quoted_program();
    let answer = |text: &str| format!("answer {} publish {text} results", site.first_finding_id());
    let is_on_page = || site.ok("summary results --format html").contains(OWN_WORD);

    site.as_user("bob", &answer("'yes, once the NDA ends'"));
    assert!(!is_on_page());

    site.write_program(&format!("int {OWN_WORD};"));
    site.ok(&answer("yes"));
    assert!(!is_on_page());

    site.ok(&answer("yes --settle"));
    assert!(is_on_page());
}

#[test]
fn a_secret_is_in_no_output_however_it_is_given() {
    let secrets = [
        "k7Qp2xVb91mZ",
        "Zr8wq1Lm55",
        "h4Tt9sWq0cEe",
        "n2Bv7cXz4aSd",
        FROM_ENVIRONMENT,
    ];
    let [defined, argument, exported, in_address, _] = secrets;
    let message = format!("libgomp: cannot reach {}\n", secrets.join(" "));
    let failure = wrong("t")
        .source("t.c")
        .with("setup", [format!("export API_KEY={exported}")])
        .with("build", format!(r#"gcc -DTOKEN=\"{defined}\" {{source}}"#))
        .with(
            "run",
            format!("./a.out --password {argument} https://me:{in_address}@example.org"),
        )
        .with("exit", 1)
        .with("stdout", "")
        .with("stderr", message);
    let site = Site::with_program("#pragma omp target\n;", failure);

    assert_contains(&site.ok("show t results"), defined);
    let outputs = all_outputs(&site);
    for (command, output) in &outputs {
        assert!(!output.is_empty(), "{command}");
        for secret in secrets {
            assert!(!output.contains(secret), "{secret} in {command}");
        }
    }
}

#[test]
fn a_page_and_a_report_for_ci_name_no_colleague_and_keep_no_scrubbed_word() {
    let site = Site::with(&[ice("FALCON_77", "f")]);
    site.write(".offtriage/config.toml", "scrub = ['FALCON_\\d+']\n");
    site.as_user(
        "bettina",
        "mark FALCON_77 legal --note 'see /home/bettina/notes'",
    );

    assert_eq!(outputs_with(&site, "bettina"), [""; 0]);
    assert_eq!(outputs_with(&site, "FALCON_77"), [""; 0]);
}
