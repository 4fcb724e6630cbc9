//! The second, unseen run of the ripples with which the simulation restarts. `systems::step::ticks`
//! says when and why.

use super::Ripples;

impl Ripples {
    /// Forgets all that has touched the water, and keeps the memory.
    pub(crate) fn calm(&mut self) {
        self.splashes.clear();
        self.awake_mut().for_each(|window| window.ticks_left = 0);
        self.tapped = None;
        self.is_pre_rolling = false;
    }

    pub(crate) fn start_pre_roll(&mut self) {
        self.pre_roll.get_or_insert_default().calm();
        self.is_pre_rolling = true;
    }

    pub(crate) fn drop_pre_roll(&mut self) {
        self.is_pre_rolling = false;
    }

    /// `None` unless one is running.
    pub(crate) fn pre_roll_mut(&mut self) -> Option<&mut Self> {
        self.pre_roll.as_deref_mut().filter(|_| self.is_pre_rolling)
    }

    /// Interpolates each window toward the pre-roll's nearest by the fraction `part`.
    pub(crate) fn fade_to_pre_roll(&mut self, part: f32) {
        let Some(next) = &self.pre_roll else {
            return;
        };
        for window in self.windows.iter_mut().filter(|it| it.ticks_left > 0) {
            if let Some(nearest) = next.awake().min_by_key(|it| it.distance(window)) {
                window.fade_to(nearest, part);
            }
        }
    }

    pub(crate) fn take_over_pre_roll(&mut self) {
        if let Some(mut other) = self.pre_roll.take() {
            std::mem::swap(self, &mut other);
            self.pre_roll = Some(other);
        }
    }
}
