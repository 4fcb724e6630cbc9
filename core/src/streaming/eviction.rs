//! Keeps the resident parts within the memory limit.

use super::asset::{Asset, Demand, Unit};
use super::{Key, Streaming};

impl Streaming {
    /// The memory that parts take, with those that are being read.
    pub fn resident_bytes(&self) -> u64 {
        let of_asset = |asset: &Asset| {
            let units = 0..asset.units.len();
            units.map(|index| asset.bytes_taken(index)).sum::<u64>()
        };
        self.assets.iter().map(of_asset).sum()
    }

    /// Evicts parts in less demand, the least recently used first, until `bytes` more fit. It
    /// evicts none, and returns false, if a spare part would still not fit.
    pub(super) fn make_room(&mut self, bytes: u64, demand: Demand) -> bool {
        let total = self.resident_bytes().saturating_add(bytes);
        let mut excess = total.saturating_sub(self.memory_limit);
        let mut victims = Vec::new();
        while excess > 0 {
            let can_go = |(key, unit): &(Key, &Unit)| {
                unit.is_part()
                    && unit.levels.is_some()
                    && unit.demand < demand
                    && !victims.contains(key)
            };
            let worth = |(_, it): &(Key, &Unit)| (it.demand, it.last_used, it.priority.to_bits());
            let Some((key, _)) = self.units().filter(can_go).min_by_key(worth) else {
                break;
            };
            let freed = self.asset(key).map_or(0, |it| it.bytes_taken(key.1));
            excess = excess.saturating_sub(freed);
            victims.push(key);
        }
        if excess == 0 || demand == Demand::Needed {
            for key in victims {
                self.unit_mut(key).map(|unit| unit.levels.take());
            }
        }
        excess == 0
    }

    pub(super) fn bytes_to_load(&self, key: Key) -> u64 {
        let part = self.asset(key).zip(key.1.checked_sub(1));
        part.map_or(0, |(asset, part)| asset.part_bytes(part))
    }
}
