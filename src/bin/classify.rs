//! The `classify` stage as an executable of its own.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    weighbridge_cli::run::main("classify", weighbridge_classify::run)
}
