fn main() -> std::process::ExitCode {
    failfirst::cli::run()
}
