//! `spmv fetch`: the only code that uses the network.

mod archive;
mod download;
mod request;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use download::Mirror;
use spmv_matrices::{SUITES, Suite};
use spmv_report::keyed::distinct;
use spmv_report::records::Shard;
use spmv_report::text::plain;

use crate::exit::{Commentary, Exit};
use crate::options::duration;
use crate::source::{Cache, Member};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Matrices, as Group/name
    #[arg(value_name = "NAME", required_unless_present = "suite")]
    names: Vec<String>,
    /// Every matrix of a suite
    #[arg(long, value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suite: Option<String>,
    /// Only what `bench` would take with the same names and shard
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The server, which has MM/Group/name.tar.gz under this address
    #[arg(
        long,
        env = "SPMV_MIRROR",
        hide_env_values = true,
        value_name = "URL",
        default_value = "https://sparse.tamu.edu"
    )]
    mirror: String,
    /// Give up an attempt when the server is silent for this long: seconds, or as 2m
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = duration)]
    timeout: Duration,
    /// Further attempts after a failure that may pass
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u32).range(..=100))]
    retries: u32,
    #[command(flatten)]
    cache: Cache,
}

/// Prints the path of each matrix that is in the cache afterwards. One that fails does not stop the others.
pub(crate) fn run(arguments: &Arguments) -> Result<Exit> {
    let Arguments { mirror, timeout, retries, cache, .. } = arguments;
    ensure!(
        ["http://", "https://"].iter().any(|scheme| mirror.starts_with(scheme)),
        "--mirror must start with https:// or http://"
    );
    let mut mirror: Mirror<'_> = Mirror {
        address: mirror.trim_end_matches('/'),
        timeout: *timeout,
        retries: *retries,
        busy_until: Instant::now(),
    };
    let members: Vec<Member> = arguments.members()?;
    if members.is_empty() {
        say!("There is nothing to fetch.");
    }
    let mut failures: usize = 0;
    for member in &members {
        let file: PathBuf = cache.file_of(member)?;
        match if file.is_file() { Ok(()) } else { mirror.fetch(member, &cache.folder()?, &file) } {
            Ok(()) => writeln!(Commentary, "{}", file.display())?,
            Err(error) => {
                say!("error: {member}: {}", plain(&format!("{error:#}")));
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} matrices could not be fetched", members.len());
    Ok(Exit::Fine)
}

impl Arguments {
    fn members(&self) -> Result<Vec<Member>> {
        let named = |name: &String| {
            Member::find(name.trim()).with_context(|| {
                format!(
                    "`{}` is not a SuiteSparse name, which is Group/name, as in Williams/cant",
                    plain(name)
                )
            })
        };
        let mut members: Vec<Member> = self.names.iter().map(named).collect::<Result<_>>()?;
        let suite: Option<&Suite> = SUITES.iter().find(|suite| Some(suite.name) == self.suite.as_deref());
        // A suite's generated matrices need no download.
        let of_suite: Vec<Member> = suite
            .into_iter()
            .flat_map(|suite| suite.matrices)
            .filter_map(|name| Member::find(name))
            .collect();
        // In a benchmark's order, so that the shards agree.
        members.retain(|member| !of_suite.contains(member));
        members.extend(of_suite);
        Ok(Shard::of(self.shard, distinct(members, Member::clone)).collect())
    }
}
