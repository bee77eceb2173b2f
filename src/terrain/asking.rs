//! The tiles that queries have lacked. They are served in turn, a few at a time, so that each request reaches full
//! detail before the cache fills with the ancestors of all the others.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use super::layout::TileKey;
use super::stream::Terrain;

/// The most requests that wait. Further ones are dropped.
const MAX_ASKED: usize = 4096;
/// A request is forgotten if no query has repeated it for so many updates.
const PATIENCE: u64 = 120;
/// The requests that are served at once may need one part in so many of the cache.
const CACHE_PARTS: usize = 4;

#[derive(Debug, Default)]
pub(super) struct QueryRequests {
    /// Those since the last update.
    new: Mutex<HashSet<TileKey>>,
    /// The oldest first.
    queue: VecDeque<TileKey>,
    /// The last round in which each of the queue was made.
    rounds: HashMap<TileKey, u64>,
}

impl Terrain {
    /// Notes a tile that a query lacked, for the next update.
    pub(super) fn ask_for(&self, key: TileKey) {
        let mut asked = self.asked.new.lock().unwrap_or_else(PoisonError::into_inner);
        if asked.len() < MAX_ASKED {
            asked.insert(key);
        }
    }

    pub(crate) fn take_asked(&mut self) -> HashSet<TileKey> {
        std::mem::take(self.asked.new.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn serve_queries(&mut self) {
        let mut new = Vec::from_iter(self.take_asked());
        new.sort_unstable();
        let QueryRequests { mut queue, mut rounds, .. } = std::mem::take(&mut self.asked);
        for key in new {
            if (queue.len() < MAX_ASKED || rounds.contains_key(&key)) && rounds.insert(key, self.round).is_none() {
                queue.push_back(key);
            }
        }
        let mut turn = 0;
        let turns = (self.cache.capacity() / (CACHE_PARTS * 4 * self.layout.levels() as usize)).max(1);
        queue.retain(|key| {
            let is_current = rounds.get(key).is_some_and(|round| round + PATIENCE > self.round);
            let waits = is_current
                && (turn >= turns || self.want_tile_in_turn(*key, turn).is_none_or(|found| found.is_pending));
            turn += usize::from(waits);
            if !waits {
                rounds.remove(key);
            }
            waits
        });
        (self.asked.queue, self.asked.rounds) = (queue, rounds);
    }
}
