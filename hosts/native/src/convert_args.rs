//! The options of `convert`.

#[derive(clap::Args)]
pub(crate) struct ConvertArgs {}
