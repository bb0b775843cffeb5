//! `workaround` and `investigate`, on a compiler with a planted bug.

mod common;

use common::*;

fn site_with_bug(bug: &str, source: &str) -> (Site, String) {
    let site = Site::new();
    site.plant_release("gcc-90", "90.1.0", bug);

    let id = site.capture_scale(source);
    (site, id)
}

#[test]
fn a_patch_applies_to_the_users_tree_and_the_application_then_passes() {
    let source = SCALE.replace('\n', "\r\n");
    let (site, id) = site_with_bug(CRASHES_ON_COLLAPSE, &source);

    let found = site.planted_objects(&format!("workaround {id} results -o out --yes"));
    assert_eq!(found[0]["kind"], "patch");
    assert_eq!(found[0]["last_resort"], false);
    assert_eq!(site.read("app/scale.c"), source);

    let script = "cd app && git apply ../out/workaround-1.patch && sh build.sh && ./app";
    let output = site.with_planted(script);
    assert!(output.status.success(), "{output:?}");

    let patched = site.read("app/scale.c");
    assert_contains(&patched, "#pragma omp target parallel for map(a[0:4])\r\n");
    assert_contains(&patched, "Works around GCC 90.1.0: expand_omp_for");

    for command in [
        format!("show {id} results"),
        format!("report {id} results"),
        "summary results --format html".into(),
    ] {
        assert_contains(&site.ok(&command), "collapse(2)");
        assert_contains(&site.ok(&command).to_lowercase(), "workaround");
    }
}

#[test]
fn one_optimisation_is_turned_off_for_one_file() {
    let bug = "grep -q pragma $file && [[ $flags == *-O2* && $flags != *-fno-tree-pre\\ * && $flags != *-O[01]* ]] && crash";
    let (site, id) = site_with_bug(bug, SCALE);

    let found = site.planted_objects(&format!("workaround {id} results -o out --yes"));
    assert_eq!(found[0]["flags"].to_string(), r#"["-fno-tree-pre"]"#);
    assert_eq!(found[0]["files"].to_string(), r#"["scale.c"]"#);

    let shown = site.ok(&format!("show {id} results"));
    assert_contains(&shown, "scale.o: CFLAGS += -fno-tree-pre");
    assert_contains(&shown, "set_property(SOURCE scale.c");
}

#[test]
fn giving_up_the_region_is_only_a_last_resort() {
    let (site, id) = site_with_bug("grep -q 'pragma omp' $file && crash", SCALE);

    let found = site.planted_objects(&format!("workaround {id} results -o out --yes"));
    let mut patches = found.iter().filter(|own| own["kind"] == "patch").peekable();

    assert!(patches.peek().is_some());
    assert!(patches.all(|patch| patch["last_resort"] == true));
}

#[test]
fn a_mistake_of_the_program_gets_its_mend_and_no_workaround() {
    let lost = "void scale(int a[4][4]) {\n  int factor = 0;\n#pragma omp target\n  factor = 3;\n  a[3][3] *= factor;\n}\n";
    let (site, id) = site_with_bug(":", lost);

    let output = site.with_planted(&format!("$OT workaround {id} results -o out --yes"));
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&text(&output.stderr), "map(tofrom: factor)");

    let found = site
        .planted_objects(&format!("investigate {id} results -o out --yes"))
        .remove(0);
    assert_eq!(found["cause"], "mapping");
    assert!(found["report"].is_null());
    assert_contains(&site.read("out/README.md"), "nothing, since no compiler");
}

#[test]
fn an_investigation_answers_five_questions_and_its_report_reproduces() {
    let (site, id) = site_with_bug(CRASHES_ON_COLLAPSE, SCALE);

    site.write("out/README.md", "mine");
    assert_contains(
        &site.error(&format!("investigate {id} results -o out --yes")),
        "is there already",
    );
    assert_eq!(site.read("out/README.md"), "mine");

    let found = site
        .planted_objects(&format!("investigate {id} results -o new --yes"))
        .remove(0);
    assert_eq!(found["cause"], "compiler");
    assert_eq!(found["locations"][0]["line"], 3);

    let readme = site.read("new/README.md");
    let answers = [
        "the compiler",
        "scale.c:3",
        "workaround-1.patch",
        "no catalogue",
        "report/draft.txt",
    ];
    for (line, answer) in readme.lines().zip(answers) {
        assert_contains(line, answer);
    }

    let reproduced = site.with_planted("cd new/reduced && bash repro.sh 2>&1");
    assert_contains(
        &text(&reproduced.stdout),
        "internal compiler error: in expand_omp_for",
    );
}

#[test]
fn a_withheld_programs_patch_is_on_no_page_and_in_no_draft() {
    let (site, id) = site_with_bug(CRASHES_ON_COLLAPSE, SCALE);
    site.planted_objects(&format!("workaround {id} results -o out --yes"));
    site.ok(&format!("answer {id} publish no results"));

    for command in [
        format!("report {id} results"),
        "summary results --format html".into(),
    ] {
        assert_lacks(&text(&site.run(&command).stdout), "collapse(2)");
    }
}

#[test]
fn one_key_works_round_it_and_another_does_all_the_rest() {
    let (site, id) = site_with_bug(CRASHES_ON_COLLAPSE, SCALE);
    let path = format!(
        "PATH={}:{}",
        site.path("bin").display(),
        site.environment()["PATH"]
    );

    for (key, question, ending) in [
        ("=", "Look for a workaround?", "Workaround 1"),
        ("*", "Investigate it?", "All this is in"),
    ] {
        let mut screen = Screen::open_with(&site, "results", &[&path]);
        screen.wait_for("scale.c");
        screen.send(key);
        screen.wait_for(question);
        screen.send("y");
        screen.wait_for(ending);
    }
    assert_contains(
        &site.read(&format!("offtriage-{id}/README.md")),
        "workaround-1.patch",
    );
}
