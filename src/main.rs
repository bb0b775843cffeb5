fn main() -> std::process::ExitCode {
    offtriage::main()
}
