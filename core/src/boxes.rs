//! Boxes along the axes, each as its least and greatest corner.

use glam::{DVec3, Vec3, Vec3A};

/// A corner, in any precision.
pub(crate) trait Corner: Copy {
    fn union(a: [Self; 2], b: [Self; 2]) -> [Self; 2];
}

macro_rules! corners {
    ($($vector:ty),*) => {$(
        impl Corner for $vector {
            #[inline]
            fn union(a: [Self; 2], b: [Self; 2]) -> [Self; 2] {
                [a[0].min(b[0]), a[1].max(b[1])]
            }
        }
    )*};
}
corners!(Vec3, Vec3A, DVec3);

/// The box around some boxes, if there are any.
pub(crate) fn around<C: Corner>(boxes: impl Iterator<Item = [C; 2]>) -> Option<[C; 2]> {
    boxes.reduce(C::union)
}
