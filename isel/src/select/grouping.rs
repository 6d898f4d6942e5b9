//! Finds the loads, and the stores, of a block that are neighbours in memory and can be made
//! together. A group of loads is emitted at its first member, and a group of stores at its last.

use std::ops::Range;

use super::Selector;
use crate::dag::{Kind, NodeId, Space};

/// Merging keeps a value in its register for longer, so members are at most this many nodes apart.
const SCALAR_REACH: u32 = 400;
const VECTOR_REACH: u32 = 100;
/// The dwords that a scalar load may fetch for nothing between two that are wanted.
const SCALAR_GAP: i32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// All that must be equal for two accesses to merge, packed so that it is quick to sort by.
    key: [u64; 2],
    pub start: i32,
    end: i32,
    /// Its place in the block.
    place: u32,
    pub node: NodeId,
    is_store: bool,
    space: Space,
}

#[derive(Default)]
pub struct Groups {
    pub members: Vec<Member>,
    /// The members of each group, and the one at which it is emitted.
    pub ranges: Vec<(Range<usize>, NodeId)>,
}

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn group_accesses(&mut self, nodes: &[NodeId]) {
        let mut groups = std::mem::take(&mut self.buffers.groups);
        groups.members.clear();
        groups.ranges.clear();
        groups.members.extend((0..).zip(nodes).filter_map(|(place, &id)| self.member(id, place)));
        groups.members.sort_unstable();

        let mut start = 0;
        for same_key in groups.members.chunk_by(|a, b| a.key == b.key) {
            let overwrites =
                same_key[0].is_store && same_key.windows(2).any(|pair| pair[0].end > pair[1].start);
            let mut rest = same_key;
            while !rest.is_empty() {
                let (group, after) =
                    rest.split_at(if overwrites { 1 } else { self.group_length(rest) });
                let by_place = |member: &&Member| member.place;
                let leader = match group[0].is_store {
                    true => group.iter().max_by_key(by_place),
                    false => group.iter().min_by_key(by_place),
                };
                for member in group {
                    self.state(member.node).link = groups.ranges.len() as u32;
                }
                groups
                    .ranges
                    .push((start..start + group.len(), leader.expect("it has members").node));
                (start, rest) = (start + group.len(), after);
            }
        }
        self.buffers.groups = groups;
    }

    #[inline]
    fn member(&self, id: NodeId, place: u32) -> Option<Member> {
        let node = &self.dag[id];
        let (index, is_store) = match node.kind {
            Kind::Load(index) => (index, false),
            Kind::Store(index) => (index, true),
            _ => return None,
        };
        let access = &self.dag.accesses[index as usize];
        let stands_alone = access.volatile || access.bytes < 4 || access.offset % 4 != 0;
        let traits = [
            access.invariant,
            access.is_indexed,
            access.offset_is_safe,
            self.is_scalar(id) && !is_store,
        ]
        .into_iter()
        .fold(u16::from(access.cache.bits()) << 3 | self.facts[id].lanes as u16, |bits, flag| {
            bits << 1 | u16::from(flag)
        });
        let epoch = if stands_alone { !place } else { access.epoch };
        let format = access.format.map_or(0, |format| format.number + 1);
        let manner = u32::from(traits) << 16
            | u32::from(format) << 8
            | (access.space as u32) << 1
            | u32::from(is_store);
        let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let key = [join(node.args[0].as_u32(), node.args[1].as_u32()), join(epoch, manner)];
        Some(Member {
            key,
            start: access.offset,
            end: access.offset.saturating_add(access.bytes.into()),
            place,
            node: id,
            is_store,
            space: access.space,
        })
    }

    /// How many of these members, which have one key and ascending offsets, go with the first.
    fn group_length(&self, members: &[Member]) -> usize {
        let first = members[0];
        let is_scalar = !first.is_store && self.is_scalar(first.node);
        let (reach, gap, most_bytes) =
            if is_scalar { (SCALAR_REACH, 4 * SCALAR_GAP, 64) } else { (VECTOR_REACH, 0, 16) };
        let (mut end, mut places) = (first.end, (first.place, first.place));
        let mut length = 1;
        for member in &members[1..] {
            places = (places.0.min(member.place), places.1.max(member.place));
            if places.1 - places.0 > reach || self.may_wrap_between(first, member.end) {
                break;
            }
            if member.start - end > gap || member.end - first.start > most_bytes {
                // LDS has instructions for two places that need not touch.
                let are_alike = member.end - member.start == first.end - first.start
                    && first.end - first.start <= 8;
                return length + usize::from(length == 1 && first.space == Space::Lds && are_alike);
            }
            (end, length) = (end.max(member.end), length + 1);
        }
        length
    }

    /// Whether a 32-bit offset may pass zero within a scalar load, which would not wrap with it.
    fn may_wrap_between(&self, first: Member, end: i32) -> bool {
        let Kind::Load(index) = self.dag[first.node].kind else { return false };
        let access = &self.dag.accesses[index as usize];
        let known_bits = self.dag.trailing_zeros(self.dag[first.node].args[1]).min(31);
        access.space == Space::ConstantBuffer
            && !access.offset_is_safe
            && first.start >> known_bits != (end - 1) >> known_bits
    }
}
