//! Accessors: where their elements lie in a buffer view, and how to decode them.

use glam::Vec4;
use serde::Deserialize;
use serde_json::Value;
use tidemark_graph::memory;

use super::container::bad;
use crate::{Cause, corrupt, field};

/// The most that glTF allows.
const MAX_STRIDE: u64 = 252;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accessor {
    buffer_view: Option<usize>,
    #[serde(default)]
    byte_offset: u32,
    component_type: u32,
    #[serde(default)]
    normalized: bool,
    count: u32,
    #[serde(rename = "type")]
    shape: String,
    sparse: Option<Sparse>,
}

#[derive(Deserialize)]
struct Sparse {
    count: u32,
    indices: SparseArray,
    values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SparseArray {
    buffer_view: usize,
    #[serde(default)]
    byte_offset: u32,
    /// Only indices have one.
    component_type: Option<u32>,
}

/// The buffer views of a file, whether they are in memory or still on disk.
pub(super) trait Views {
    /// The length of a view, which lies within its buffer.
    fn len(&mut self, view: usize) -> Result<u64, Cause>;

    /// A copy of a part of a view, which must lie within it.
    fn copy(&mut self, view: usize, start: u64, len: u64) -> Result<Vec<u8>, Cause>;
}

/// The type of one number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of_code(code: u32) -> Option<Self> {
        Some(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return None,
        })
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The integer that maps to 1 when it is normalised.
    fn one(self) -> Option<f32> {
        match self {
            Self::I8 => Some(127.0),
            Self::U8 => Some(255.0),
            Self::I16 => Some(32767.0),
            Self::U16 => Some(65535.0),
            Self::U32 | Self::F32 => None,
        }
    }

    #[inline]
    fn number(self, bytes: &[u8], index: usize) -> f32 {
        match self {
            Self::I8 => field::<i8>(bytes, index).into(),
            Self::U8 => bytes[index].into(),
            Self::I16 => field::<i16>(bytes, 2 * index).into(),
            Self::U16 => field::<u16>(bytes, 2 * index).into(),
            Self::U32 => field::<u32>(bytes, 4 * index) as f32,
            Self::F32 => field(bytes, 4 * index),
        }
    }

    /// The first number, of a type that is unsigned.
    #[inline]
    fn integer(self, bytes: &[u8]) -> u32 {
        match self.bytes() {
            1 => bytes[0].into(),
            2 => field::<u16>(bytes, 0).into(),
            _ => field(bytes, 0),
        }
    }
}

/// An accessor that lies within its buffer views.
pub(super) struct Column {
    pub(super) count: usize,
    /// The numbers in an element.
    pub(super) components: usize,
    /// Without them, every element that is not sparse is zero.
    rows: Option<Rows>,
    /// The elements that are replaced, in ascending order, and their values, packed.
    sparse_indices: Vec<u32>,
    sparse_values: Vec<u8>,
    component: Component,
    /// The integer that maps to 1, if it is normalised.
    one: Option<f32>,
}

struct Rows {
    view: usize,
    start: u64,
    stride: usize,
}

/// A run of bytes in a buffer view.
pub(super) struct Span {
    pub(super) view: usize,
    pub(super) start: u64,
    pub(super) len: u64,
}

impl Column {
    /// Reads the accessor at `index`, whose type must be one of `shapes`. `name` is for messages.
    pub(super) fn read(
        json: &Value,
        index: &Value,
        name: &str,
        shapes: &[&str],
        views: &mut dyn Views,
    ) -> Result<Self, Cause> {
        let wrong = |cause: &str| corrupt(format!("{name} {cause}"));
        let accessor = super::container::item(&json["accessors"], index);
        let accessor = accessor.ok_or_else(|| wrong("is missing"))?;
        let accessor = Accessor::deserialize(accessor).map_err(bad)?;
        let component = Component::of_code(accessor.component_type)
            .ok_or_else(|| wrong("has an unknown type"))?;
        let components = match accessor.shape.as_str() {
            shape if !shapes.contains(&shape) => {
                return Err(wrong("has the wrong number of components"));
            }
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            _ => 16,
        };
        let mut column = Self {
            count: accessor.count as usize,
            components,
            rows: None,
            sparse_indices: Vec::new(),
            sparse_values: Vec::new(),
            component,
            one: component.one().filter(|_| accessor.normalized),
        };
        if let Some(view) = accessor.buffer_view {
            let size = column.element_bytes() as u64;
            let stride = json["bufferViews"][view]["byteStride"].as_u64();
            let stride = stride.filter(|&it| it != 0).unwrap_or(size);
            let start = u64::from(accessor.byte_offset);
            let steps = u64::from(accessor.count.saturating_sub(1));
            let len = views.len(view)?;
            if !(size..=MAX_STRIDE).contains(&stride) || start + steps * stride + size > len {
                return Err(wrong("does not fit its buffer view"));
            }
            column.rows = Some(Rows {
                view,
                start,
                stride: stride as usize,
            });
        }
        if let Some(sparse) = &accessor.sparse {
            column.sparse_indices = sparse.read_indices(views)?;
            if column.sparse_indices.last() >= Some(&accessor.count) {
                return Err(wrong("has a sparse index past its elements"));
            }
            column.sparse_values = sparse.read(&sparse.values, column.element_bytes(), views)?;
        }
        Ok(column)
    }

