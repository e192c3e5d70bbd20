//! Runs a user's command on some input, for a limited time and never longer than this process.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Keeps a command that never stops talking from filling the disk.
const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// The wait between looks at the command grows from the first to the last, so a quick one is not held up.
const FIRST_WAIT: Duration = Duration::from_micros(250);
const LAST_WAIT: Duration = Duration::from_millis(10);

/// What becomes of a command's stderr.
#[derive(Clone, Copy, PartialEq)]
pub enum Errors {
    /// It goes to ours.
    Shown,
    /// It is thrown away.
    Hidden,
}

/// Why a command gave no answer. As text, it completes "the command failed".
#[derive(Debug)]
pub enum Failure {
    /// The system could not run it.
    Io(io::Error),
    /// It ended with an error.
    Status(ExitStatus),
    /// It printed too much.
    TooLong,
    /// It took longer than this.
    TimedOut(Duration),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Io(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Io(error) => write!(out, "to run: {error}"),
            Failure::Status(status) => match status.code() {
                Some(code) => write!(out, "with status {code}"),
                None => write!(out, "with {status}"),
            },
            Failure::TooLong => write!(out, "to keep its answer within {} MiB", MAX_ANSWER_BYTES >> 20),
            Failure::TimedOut(time) => write!(out, "to answer within {} seconds", time.as_secs_f64()),
        }
    }
}

/// Runs `line` in the shell with `input` on its stdin, and returns what it prints.
pub fn run(line: &str, input: &[u8], time_allowed: Duration, errors: Errors) -> Result<Vec<u8>, Failure> {
    let mut running = Running::start(line, input, errors)?;
    let outcome = running.wait(time_allowed);
    running.end(&outcome);
    outcome
}

/// A command at work.
struct Running {
    shell: Child,
    answer: File,
    /// Leads the command's process group, and ends that group if its stdin closes without a line. The system
    /// closes it however we end, so no signal needs a handler.
    #[cfg(unix)]
    watchdog: Child,
}

impl Running {
    fn start(line: &str, input: &[u8], errors: Errors) -> io::Result<Self> {
        // With files in place of pipes, neither side can block the other. They have no names.
        let mut question = tempfile::tempfile()?;
        question.write_all(input)?;
        question.rewind()?;
        let answer = tempfile::tempfile()?;
        let mut command = shell_command(line);
        command.stdin(question).stdout(answer.try_clone()?);
        if errors == Errors::Hidden {
            command.stderr(Stdio::null());
        }
        #[cfg(unix)]
        let watchdog = watch(&mut command)?;
        Ok(Running {
            shell: command.spawn()?,
            answer,
            #[cfg(unix)]
            watchdog,
        })
    }

    /// Waits for the answer.
    fn wait(&mut self, time_allowed: Duration) -> Result<Vec<u8>, Failure> {
        let started = Instant::now();
        let mut wait = FIRST_WAIT;
        loop {
            let status = self.shell.try_wait()?;
            if self.answer.metadata()?.len() > MAX_ANSWER_BYTES {
                return Err(Failure::TooLong);
            }
            match status {
                Some(status) if status.success() => break,
                Some(status) => return Err(Failure::Status(status)),
                None if started.elapsed() >= time_allowed => return Err(Failure::TimedOut(time_allowed)),
                None => std::thread::sleep(wait),
            }
            wait = wait.mul_f32(1.25).min(LAST_WAIT);
        }
        let mut answer = Vec::new();
        self.answer.rewind()?;
        self.answer.read_to_end(&mut answer)?;
        Ok(answer)
    }

    /// Ends all that a failed command started. A server that a successful one started is left running.
    /// Each child is waited for, or thousands of runs would fill the system's table of processes.
    #[cfg(unix)]
    fn end(mut self, outcome: &Result<Vec<u8>, Failure>) {
        use nix::sys::signal::{Signal, killpg};
        match outcome {
            Ok(_) => {
                if let Some(stdin) = &mut self.watchdog.stdin {
                    let _ = stdin.write_all(b"\n");
                }
                let _ = self.watchdog.wait();
            }
            Err(Failure::Status(_)) => {
                let _ = killpg(nix::unistd::Pid::from_raw(self.watchdog.id() as i32), Signal::SIGKILL);
                let _ = self.watchdog.wait();
            }
            // The watchdog gives a command that is still at work a second to tidy up.
            Err(_) => {
                let _ = std::thread::Builder::new().spawn(move || {
                    let _ = self.watchdog.wait();
                    let _ = self.shell.wait();
                });
            }
        }
    }

    /// Ends a command that is still at work.
    #[cfg(not(unix))]
    fn end(mut self, _outcome: &Result<Vec<u8>, Failure>) {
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
    fn a_command_that_overruns_its_time_or_its_size_fails() {
        let failure = |line, time| run(line, b"", time, Errors::Hidden).unwrap_err().to_string();
        assert_eq!(failure("sleep 60", Duration::ZERO), "to answer within 0 seconds");
        assert_eq!(failure("yes", Duration::from_secs(180)), "to keep its answer within 16 MiB");
    }
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    const LONG_ENOUGH: Duration = Duration::from_secs(180);

    #[test]
    fn cmd_gets_the_line_with_its_quotation_marks_and_the_input() {
        let answer = |line| run(line, b"one\r\ntwo\r\n", LONG_ENOUGH, Errors::Shown).unwrap();
        assert_eq!(answer(r#"echo "a & b""#), b"\"a & b\"\r\n");
        assert_eq!(answer(r#""find" "two""#), b"two\r\n");
    }

    #[test]
    fn a_command_that_fails_gives_its_status() {
        assert_eq!(run("exit 3", b"", LONG_ENOUGH, Errors::Hidden).unwrap_err().to_string(), "with status 3");
    }
}
