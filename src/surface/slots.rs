//! A least-recently-used cache over a fixed number of slots in a texture.

use std::collections::HashMap;
use std::hash::Hash;

#[derive(Debug)]
struct SlotEntry<K, V> {
    key: K,
    value: V,
    used_in: u64,
}

#[derive(Debug)]
pub(crate) struct Slots<K, V> {
    entries: Vec<Option<SlotEntry<K, V>>>,
    by_key: HashMap<K, u32>,
    /// Counts the changes to the slots' keys, so that a copy can tell when it is out of date.
    pub changes: u64,
}

impl<K: Copy + Eq + Hash, V> Slots<K, V> {
    pub fn new(capacity: u32) -> Self {
        Self { entries: (0..capacity).map(|_| None).collect(), by_key: HashMap::new(), changes: 1 }
    }

    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, K, &V)> {
        (0..).zip(&self.entries).filter_map(|(slot, entry)| entry.as_ref().map(|it| (slot, it.key, &it.value)))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (K, &mut V)> {
        self.entries.iter_mut().flatten().map(|entry| (entry.key, &mut entry.value))
    }

    /// The keys that were used in this round or the last.
    pub fn in_use(&self, round: u64) -> impl Iterator<Item = K> {
        self.entries.iter().flatten().filter(move |entry| entry.used_in + 1 >= round).map(|entry| entry.key)
    }

    /// Finds a key, and protects it from eviction for this round and the next.
    pub fn touch(&mut self, key: K, round: u64) -> Option<&V> {
        let entry = self.entries[*self.by_key.get(&key)? as usize].as_mut()?;
        entry.used_in = round;
        Some(&entry.value)
    }

    /// Gives a key its own slot, or else the one that has gone unused longest. Returns the slot and the key that lost
    /// it; `None` if all are in use.
    pub fn insert(&mut self, key: K, value: V, round: u64) -> Option<(u32, Option<K>)> {
        let age = |entry: &Option<SlotEntry<K, V>>| entry.as_ref().map(|entry| entry.used_in);
        let oldest = || (0..).zip(&self.entries).min_by_key(|(_, entry)| age(entry));
        let stale = || oldest().filter(|(_, entry)| age(entry).is_none_or(|used| used + 1 < round));
        let slot = self.by_key.get(&key).copied().or_else(|| stale().map(|(slot, _)| slot))?;
        let old = self.entries[slot as usize].replace(SlotEntry { key, value, used_in: round }).map(|old| old.key);
        old.iter().for_each(|old| _ = self.by_key.remove(old));
        self.by_key.insert(key, slot);
        self.changes += 1;
        Some((slot, old.filter(|&old| old != key)))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(K, &V) -> bool) {
        for entry in self.entries.iter_mut().filter_map(|entry| entry.take_if(|it| !keep(it.key, &it.value))) {
            self.by_key.remove(&entry.key);
            self.changes += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_gone_unused_longest_leaves_and_what_is_in_use_never_does() {
        let mut slots = Slots::new(2);
        assert_eq!([slots.insert('a', 1, 1), slots.insert('b', 2, 2)], [Some((0, None)), Some((1, None))]);
        assert_eq!(slots.touch('a', 3), Some(&1));
        assert_eq!(slots.insert('c', 3, 3), None);
        assert_eq!(slots.insert('a', 4, 3), Some((0, None)));
        assert_eq!(slots.insert('c', 3, 9), Some((1, Some('b'))));
        assert_eq!(slots.touch('b', 9), None);
    }
}
