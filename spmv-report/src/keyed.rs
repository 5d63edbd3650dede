//! Sorting items by a key, without changing their order.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// The items with each key, in the order in which the keys first appear.
pub fn grouped<I, K: Eq + Hash>(items: impl IntoIterator<Item = I>, key: impl Fn(&I) -> K) -> Vec<Vec<I>> {
    let mut places: HashMap<K, usize> = HashMap::new();
    let mut groups: Vec<Vec<I>> = Vec::new();
    for item in items {
        let place: usize = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// The first item with each key, in order.
pub fn distinct<I, K: Eq + Hash>(items: impl IntoIterator<Item = I>, key: impl Fn(&I) -> K) -> Vec<I> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}
