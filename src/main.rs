//! The `offtriage` program. All of its work is in the library.

fn main() -> std::process::ExitCode {
    offtriage::main()
}
