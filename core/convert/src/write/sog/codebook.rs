//! Scalar quantisation to a byte.
//!
//! Lloyd-Max codes are all about equally likely, so they hardly compress. These start from a
//! uniform grid that is as coarse as the eye allows, and only its rare cells are merged. Values that
//! were already quantised more coarsely come back as they were.

const MAX_ENTRIES: usize = 256;
/// Values count as lying within plus and minus this.
const LIMIT: f32 = 32.0;

/// How many values fell in a cell, and their sum.
#[derive(Clone, Copy, Default)]
struct Cell {
    count: u64,
    sum: f64,
}

impl Cell {
    fn mean(self) -> f64 {
        self.sum / self.count as f64
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
    }

    /// Ward's criterion, on the square roots of the counts: an extreme size or colour is rare, but
    /// it shows.
    fn cost_of_merging(self, other: Self) -> f64 {
        let [own, others] = [self, other].map(|cell| (cell.count as f64).sqrt());
        (self.mean() - other.mean()).powi(2) * own * others / (own + others)
    }
}

pub(super) struct Histogram {
    cells_per_unit: f32,
    cells: Vec<Cell>,
}

fn cell_of(value: f32, cells_per_unit: f32) -> usize {
    ((value.clamp(-LIMIT, LIMIT) + LIMIT) * cells_per_unit + 0.5) as u32 as usize
}

impl Histogram {
    pub(super) fn new(cells_per_unit: f32) -> Self {
        Self {
            cells_per_unit,
            cells: vec![Cell::default(); cell_of(LIMIT, cells_per_unit) + 1],
        }
    }

    pub(super) fn add(&mut self, values: impl IntoIterator<Item = f32>) {
        for value in values {
            let sum = value.clamp(-LIMIT, LIMIT).into();
            self.cells[cell_of(value, self.cells_per_unit)].add(Cell { count: 1, sum });
        }
    }

    pub(super) fn codebook(&self) -> Codebook {
        // Each with the index of its first cell.
        let occupied = self
            .cells
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, cell)| cell.count > 0);
        let mut groups = Vec::from_iter(occupied);
        while groups.len() > MAX_ENTRIES {
            let costs = groups
                .windows(2)
                .map(|pair| pair[0].1.cost_of_merging(pair[1].1));
            let cheapest = costs
                .enumerate()
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(0, |it| it.0);
            let (_, merged) = groups.remove(cheapest + 1);
            groups[cheapest].1.add(merged);
        }
        let code = |cell| {
            groups
                .partition_point(|group| group.0 <= cell)
                .saturating_sub(1) as u8
        };
        let mut entries = Vec::from_iter(groups.iter().map(|(_, cell)| cell.mean() as f32));
        // Some readers expect every byte to have an entry.
        entries.resize(MAX_ENTRIES, entries.last().copied().unwrap_or_default());
        Codebook {
            cells_per_unit: self.cells_per_unit,
            codes: (0..self.cells.len()).map(code).collect(),
            entries,
        }
    }
}

pub(super) struct Codebook {
    cells_per_unit: f32,
    /// That of each cell.
    codes: Vec<u8>,
    /// In ascending order.
    pub(super) entries: Vec<f32>,
}

impl Codebook {
    /// The code of a value that was added to the histogram.
    pub(super) fn code(&self, value: f32) -> u8 {
        self.codes[cell_of(value, self.cells_per_unit)]
    }
}
