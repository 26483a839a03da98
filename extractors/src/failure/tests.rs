//! Tests of reading failures' text, and of which failures share a signature.

use super::{Failure, FailureKind, FailureText};

fn read(case: &str, text: &str) -> Failure {
    FailureText::of_report("", "", text).finish("Suite", case).unwrap()
}

/// Returns whether two texts give one signature when they come from different tests.
fn is_shared(one: &str, other: &str) -> bool {
    read("adds", one).signature.unwrap() == read("removes", other).signature.unwrap()
}

#[test]
fn signatures_never_change() {
    let failure = read("adds", "java.net.ConnectException: Connection refused");
    // FNV-1a of "connection\nrefused\ntype ConnectException\n".
    assert_eq!(failure.signature.unwrap(), "23fdfff2daf26098");
}

#[test]
fn the_kind_and_type_come_from_the_text() {
    use FailureKind::{Assertion, Crash, Error, Setup, Timeout};
    for (text, kind, exception) in [
        (
            "java.lang.AssertionError\n\tat a.B.c(B.java:1)",
            Some(Assertion),
            "java.lang.AssertionError",
        ),
        ("System.FormatException : no", Some(Error), "System.FormatException"),
        (
            "java.lang.Exception: test timed out after 5 milliseconds",
            Some(Timeout),
            "java.lang.Exception",
        ),
        (
            "java.net.SocketTimeoutException: Read timed out",
            Some(Error),
            "java.net.SocketTimeoutException",
        ),
        ("a.DbException: no\n\tat a.BTest.setUp(BTest.java:1)", Some(Setup), "a.DbException"),
        ("AssertionError [ERR_ASSERTION]: no", Some(Assertion), "AssertionError"),
        ("Error: expect(received).toBe(expected)", Some(Assertion), "Error"),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    g()\nsocket.timeout: x",
            Some(Error),
            "socket.timeout",
        ),
        (
            "    def test_a():\n>       assert 0\nE       assert 0\n\na.py:2: AssertionError",
            Some(Assertion),
            "AssertionError",
        ),
        (
            "Failure/Error: get\n\nNet::ReadTimeout:\n  slow\n# ./a.rb:1:in `get'",
            Some(Error),
            "Net::ReadTimeout",
        ),
        ("Failure/Error: expect(a).to eq(b)\n  Diff:\n# ./a.rb:1", Some(Assertion), ""),
        ("panic: boom [recovered]", Some(Crash), ""),
        ("Hunter: is not a type", None, ""),
    ] {
        let failure = read("adds", text);
        assert_eq!(
            (failure.kind, failure.exception.as_deref().unwrap_or("")),
            (kind, exception),
            "{text}"
        );
    }
}

#[test]
fn a_report_gives_a_type_only_if_it_is_one() {
    let read = |name| FailureText::of_report(name, "no", "").finish("", "a").unwrap().exception;
    assert_eq!(read("a.b.DoesNotExist").unwrap(), "a.b.DoesNotExist");
    for name in ["failure", "Failed", "toBe", "not ok", "ghp_a1B2c3D4e5Error", "s3cret"] {
        assert_eq!(read(name), None, "{name}");
    }
    assert_eq!(FailureText::of_report("", " ", "\n").finish("", "a"), None);
}

#[test]
fn one_cause_has_one_signature() {
    for (one, other) in [
        (
            "a.AException: a\n\tat a.A.a(A.java:1)\nCaused by: java.net.BindException: Port 80 in use",
            "a.BException: b\nCaused by: java.net.BindException: Port 8080 in use\n\tat a.B.b(B.java:2)",
        ),
        (
            "OSError: cannot open /tmp/a1/x for 'ann' at 0x7f",
            "OSError: cannot open /tmp/b/y for 'bo' at 0x80",
        ),
        ("OSError: no table for adds", "OSError: no table for removes"),
        (
            "java.lang.NullPointerException\n\tat a.Cart.lambda$sum$0(Cart.java:1)\n\tat a.T.adds(T.java:1)",
            "java.lang.NullPointerException\n\tat a.Cart.lambda$sum$1(Cart.java:9)\n\tat a.T.removes(T.java:2)",
        ),
        (
            "E   OSError: no route\nDuring handling of the above exception, another:\nE   AError: a",
            "E   OSError: no route\nThe above exception was the direct cause of:\nE   BError: b",
        ),
        (
            "a.DbException: disk full\n\tSuppressed: a.BException: b\n\tCaused by: a.CException: c",
            "a.DbException: disk full",
        ),
    ] {
        assert!(is_shared(one, other), "{one}");
    }
}

#[test]
fn generic_failures_of_unrelated_tests_differ() {
    for text in [
        "java.lang.AssertionError: expected:<1> but was:<2>\n\tat org.junit.Assert.fail(Assert.java:1)\n\tat a.Base.assertSame(Base.java:1)\n\tat a.T.CASE(T.java:1)",
        "java.lang.NullPointerException\n\tat java.base/java.util.Objects.hash(Objects.java:1)\n\tat a.T.CASE(T.java:1)",
        "java.lang.NullPointerException",
        "TypeError: Cannot read property 'a' of undefined\n    at Object.<anonymous> (test/a.js:1:2)",
        "Error: Timeout of 2000ms exceeded.\n    at wait (lib/wait.js:1:2)",
        "a_test.go:11: got 4, want 3",
        "thread 'main' panicked at src/lib.rs:3:9:\nassertion `left == right` failed",
    ] {
        assert!(
            !is_shared(&text.replace("CASE", "adds"), &text.replace("CASE", "removes")),
            "{text}"
        );
    }
    assert!(!is_shared("OSError: disk is full", "OSError: host is down"));
}

#[test]
fn a_signature_does_not_depend_on_what_could_be_a_credential() {
    for message in [
        "bad login 'SECRET'",
        "cannot use \"a \"SECRET\" b\" here",
        "cannot use 'SECRET",
        "cannot use pin=SECRET now",
        "cannot use pin = SECRET",
        "the password is SECRET",
        "no API_KEY: SECRET",
        "the \"password\" is SECRET",
        "the [token] was SECRET",
        "Authorization: Bearer SECRET",
        "cannot reach https://ann:SECRET@example.org/",
        "cannot reach ann:SECRET@example.org",
        "cannot run mysql -p SECRET",
        "cannot use SECRET2",
        "cannot use {pin: SECRET}",
        "expected:<SECRET> but was:<a>",
    ] {
        let signature = |secret| {
            let message = message.replace("SECRET", secret);
            let in_message = read("adds", &format!("OSError: {message}")).signature;
            let title = message.replace(['<', '>'], "'");
            (in_message, read(&title, "AssertionError").signature)
        };
        assert_eq!(signature("hunter"), signature("swordfish"), "{message}");
    }
}

#[test]
fn a_long_message_is_cut() {
    let message = read("adds", &"é".repeat(5000)).message.unwrap();
    assert_eq!(message, "é".repeat(499));
    assert_eq!(read("adds", &"a\n".repeat(5000)).message.unwrap(), "a\na\na\na\na");
}
