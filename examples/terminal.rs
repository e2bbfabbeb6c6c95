//! What the larger examples say on a terminal that may have gone away.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

/// Judges how printing the report went.
pub fn printed(written: io::Result<()>) -> Result<()> {
    match written {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot print the report"),
    }
}

/// Unlike `eprintln!`, does not panic when stderr is closed.
pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Prints an error as one line.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    complain(&format!("error: {error:#}"));
    ExitCode::FAILURE
}
