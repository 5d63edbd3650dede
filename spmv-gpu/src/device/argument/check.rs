//! Has nvcc compare an argument's layout with that of the kernels' parameter. It needs no GPU.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::Argument;
use crate::device::DevicePointer;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// A number or a pointer within an argument.
#[derive(Clone)]
pub(crate) struct Leaf {
    /// As `.product.rows` or `.bins[2].end_row`.
    path: String,
    offset: usize,
    size: usize,
    /// The C++ type trait that holds for it.
    kind: &'static str,
}

/// What an argument is made of.
pub(crate) trait Field {
    fn leaves(path: &str, offset: usize) -> Vec<Leaf>;
}

/// The leaves of the field that `_select` gives.
pub(crate) fn leaves_of<S, F: Field>(_select: fn(&S) -> &F, path: &str, offset: usize) -> Vec<Leaf> {
    F::leaves(path, offset)
}

macro_rules! leaves {
    ($($(for<$element:ident>)? [$type:ty] $kind:literal),*) => {$(
        impl $(<$element>)? Field for $type {
            fn leaves(path: &str, offset: usize) -> Vec<Leaf> {
                vec![Leaf { path: path.to_owned(), offset, size: size_of::<Self>(), kind: $kind }]
            }
        }
    )*};
}

leaves!([u32] "unsigned", [usize] "unsigned", [f32] "floating_point", [f64] "floating_point");
leaves!(for<E> [DevicePointer<E>] "pointer");

impl<F: Field, const N: usize> Field for [F; N] {
    fn leaves(path: &str, offset: usize) -> Vec<Leaf> {
        (0..N).flat_map(|at| F::leaves(&format!("{path}[{at}]"), offset + at * size_of::<F>())).collect()
    }
}

/// An argument in one precision.
pub(crate) struct Layout {
    size: usize,
    leaves: Vec<Leaf>,
    functions: &'static [(&'static str, &'static str)],
    is_taken_by: fn(&str, &str) -> bool,
}

impl Layout {
    pub(crate) fn of<A: Argument + Field>() -> Self {
        Self {
            size: size_of::<A>(),
            leaves: A::leaves("", 0),
            functions: A::FUNCTIONS,
            is_taken_by: A::is_taken_by,
        }
    }

    /// C++ that compiles only if `function` takes this.
    fn assertions(&self, function: &str) -> String {
        let (theirs, size): (String, usize) = (format!("decltype(parameter_of({function}))"), self.size);
        let leaf = |Leaf { path, offset, size, kind }: &Leaf| {
            let (member, own): (&str, String) = (&path[1..], format!("std::declval<Theirs>(){path}"));
            format!(
                "static_assert(offsetof(Theirs, {member}) == {offset} && sizeof({own}) == {size} && \
                 std::is_{kind}_v<std::decay_t<decltype({own})>>, \"{function}: {member} differs\");\n"
            )
        };
        format!(
            "{{ using Theirs = {theirs};\nstatic_assert(sizeof(Theirs) == {size}, \"{function}: the size differs\");\n{}}}\n",
            self.leaves.iter().map(leaf).collect::<String>()
        )
    }
}

pub(crate) fn assert_agreement(layouts: &[Layout]) {
    compare(layouts).unwrap_or_else(|complaints| panic!("{complaints}"));
}

fn compare(layouts: &[Layout]) -> Result<(), String> {
    for file in layouts[0].functions.iter().map(|&(file, _)| file).collect::<BTreeSet<&str>>() {
        let source: PathBuf = find(Path::new(SOURCES), &format!("{file}.cu")).expect("the file is there");
        let (functions, mut assertions): (Vec<String>, String) = (functions_in(&source)?, String::new());
        let mut taken: Vec<&String> = Vec::new();
        for layout in layouts {
            let takers = functions.iter().filter(|function| (layout.is_taken_by)(file, function));
            assertions.extend(takers.clone().map(|function| layout.assertions(function)));
            taken.extend(takers);
        }
        // A function may come in only one precision.
        for (_, start) in layouts[0].functions.iter().filter(|&&(own, _)| own == file) {
            assert!(taken.iter().any(|function| function.starts_with(start)), "{file}.cu has no {start}");
        }
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let text: String = format!(
            "#include <cstddef>\n#include <type_traits>\n#include <utility>\n#include {source:?}\n\
             template <typename P> P parameter_of(void (*)(P));\nvoid compare_layouts() {{\n{assertions}}}\n"
        );
        fs::write(folder.path().join("check.cu"), text).expect("the folder is ours");
        let flags: [&str; 5] = ["-std=c++17", "-arch=compute_90", "-ptx", "-fdevice-syntax-only", "check.cu"];
        run(Command::new(env!("SPMV_NVCC")).current_dir(folder.path()).args(flags))?;
    }
    Ok(())
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut paths = fs::read_dir(folder).ok()?.map(|entry| entry.expect("it can be read").path());
    paths.find_map(|path| if path.ends_with(name) { Some(path) } else { find(&path, name) })
}

/// The names of a file's kernels, most of which macros make.
fn functions_in(source: &Path) -> Result<Vec<String>, String> {
    let text: String = run(Command::new("c++").args(["-E", "-P", "-x", "c++"]).arg(source))?;
    let name = |declaration: &str| {
        let (before, _) = declaration.split_once("(const ").expect("a kernel takes one constant");
        before.split_whitespace().last().expect("a kernel has a name").to_owned()
    };
    Ok(text.split("__global__").skip(1).map(name).collect())
}

fn run(command: &mut Command) -> Result<String, String> {
    let Output { status, stdout, stderr } =
        command.args(["-I", SOURCES]).output().expect("the compiler starts");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if status.success() { Ok(text(&stdout)) } else { Err(text(&stderr)) }
}

#[test]
fn two_fields_that_changed_places_are_named() {
    #[repr(C)]
    struct CutList {
        rows: DevicePointer<u32>,
        counts: DevicePointer<u32>,
        room: u32,
    }
    super::mirror!(CutList { rows, counts, room });

    /// `Tiling` of `tiles.cu`, but for the order of `rows` and `tiles`.
    #[repr(C)]
    struct Swapped {
        offsets: DevicePointer<u32>,
        boundaries: DevicePointer<u32>,
        cuts: CutList,
        tiles: u32,
        rows: u32,
        row_steps: u32,
        steps: u32,
        slack: u32,
    }
    super::mirror!(Swapped { offsets, boundaries, cuts, tiles, rows, row_steps, steps, slack });

    let (size, leaves): (usize, Vec<Leaf>) = (size_of::<Swapped>(), Swapped::leaves("", 0));
    let layout = Layout { size, leaves, functions: &[("tiles", "find_")], is_taken_by: |_, _| true };
    let complaints: String = compare(&[layout]).unwrap_err();
    let is_named = |field: &str| complaints.contains(&format!("find_boundaries: {field} differs"));
    assert_eq!(
        ["tiles", "rows", "steps", "the size"].map(is_named),
        [true, true, false, false],
        "{complaints}"
    );
}
