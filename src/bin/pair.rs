//! The `pair` stage as an executable of its own.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    weighbridge_cli::run::main("pair", weighbridge_archive::run_pair)
}
