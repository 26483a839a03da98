#[test]
fn runs_itself() {
    let program = std::env::current_exe().unwrap();
    std::process::Command::new(program).arg("smoke").status().unwrap();
}

#[test]
fn smoke() {}
