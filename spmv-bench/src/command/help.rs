//! What `--help` says after the flags.

use clap::Command;

pub(super) const OVERVIEW: &str = "\
Examples:
  spmv bench my.mtx          which kernel is fastest on this matrix
  spmv help bench            each command has examples of its own

Exit status: 0 fine, 1 a wrong result, a failed kernel or solve or a regression, 2 bad usage or input,
3 nothing ran, nothing was compared or a comparison was inconclusive, 130 interrupted.";

const MATRIX: &str = "

MATRIX is a file (Matrix Market, an edge list, SciPy's .npz or a SuiteSparse .tar.gz; text may be in
gzip), - for standard input, a catalogue name such as sample-laplacian, a fetched SuiteSparse matrix
such as Williams/cant, or a generator: grid2d:W, grid3d:W, stencil27:W, fem:W, mesh:N, rmat:SCALE,
random:N:PER_ROW, wheel:SPOKES, dense:ROWSxCOLS, sym:MATRIX, repeat:N:MATRIX, hollow:N:MATRIX.
An edge list counts from 0 unless it says otherwise. from1:FILE counts its vertices from 1, and
triplets:FILE its rows and columns, as MATLAB does.";

/// Each is a line of arguments, the first of which is a command.
const EXAMPLES: &[&str] = &[
    "list --json",
    "info my.mtx",
    "info rmat:16 --json",
    "generate fem:20 --out fem.mtx.gz",
    "generate from1:edges.csv --out graph.npz",
    "multiply my.mtx --x x.mtx --out y.mtx",
    "multiply my.npz --x x.npy --out y.npy",
    "solve my.mtx --b b.npy --out x.npy",
    "solve my.mtx --preconditioner ic0 --tolerance 1e-10",
    "check my.mtx --kernels cpu-auto --k 1,8",
    "bench my.mtx --k 1,8 --precision f32,f64",
    "bench my.mtx --k 1 --sweep",
    "bench my.mtx --k 1 --plugin ./mine.so",
    "bench --suite large --rounds-only --resume",
    "bench --workload triangular my.mtx --triangle lower,upper",
    "bench --workload cg grid3d:100 --values laplacian --preconditioner jacobi,ic0",
    "bench --workload graph rmat:16",
    "bench --workload particles --scenario mixed",
    "report shard-1 shard-2 --out merged",
    "fetch Williams/cant",
    "fetch --suite williams",
    "gate --base main",
    "gate --plugin new/mine.so --base-plugin old/mine.so",
    "compare old-run new-run",
    "history trends --add spmv-results",
    "completions bash",
];

pub(super) fn with_examples(command: Command) -> Command {
    command.mut_subcommands(|command| {
        let own = EXAMPLES.iter().filter(|line| line.split(' ').next() == Some(command.get_name()));
        let examples: String = own.map(|line| format!("\n  spmv {line}")).collect();
        let takes_matrix: bool =
            command.get_positionals().any(|word| word.get_id().as_str().starts_with("matri"));
        command.after_help(format!("Examples:{examples}{}", if takes_matrix { MATRIX } else { "" }))
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::super::Arguments;
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let command = with_examples(Arguments::command());
        for own in command.get_subcommands().filter(|own| !own.is_hide_set()) {
            assert!(own.get_after_help().unwrap().to_string().contains("\n  spmv "), "{own}");
        }
        for line in EXAMPLES {
            command.clone().try_get_matches_from(["spmv"].into_iter().chain(line.split(' '))).unwrap();
        }
    }
}
