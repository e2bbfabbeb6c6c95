//! A table by position that has memory only where it is used, so a few entries in a large world cost little.

const PAGE: usize = 1024;

/// An entry that has not been written is `T::default()`, or not there.
pub(crate) struct Paged<T> {
    /// Each is empty or whole.
    pages: Vec<Box<[T]>>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for Paged<T> {
    fn clone(&self) -> Self {
        Self { pages: self.pages.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.pages.clone_from(&source.pages);
    }
}

impl<T> Paged<T> {
    pub const fn new() -> Self {
        Self { pages: Vec::new() }
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Option<&T> {
        self.pages.get(at / PAGE)?.get(at % PAGE)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, at: usize) -> Option<&mut T> {
        self.pages.get_mut(at / PAGE)?.get_mut(at % PAGE)
    }

    /// Makes the entry's page if there is none.
    #[inline(always)]
    pub fn entry(&mut self, at: usize) -> &mut T
    where
        T: Default,
    {
        #[cold]
        fn add_page<T: Default>(pages: &mut Vec<Box<[T]>>, nth: usize) {
            pages.resize_with(pages.len().max(nth + 1), Box::default);
            pages[nth] = std::iter::repeat_with(T::default).take(PAGE).collect();
        }
        if self.get(at).is_none() {
            add_page(&mut self.pages, at / PAGE);
        }
        &mut self.pages[at / PAGE][at % PAGE]
    }

    /// The entries of its pages, by position.
    #[cfg(feature = "serde")]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().flatten()
    }

    /// Frees the pages that have no entry in use.
    pub fn shrink(&mut self, is_used: impl Fn(&T) -> bool) {
        let unused = self.pages.iter_mut().filter(|page| !page.iter().any(&is_used));
        unused.for_each(|page| *page = Box::default());
        while self.pages.pop_if(|page| page.is_empty()).is_some() {}
        self.pages.shrink_to_fit();
    }
}
