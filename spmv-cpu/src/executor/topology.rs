//! The order in which threads take the cores.

use std::collections::HashMap;
use std::fs;

use core_affinity::CoreId;

/// The cores that the calling thread may use: one of each physical core, and only then their siblings.
pub(super) fn allowed_cores() -> Vec<CoreId> {
    let siblings = |core: usize| {
        fs::read_to_string(format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")).ok()
    };
    physical_first(core_affinity::get_core_ids().unwrap_or_default(), siblings)
}

/// The cores of the process's first thread. Those of the calling thread may be a pinned one's single core.
#[cfg(target_os = "linux")]
fn process_cores() -> Option<libc::cpu_set_t> {
    // SAFETY: zeros are an empty set, and the call writes at most its size.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(libc::getpid(), size_of_val(&cores), &mut cores) == 0).then_some(cores)
    }
}

/// How many threads the process can run at once.
pub(super) fn process_core_count() -> usize {
    #[cfg(target_os = "linux")]
    if let Some(cores) = process_cores() {
        // SAFETY: it only reads the set.
        return unsafe { libc::CPU_COUNT(&cores) } as usize;
    }
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Lets the calling thread use all of the process's cores. On Linux, it starts with only those of its parent.
pub(super) fn unpin() {
    #[cfg(target_os = "linux")]
    if let Some(cores) = process_cores() {
        // SAFETY: the set has that size. A refusal costs only speed.
        unsafe { libc::sched_setaffinity(0, size_of_val(&cores), &cores) };
    }
}

/// `siblings` gives the same text for the cores of one physical core. A core without any counts as its own.
fn physical_first(cores: Vec<CoreId>, siblings: impl Fn(usize) -> Option<String>) -> Vec<CoreId> {
    let mut taken: HashMap<String, usize> = HashMap::new();
    let mut turn = |core: CoreId| {
        siblings(core.id).map_or(0, |list| *taken.entry(list).and_modify(|turn| *turn += 1).or_insert(0))
    };
    let mut turns: Vec<(usize, CoreId)> = cores.into_iter().map(|core| (turn(core), core)).collect();
    turns.sort();
    turns.into_iter().map(|(_, core)| core).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `lists` has each core's siblings, as Linux writes them.
    fn order(allowed: &[usize], lists: &str) -> Vec<usize> {
        let siblings = |core: usize| lists.split_whitespace().nth(core).map(String::from);
        let cores: Vec<CoreId> = allowed.iter().map(|&id| CoreId { id }).collect();
        physical_first(cores, siblings).iter().map(|core| core.id).collect()
    }

    #[test]
    fn siblings_come_after_all_physical_cores() {
        let all = [0, 1, 2, 3, 4, 5];
        assert_eq!(order(&all, "0-1 0-1 2-3 2-3 4-5 4-5"), [0, 2, 4, 1, 3, 5]);
        assert_eq!(order(&all, "0,3 1,4 2,5 0,3 1,4 2,5"), all);
        assert_eq!(order(&all, "0-1 0-1 2-3 2-3 4 5"), [0, 2, 4, 5, 1, 3]);
        assert_eq!(order(&all, "0-2 0-2 0-2 3-5 3-5 3-5"), [0, 3, 1, 4, 2, 5]);
        assert_eq!(order(&all, ""), all);
    }

    #[test]
    fn a_sibling_outside_the_affinity_does_not_count() {
        assert_eq!(order(&[1, 2, 3, 5], "0-1 0-1 2-3 2-3 4-5 4-5"), [1, 2, 5, 3]);
    }
}
