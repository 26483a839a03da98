//! Tests of which texts are masked as credentials, and which are left alone.

use proptest::prelude::*;

use super::{mask, mask_variable};

#[test]
fn a_credential_is_masked_and_the_rest_is_kept() {
    for (text, masked) in [
        ("jdk8 DB_PW=hunter1 DB=h2", "jdk8 DB_PW=*** DB=h2"),
        ("test (PGPASS=hunter2, linux)", "test (PGPASS=***, linux)"),
        ("NEO4J_AUTH=neo4j/hunter", "NEO4J_AUTH=***"),
        ("curl -u admin:hunter3 -s", "curl -u *** -s"),
        ("[--user='admin:two words']", "[--user='***']"),
        ("Authorization: Basic hunter4", "Authorization: Basic ***"),
        (r#"{"authorization": "Bearer hunter"}"#, r#"{"authorization": "***"}"#),
        ("sends Bearer hunter4", "sends Bearer ***"),
        ("sends Basic ZmFrZTpmYWtl", "sends Basic ***"),
        ("X-Api-Key: hunter4", "X-Api-Key: ***"),
        ("test_db[postgres://ci:hunter5@db/x]", "test_db[postgres://***@db/x]"),
        ("redis://:hun@ter@db amqp://ci:hun/ter@mq", "redis://***@db amqp://***@mq"),
        ("ci:hunter@10.0.0.1 password=1234", "***@10.0.0.1 password=***"),
        ("https://example.org/a?sv=1&sig=hunter", "https://example.org/a?sv=1&sig=***"),
        ("ci:hunter@tcp(db:3306)/x", "***@tcp(db:3306)/x"),
        ("deploys to ci:hunter@db.example.com", "deploys to ***@db.example.com"),
        ("UPLOAD=aB3aB3aB3aB3aB3aB3aB3,jdk=8", "UPLOAD=***,jdk=8"),
        ("test_login[password=hunter]", "test_login[password=***]"),
        ("test_login[password=h(u]n,t;e&r]", "test_login[password=***]"),
        ("?user=a&password=hünter&db=x", "?user=a&password=***&db=x"),
        ("Server=db;Pwd=hunter;Uid=a", "Server=db;Pwd=***;Uid=a"),
        (r#"Login(user: "a", password: "two \" words")"#, r#"Login(user: "a", password: "***")"#),
        ("{'apiKey': 'hunter', 'n': 1}", "{'apiKey': '***', 'n': 1}"),
        ("-Ddb.pass=x -Ddb=h2 --password x", "-Ddb.pass=*** -Ddb=h2 --password ***"),
        ("mysql -h db -phunter shop", "mysql -h db -p*** shop"),
    ] {
        assert_eq!(mask(text), masked);
        assert_eq!(mask(masked), masked);
    }
}

#[test]
fn a_well_known_token_needs_no_label() {
    let filler = "FAKE".repeat(9);
    for prefix in ["ghp_", "github_pat_", "glpat-", "xoxb-", "AKIA", "AIza", "sk-", "npm_", "hf_"] {
        assert_eq!(mask(&format!("test_push[{prefix}{filler}]")), "test_push[***]");
    }
    assert_eq!(mask(&format!("reads eyJ{filler}.{filler}.{filler} twice")), "reads *** twice");
}

#[test]
fn an_ordinary_name_is_left_alone() {
    for name in [
        "org.shop.Http2OAuth2PasswordGrantTokenEndpointIT",
        "tests/test_password.py::test_password_reset",
        "auth::token::tests::expires",
        "test_login[password=]",
        "test_login[password=None]",
        "test_sort[key=len]",
        "test_pad[pad_token_id=5, pass_rate=0.5, should_pass=maybe, 12:30@UTC]",
        "filter(lowpass=20, token_type=bearer, auth=ldap)",
        "test_hash[da39a3ee5e6b4b0d3255bfef95601890afd80709]",
        "Reads(System.String, Culture=neutral, PublicKeyToken=b77a5c561934e089)",
        "passes if --passWithNoTests is given",
        "parses mailto:ann@example.com and debian:11@sha256:0a1b",
        "token: rejects a stale one",
        "Authorization: denies guests",
        "Bearer tokens expire, Basic auth works",
        "spec/token_spec.rb:12",
        "clones ssh://git@example.com/a and http://example.com:80/a@b",
        "docker run -u 1000:1000 mysql -p 3306:3306",
    ] {
        assert_eq!(mask(name), name);
    }
}

#[test]
fn a_variable_is_judged_by_its_name_and_by_its_value() {
    for name in [
        "GH_PAT",
        "AWS_ACCESS_KEY_ID",
        "PGPASSWORD",
        "PASSWORD_DB",
        "GH_TOKEN_RO",
        "token2",
        "DB_PASS_PROD",
        "API_KEY_STAGING",
        "KEY_2",
        "DB_PW",
        "PGPASS",
        "NPM_AUTH",
        "SENTRY_DSN",
    ] {
        assert_eq!(mask_variable(name, "two words"), "***", "{name}");
    }
    let random = "aB3".repeat(8);
    for (name, value, masked) in [
        ("UPLOAD", random.as_str(), "***"),
        ("A", "[secure]", "***"),
        ("NOTIFY", &format!("https://example.org/{random}"), "https://example.org/***"),
        ("PATH_STYLE", "unix", "unix"),
        ("TOKENIZER", "standard", "standard"),
        ("KEY_SIZE", "2048", "2048"),
        ("USE_AUTH", "true", "true"),
        ("SUITE", "Http2ConnectionPoolTest", "Http2ConnectionPoolTest"),
    ] {
        assert_eq!(mask_variable(name, value), masked);
    }
}

proptest! {
    #[test]
    fn no_text_panics(text in r#"(password|-u |://|--pw |Bearer |mysql -p|[=:@ "'\\()é\u{a0}a1,]){0,12}"#) {
        mask(&text);
    }
}
