//! How much memory this process may take.

use std::fs;
use std::path::Path;

use spmv_core::Extent;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Where one version of Linux's control groups keeps its figures.
struct Hierarchy {
    /// As `/proc/self/cgroup` names it.
    controller: &'static str,
    mount: &'static str,
    limits: &'static [&'static str],
    /// The lines of `memory.stat` that count what cannot be given back, as cached files can.
    held: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    // Past `memory.high` a process is slowed, which spoils a benchmark as surely.
    Hierarchy {
        controller: "",
        mount: "sys/fs/cgroup",
        limits: &["memory.max", "memory.high"],
        held: ["anon", "shmem"],
    },
    Hierarchy {
        controller: "memory",
        mount: "sys/fs/cgroup/memory",
        limits: &["memory.limit_in_bytes"],
        held: ["total_rss", "total_shmem"],
    },
];

/// The peak while a matrix is assembled: its triplets, and the CSR or what sorts its longest row.
pub(crate) fn bytes_to_load(extent: Extent) -> f64 {
    32.0 * extent.entries + 8.0 * extent.rows
}

/// The bytes of memory that this process could still take.
pub(crate) fn free_memory() -> usize {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    system.available_memory().min(room_in_groups(Path::new("/")).unwrap_or(u64::MAX)) as usize
}

/// The least room in this process's control group and those above it. Slurm and systemd limit a job or a slice,
/// whose other members take their share; sysinfo does not count those.
fn room_in_groups(root: &Path) -> Option<u64> {
    let memberships: String = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let room = |line: &str| {
        let (controllers, group): (&str, &str) = line.split_once(':')?.1.split_once(':')?;
        let hierarchy: &Hierarchy = HIERARCHIES
            .iter()
            .find(|hierarchy| controllers.split(',').any(|name| name == hierarchy.controller))?;
        // A container may see only its own group, as the topmost.
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| hierarchy.room(&root.join(hierarchy.mount).join(group))).min()
    };
    memberships.lines().filter_map(room).min()
}

impl Hierarchy {
    /// `None` if the group has no limit.
    fn room(&self, group: &Path) -> Option<u64> {
        let read = |name: &str| fs::read_to_string(group.join(name)).unwrap_or_default();
        let limit: u64 = self.limits.iter().filter_map(|name| read(name).trim().parse().ok()).min()?;
        let figures: String = read("memory.stat");
        let held = figures
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(name, _)| self.held.contains(name));
        Some(limit.saturating_sub(held.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let files = files.iter().map(|(name, text)| (format!("sys/fs/cgroup/{name}"), *text));
        for (name, text) in files.chain([("proc/self/cgroup".into(), memberships)]) {
            fs::create_dir_all(root.path().join(&name).parent().unwrap()).unwrap();
            fs::write(root.path().join(name), text).unwrap();
        }
        room_in_groups(root.path())
    }

    #[test]
    fn the_tightest_group_above_the_process_counts() {
        let job = [
            ("job/memory.max", "1000\n"),
            ("job/memory.stat", "anon 300\nfile 600\nshmem 50\nanon_thp 200\n"),
            ("job/step/memory.max", "900\n"),
            ("job/step/memory.stat", "anon 100\n"),
            ("job/step/task/memory.max", "max\n"),
            ("unit/memory.max", "max\n"),
            ("unit/memory.high", "70\n"),
        ];
        assert_eq!(room("0::/job/step/task\n", &job), Some(650));
        assert_eq!(room("0::/unit\n", &job), Some(70));
        assert_eq!(room("0::/other\n", &job), None);
    }

    #[test]
    fn the_first_version_counts_too_and_in_a_container() {
        let memberships = "5:cpu,cpuacct:/\n4:memory:/slurm/job\n0::/\n";
        let job = [
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/slurm/job/memory.limit_in_bytes", "500\n"),
            ("memory/slurm/job/memory.stat", "rss 10\ntotal_rss 100\ntotal_cache 300\n"),
        ];
        assert_eq!(room(memberships, &job), Some(400));
        assert_eq!(room(memberships, &[("memory/memory.limit_in_bytes", "64\n")]), Some(64));
    }
}