    /// The same accessor, once a decoder has given its `count` elements as packed `f32`s.
    pub(super) fn decoded(self, count: usize) -> Self {
        let rows = Rows {
            view: 0,
            start: 0,
            stride: 4 * self.components,
        };
        Self {
            count,
            rows: Some(rows),
            sparse_indices: Vec::new(),
            component: Component::F32,
            ..self
        }
    }

    pub(super) fn is_all_zero(&self) -> bool {
        self.rows.is_none() && self.sparse_indices.is_empty()
    }

    pub(super) fn is_unsigned(&self) -> bool {
        self.component.is_unsigned()
    }

    fn element_bytes(&self) -> usize {
        self.components * self.component.bytes()
    }

    /// Where the block of `len` elements from `first` on lies, if it has any bytes.
    pub(super) fn span(&self, first: usize, len: usize) -> Option<Span> {
        let rows = self.rows.as_ref()?;
        let stride = rows.stride as u64;
        Some(Span {
            view: rows.view,
            start: rows.start + first as u64 * stride,
            len: len.checked_sub(1)? as u64 * stride + self.element_bytes() as u64,
        })
    }

    #[inline]
    fn element<'a>(&'a self, block: &'a [u8], first: usize, row: usize) -> &'a [u8] {
        let replaced = self.sparse_indices.binary_search(&((first + row) as u32));
        match (replaced, &self.rows) {
            (Ok(replaced), _) => &self.sparse_values[replaced * self.element_bytes()..],
            (Err(_), Some(rows)) => &block[row * rows.stride..],
            (Err(_), None) => &[0; size_of::<[f32; 16]>()],
        }
    }

    /// Decodes a row of the block that starts at the element `first`, into the start of `out`.
    #[inline]
    pub(super) fn decode(&self, block: &[u8], first: usize, row: usize, out: &mut [f32]) {
        let bytes = self.element(block, first, row);
        for (index, out) in out.iter_mut().take(self.components).enumerate() {
            let code = self.component.number(bytes, index);
            *out = self.one.map_or(code, |one| (code / one).max(-1.0));
        }
    }

    /// The same as a vector. A missing fourth component is 1.
    #[inline]
    pub(super) fn get(&self, block: &[u8], first: usize, row: usize) -> Vec4 {
        let mut value = Vec4::W.to_array();
        self.decode(block, first, row, &mut value);
        value.into()
    }

    /// An element of a whole column that [is unsigned](Self::is_unsigned).
    #[inline]
    pub(super) fn integer(&self, block: &[u8], row: usize) -> u32 {
        self.component.integer(self.element(block, 0, row))
    }
}

impl Sparse {
    fn read_indices(&self, views: &mut dyn Views) -> Result<Vec<u32>, Cause> {
        let component = self.indices.component_type.and_then(Component::of_code);
        let component = component
            .filter(|it| it.is_unsigned())
            .ok_or_else(|| bad("the indices of a sparse accessor have an unknown type"))?;
        let bytes = self.read(&self.indices, component.bytes(), views)?;
        let mut indices = Vec::new();
        let chunks = bytes.chunks(component.bytes());
        memory::extend(&mut indices, chunks.map(|it| component.integer(it)))?;
        if indices.is_sorted() {
            Ok(indices)
        } else {
            Err(bad("the indices of a sparse accessor do not rise"))
        }
    }

    fn read(
        &self,
        array: &SparseArray,
        width: usize,
        views: &mut dyn Views,
    ) -> Result<Vec<u8>, Cause> {
        let start = u64::from(array.byte_offset);
        let len = u64::from(self.count) * width as u64;
        if start + len > views.len(array.buffer_view)? {
            return Err(bad("a sparse accessor does not fit its buffer view"));
        }
        views.copy(array.buffer_view, start, len)
    }
}
