use rgcn_check::{Flags, check};

/// Flags, checks, an input that passes and one that does not.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("", "CHECK: a  b\nCHECK: c", "a\tb\r\nc", "c\na b"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a\nb", "a\n\nb"),
    ("", "CHECK: a\nCHECK-SAME: b", "a b", "a\nb"),
    ("", "CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", "a\nx\n\nb"),
    ("", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x", "a x b"),
    ("", "CHECK-COUNT-2: a\nCHECK-NOT: a", "a a", "a a a"),
    ("", "CHECK-DAG: a\nCHECK-DAG: a\nCHECK-DAG: b", "b a a", "b a"),
    ("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a b x", "b a"),
    ("", "CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:", "f: a g:", "f: g: a"),
    ("", "CHECK: {{v(1|12)}}\nCHECK-NOT: 2", "v12", "v1 2"),
    ("", "CHECK: [[R:v[0-9]+]], [[R]]{{$}}\nCHECK: [[R]]", "v1, v2\nv3, v3\nv3", "v1, v12\nv1"),
    ("", "CHECK: s[[[#N:]]:\nCHECK-SAME: [[#N + 1]]]", "s[2:3]", "s[2:4]"),
    ("", "CHECK: [[#%x,N:]]\nCHECK: [[#mul(N, 2)]] [[@LINE]]", "a 14 2", "a 20 2"),
    ("", "CHECK{LITERAL}: [[a]]\nCOM: CHECK: b", "[[a]]", "a"),
    ("-check-prefixes=A,B -DX=7", "A: [[X]]\nCHECK: no\nB-NEXT: b", "7\nb", "7"),
    ("--implicit-check-not=x", "CHECK: a x", "a x", "a x x"),
    ("--enable-var-scope", "CHECK: [[$G:.]]\nCHECK-LABEL: f\nCHECK: [[$G]]", "a f a", "a f b"),
    ("--match-full-lines --ignore-case", "CHECK: a", " A ", "a b"),
];

fn flags(arguments: &str) -> Flags {
    Flags::parse(arguments.split_whitespace()).unwrap()
}

#[test]
fn each_directive_accepts_and_rejects() {
    for (arguments, checks, good, bad) in CASES {
        assert_eq!(check(checks, good, &flags(arguments)), Ok(()), "{checks}");
        assert!(check(checks, bad, &flags(arguments)).is_err(), "{checks}");
    }
}

#[test]
fn malformed_checks_never_pass() {
    for checks in [
        "",
        "CHECK:",
        "CHECK-NEXT: a",
        "CHECK: {{(a}}",
        "CHECK: [[X]]",
        "CHECK-NOT: [[X]]",
        "CHECK-DAG-NOT: b",
    ] {
        assert!(check(checks, "a", &flags("")).is_err(), "{checks}");
    }
    assert!(
        check(
            "CHECK: [[X:a]]\nCHECK-LABEL: f\nCHECK: [[X]]",
            "a f a",
            &flags("--enable-var-scope")
        )
        .is_err()
    );
    assert!(check("A: a", "a", &flags("-check-prefixes=A,B")).is_err());
}

#[test]
fn a_failure_shows_what_was_expected_beside_what_came() {
    let failure = check("CHECK: a\nCHECK-NEXT: b", "a\nc\n", &flags("")).unwrap_err();
    assert_eq!(failure.line, Some(2));
    assert!(
        failure.message.contains("expected: CHECK-NEXT: b")
            && failure.message.contains("got:    2 | c")
    );
}

#[test]
fn a_pattern_that_would_take_too_long_is_an_error() {
    let ways = "CHECK: [[A:a*]][[B:a*]][[C:a*]][[A]][[B]][[C]]b";
    for (checks, expected) in
        [(ways, "too many ways"), ("CHECK: {{((a{255}){255}){255}b}}", "too much")]
    {
        let failure = check(checks, &"a".repeat(500), &flags("")).unwrap_err();
        assert!(failure.message.contains(expected), "{}", failure.message);
    }
}
