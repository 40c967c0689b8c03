//! Storage that grows a page at a time, so that it never moves or doubles what it holds.

use crate::base::prefetch::prefetch;
use crate::records::dense::DenseRow;

/// Small enough that the allocator reuses pages and does not map them afresh.
const PAGE_BYTES: usize = 96 << 10;

/// Records of one width.
pub struct PagedTable<T> {
    width: usize,
    /// A page holds two to this power of records.
    shift: u32,
    len: usize,
    pages: Vec<Box<[T]>>,
}

impl<T: Copy + Default> PagedTable<T> {
    pub fn new(width: usize) -> Self {
        let shift = (PAGE_BYTES / (width * size_of::<T>())).max(1).ilog2();
        Self {
            width,
            shift,
            len: 0,
            pages: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a record of default values, for the caller to fill.
    pub fn push(&mut self) -> &mut [T] {
        let (page, start) = (self.len >> self.shift, self.start(self.len));
        if page == self.pages.len() {
            self.pages
                .push(vec![T::default(); self.width << self.shift].into());
        }
        self.len += 1;
        &mut self.pages[page][start..start + self.width]
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> &[T] {
        &self.pages[position >> self.shift][self.start(position)..][..self.width]
    }

    /// The bytes held once there are `len` records.
    pub fn bytes_at(&self, len: usize) -> usize {
        len.div_ceil(1 << self.shift) * (self.width << self.shift) * size_of::<T>()
            + self.pages.capacity() * size_of::<Box<[T]>>()
    }

    #[inline(always)]
    fn start(&self, position: usize) -> usize {
        (position & ((1 << self.shift) - 1)) * self.width
    }
}

/// Rows as they are stored, which may differ in size.
pub struct RowStore {
    places: PagedTable<Place>,
    pages: Vec<Vec<u8>>,
    page_bytes: usize,
}

#[derive(Clone, Copy, Default)]
struct Place {
    page: u32,
    start: u32,
    end: u32,
}

impl RowStore {
    pub fn new() -> Self {
        Self {
            places: PagedTable::new(1),
            pages: Vec::new(),
            page_bytes: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn push(&mut self, row: DenseRow<'_>) {
        let bytes = row.bytes();
        let has_room = |page: &Vec<u8>| page.capacity() - page.len() >= bytes.len();
        if !self.pages.last().is_some_and(has_room) {
            let page = Vec::with_capacity((PAGE_BYTES / bytes.len()).max(1) * bytes.len());
            self.page_bytes += page.capacity();
            self.pages.push(page);
        }
        let last = self.pages.len() - 1;
        let page = &mut self.pages[last];
        self.places.push()[0] = Place {
            page: last as u32,
            start: page.len() as u32,
            end: (page.len() + bytes.len()) as u32,
        };
        page.extend_from_slice(bytes);
    }

    pub fn get(&self, position: usize) -> DenseRow<'_> {
        DenseRow::from_bytes(self.stored(position)).expect("it was a row when stored")
    }

    pub fn prefetch(&self, position: usize) {
        prefetch(self.stored(position));
    }

    fn stored(&self, position: usize) -> &[u8] {
        assert!(position < self.len(), "no row at {position}");
        let Place { page, start, end } = self.places.get(position)[0];
        &self.pages[page as usize][start as usize..end as usize]
    }

    pub fn bytes(&self) -> usize {
        self.places.bytes_at(self.len())
            + self.page_bytes
            + self.pages.capacity() * size_of::<Vec<u8>>()
    }
}
