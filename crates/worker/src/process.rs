//! Runs the worker, for a limited time and never longer than this process.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use weighbridge_cli::run::{Result, Stop};
use weighbridge_shunt::claims::MAX_WORKER_TIME;

/// Keeps a worker that never stops talking from filling the disk.
const MAX_ANSWER_BYTES: u64 = 16 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Gives `prompt` to the command in `WEIGHBRIDGE_WORKER` on its stdin, and returns what that prints.
pub fn ask(prompt: &[u8]) -> Result<Vec<u8>> {
    let worker = std::env::var("WEIGHBRIDGE_WORKER").unwrap_or_default();
    if worker.is_empty() {
        let advice = "set WEIGHBRIDGE_WORKER to a command that reads a prompt on stdin";
        return Err(Stop::Usage(format!("{advice}, such as 'claude -p --model haiku'")));
    }
    let answer = run(&worker, prompt, MAX_WORKER_TIME)
        .map_err(|error| Stop::Failed(format!("the worker failed {error}")))?;
    if answer.trim_ascii().is_empty() {
        return Err(Stop::Failed("the worker gave no answer".into()));
    }
    Ok(answer)
}

/// The error completes "the worker failed".
fn run(worker: &str, prompt: &[u8], time_allowed: Duration) -> std::result::Result<Vec<u8>, String> {
    let to_run = |error: io::Error| format!("to run: {error}");
    let mut running = Running::start(worker, prompt).map_err(to_run)?;
    let started = Instant::now();
    loop {
        let status = running.shell.try_wait().map_err(to_run)?;
        if running.answer.metadata().map_err(to_run)?.len() > MAX_ANSWER_BYTES {
            return Err(format!("to keep its answer within {} MiB", MAX_ANSWER_BYTES >> 20));
        }
        match status {
            Some(status) if status.success() => return running.finish().map_err(to_run),
            Some(status) => {
                return Err(status
                    .code()
                    .map_or(format!("with {status}"), |code| format!("with status {code}")));
            }
            None if started.elapsed() >= time_allowed => {
                return Err(format!("to answer within {} seconds", time_allowed.as_secs()));
            }
            None => std::thread::sleep(POLL_INTERVAL),
        }
    }
}

/// A worker at work. Dropping this ends it.
struct Running {
    shell: Child,
    answer: File,
    /// Leads the worker's process group, and ends that group if its stdin closes without a line. The system
    /// closes it however we end, so no signal needs a handler.
    #[cfg(unix)]
    watchdog: Child,
}

impl Running {
    fn start(worker: &str, prompt: &[u8]) -> io::Result<Self> {
        // With files in place of pipes, neither side can block the other. They have no names.
        let mut question = tempfile::tempfile()?;
        question.write_all(prompt)?;
        question.rewind()?;
        let answer = tempfile::tempfile()?;
        let mut command = shell_command(worker);
        command.stdin(question).stdout(answer.try_clone()?);
        #[cfg(unix)]
        let watchdog = watch(&mut command)?;
        Ok(Running {
            shell: command.spawn()?,
            answer,
            #[cfg(unix)]
            watchdog,
        })
    }

    /// Returns the answer. A server that the worker started is left running.
    fn finish(mut self) -> io::Result<Vec<u8>> {
        #[cfg(unix)]
        if let Some(stdin) = &mut self.watchdog.stdin {
            let _ = stdin.write_all(b"\n");
        }
        let mut answer = Vec::new();
        self.answer.rewind()?;
        self.answer.read_to_end(&mut answer)?;
        Ok(answer)
    }
}

#[cfg(not(unix))]
impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.shell.try_wait() {
            // `kill` would end only the shell, and not what it started.
            let _ =
                Command::new("taskkill").args(["/F", "/T", "/PID", &self.shell.id().to_string()]).output();
        }
    }
}

/// Starts a watchdog, and makes `command` join its process group.
#[cfg(unix)]
fn watch(command: &mut Command) -> io::Result<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    let script = "trap '' TERM HUP; read -r line || { kill -s TERM 0; sleep 1; kill -s KILL 0; }";
    let mut watchdog = shell_command(script);
    watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let watchdog = watchdog.process_group(0).spawn()?;
    command.process_group(watchdog.id() as i32);
    Ok(watchdog)
}

#[cfg(unix)]
fn shell_command(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

#[cfg(windows)]
fn shell_command(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    // With /S, cmd removes the outer quotation marks and leaves the others as they are.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_worker_that_overruns_its_time_or_its_size_fails() {
        assert_eq!(run("sleep 60", b"", Duration::ZERO).unwrap_err(), "to answer within 0 seconds");
        assert_eq!(run("yes", b"", MAX_WORKER_TIME).unwrap_err(), "to keep its answer within 16 MiB");
    }
}
