#[cfg(feature = "broken")]
compile_error!("no templates");

#[test]
fn flaky() {
    assert!(std::fs::File::create_new("tried").is_err());
}

#[test]
#[ignore]
fn prints() {}

#[test]
fn renders() {
    if std::env::var_os("CRASH").is_some() {
        std::process::abort();
    }
}

#[test]
fn scrolls() {}
