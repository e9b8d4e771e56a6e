fn main() -> std::process::ExitCode {
    cli::main(cluster::join)
}
