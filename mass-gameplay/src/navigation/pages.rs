//! A table with some words for each node, which takes memory only where it has been written.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A cell of a grid or a polygon of a mesh. Nodes that are near each other share a page.
pub(super) type Node = u32;

pub(super) const NO_NODE: Node = Node::MAX;

/// The nodes of one page.
pub(super) const PAGE: u32 = 64;

/// No grid and no mesh has more.
const MOST_PAGES: u32 = 1 << 24;

const NO_PAGE: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Pages<const N: usize> {
    /// The number of the page that `table` starts with.
    first: u32,
    /// Each page's position in `pages`.
    table: Vec<u32>,
    pages: Vec<[[u32; N]; PAGE as usize]>,
    /// The number of each of `pages`.
    numbers: Vec<u32>,
}

impl<const N: usize> Pages<N> {
    /// What a node has until it is written.
    pub const EMPTY: [u32; N] = [u32::MAX; N];

    #[inline(always)]
    fn position(&self, page: u32) -> usize {
        *self.table.get(page.wrapping_sub(self.first) as usize).unwrap_or(&NO_PAGE) as usize
    }

    #[inline(always)]
    pub fn get(&self, node: Node) -> [u32; N] {
        let page = self.pages.get(self.position(node / PAGE));
        page.map_or(Self::EMPTY, |page| page[(node % PAGE) as usize])
    }

    #[inline(always)]
    pub fn get_mut(&mut self, node: Node) -> &mut [u32; N] {
        let mut position = self.position(node / PAGE);
        if position >= self.pages.len() {
            position = self.add(node / PAGE);
        }
        &mut self.pages[position][(node % PAGE) as usize]
    }

    #[inline(never)]
    fn add(&mut self, page: u32) -> usize {
        if self.table.is_empty() {
            self.first = page;
        } else if page < self.first {
            // Growing by at least its length keeps the moves few.
            let first = page.min(self.first.saturating_sub(self.table.len() as u32));
            self.table.splice(0..0, std::iter::repeat_n(NO_PAGE, (self.first - first) as usize));
            self.first = first;
        }
        let entry = (page - self.first) as usize;
        self.table.resize(self.table.len().max(entry + 1), NO_PAGE);
        self.table[entry] = self.pages.len() as u32;
        self.pages.push([Self::EMPTY; _]);
        self.numbers.push(page);
        self.pages.len() - 1
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.numbers.drain(..).for_each(|page| self.table[(page - self.first) as usize] = NO_PAGE);
        self.pages.clear();
    }

    /// The numbers of the pages that it has, in order.
    pub fn numbers(&self) -> Vec<u32> {
        let mut numbers = self.numbers.clone();
        numbers.sort_unstable();
        numbers
    }

    /// How many nodes its pages have room for.
    pub fn capacity(&self) -> usize {
        self.pages.len() * PAGE as usize
    }

    /// Calls `change` with each node of a page that is not empty. A page that is then empty is removed.
    pub fn edit(&mut self, page: u32, mut change: impl FnMut(Node, &mut [u32; N])) {
        let position = self.position(page);
        let Some(values) = self.pages.get_mut(position) else { return };
        let filled = (page * PAGE..).zip(values.iter_mut()).filter(|it| *it.1 != Self::EMPTY);
        filled.for_each(|(node, value)| change(node, value));
        if *values == [Self::EMPTY; PAGE as usize] {
            let last = self.numbers[self.numbers.len() - 1];
            self.table[(last - self.first) as usize] = position as u32;
            self.table[(page - self.first) as usize] = NO_PAGE;
            self.pages.swap_remove(position);
            self.numbers.swap_remove(position);
        }
    }
}

/// As bytes: for each page that is not empty, in order, its number and its words, in little-endian order.
impl<const N: usize> Serialize for Pages<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes: Vec<[u8; 4]> = Vec::with_capacity(self.capacity() * N + self.pages.len());
        for number in self.numbers() {
            let words = self.pages[self.position(number)].as_flattened();
            if words.iter().any(|&word| word != u32::MAX) {
                bytes.push(number.to_le_bytes());
                bytes.extend(words.iter().map(|word| word.to_le_bytes()));
            }
        }
        serializer.serialize_bytes(bytes.as_flattened())
    }
}

impl<'de, const N: usize> Deserialize<'de> for Pages<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (bytes, mut all) = (serde_bytes::ByteBuf::deserialize(deserializer)?, Self::default());
        let size = 4 * (1 + N * PAGE as usize);
        for page in bytes.chunks(size) {
            let mut words = page.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            let is_next = |number: &u32| *number < MOST_PAGES && all.numbers.last() < Some(number);
            let number = words.next().filter(is_next).filter(|_| page.len() == size);
            let position = all.add(number.ok_or(de::Error::custom("a flow field is damaged"))?);
            all.pages[position]
                .as_flattened_mut()
                .iter_mut()
                .zip(words)
                .for_each(|(to, word)| *to = word);
        }
        Ok(all)
    }
}
