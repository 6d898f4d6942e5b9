//! Spare instruction lists, kept so that a block seldom has to allocate its own.

/// How many instructions the spare lists of one size have room for, unless those are few.
const ROOM_PER_SIZE: usize = 1 << 13;
const FEWEST_KEPT: usize = 4;
const LEAST_CAPACITY: usize = 4;

/// Sorted by size, or every list would in time grow as long as the longest block.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    /// By the logarithm of their capacity.
    spare: [Vec<Vec<T>>; u32::BITS as usize],
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { spare: Default::default() }
    }
}

impl<T> Lists<T> {
    /// An empty list with room for at least `length` instructions.
    #[inline]
    pub fn take(&mut self, length: usize) -> Vec<T> {
        if length == 0 {
            return Vec::new();
        }
        let capacity = length.max(LEAST_CAPACITY).next_power_of_two();
        let spare = self.spare.get_mut(capacity.ilog2() as usize).and_then(Vec::pop);
        spare.unwrap_or_else(|| Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn give_back(&mut self, mut list: Vec<T>) {
        if let Some(size) = list.capacity().checked_ilog2()
            && let Some(spare) = self.spare.get_mut(size as usize)
            && spare.len() < FEWEST_KEPT.max(ROOM_PER_SIZE >> size)
        {
            list.clear();
            spare.push(list);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_list_does_not_take_a_long_one_and_few_are_kept() {
        let mut lists = Lists::<u8>::default();
        (0..100).for_each(|_| lists.give_back(Vec::with_capacity(ROOM_PER_SIZE)));
        assert_eq!(lists.take(3).capacity(), LEAST_CAPACITY);
        assert_eq!(lists.spare.iter().map(Vec::len).sum::<usize>(), FEWEST_KEPT);
    }
}
