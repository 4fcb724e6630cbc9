//! `convert`.

use anyhow::{Result, bail};

use crate::cli::Threads;
use crate::convert_args::ConvertArgs;
use crate::files::Files;

pub(crate) fn convert(_: &ConvertArgs, _: &Threads, _: &Files) -> Result<()> {
    bail!("`convert` has no writers yet")
}
