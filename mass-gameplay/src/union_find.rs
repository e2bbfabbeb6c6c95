//! Disjoint sets, as a list in which each member names its parent.

/// Finds the member that stands for a set, and shortens the way there.
pub(crate) fn root(parents: &mut [u32], mut at: u32) -> u32 {
    while parents[at as usize] != at {
        parents[at as usize] = parents[parents[at as usize] as usize];
        at = parents[at as usize];
    }
    at
}
