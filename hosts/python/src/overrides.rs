//! The changes that one call to `render` makes to a world, and takes back afterwards.

use tidemark_core::components::{Background, Budget, Camera, Splats, single};
use tidemark_core::hecs::{Component, Entity, World};

/// What the world had before.
pub(crate) struct Overrides {
    camera: Camera,
    background: Background,
    budget: Option<Budget>,
    sh_degrees: Vec<(Entity, u32)>,
}

impl Overrides {
    /// With `is_on_black`, the caller can add a background of its own to the frames.
    pub(crate) fn apply(
        world: &mut World,
        budget: Option<u32>,
        sh_degree: Option<u32>,
        is_on_black: bool,
    ) -> Self {
        let mut before = Self {
            camera: single(world).unwrap_or_default(),
            background: single(world).unwrap_or_default(),
            budget: single(world),
            sh_degrees: Vec::new(),
        };
        if is_on_black {
            set(world, Background(Some(Default::default())));
        }
        if let Some(splats) = budget {
            set_budget(world, Some(Budget { splats }));
        }
        if let Some(most) = sh_degree {
            for (id, splats) in world.query_mut::<(Entity, &mut Splats)>() {
                before.sh_degrees.push((id, splats.sh_degree));
                splats.sh_degree = splats.sh_degree.min(most);
            }
        }
        before
    }

    pub(crate) fn undo(self, world: &mut World) {
        set(world, self.camera);
        set(world, self.background);
        set_budget(world, self.budget);
        for (id, sh_degree) in self.sh_degrees {
            if let Ok(splats) = world.query_one_mut::<&mut Splats>(id) {
                splats.sh_degree = sh_degree;
            }
        }
    }
}

fn set<T: Component + Copy>(world: &mut World, value: T) {
    for component in world.query_mut::<&mut T>() {
        *component = value;
    }
}

/// A budget has an entity to itself.
fn set_budget(world: &mut World, budget: Option<Budget>) {
    let budgets = world.query_mut::<(Entity, &Budget)>();
    if let Some((id, _)) = budgets.into_iter().next() {
        _ = world.despawn(id);
    }
    world.extend(budget.map(|budget| (budget,)));
}
