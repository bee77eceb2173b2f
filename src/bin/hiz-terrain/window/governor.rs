//! Trades pixel error, the reach of plants and render scale for frame time.
//!
//! It steps down a ladder while frames are slow. With vsync, spare time cannot be seen, so it finds it by trying the
//! rung above; each try that fails makes it wait four times as long for the next, so the picture does not flicker.

/// A factor on the pixel error, in pixels as drawn, and the share of the window's width and height that is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quality {
    pub error_factor: f64,
    pub scale: f64,
}

/// Each rung costs about 70% of the one before.
const LADDER: [(f64, f64); 10] = [
    (1.0, 1.0),
    (1.4, 1.0),
    (2.0, 1.0),
    (2.3, 0.85),
    (2.6, 0.72),
    (2.9, 0.6),
    (3.2, 0.5),
    (3.6, 0.42),
    (4.5, 0.35),
    (7.0, 0.3),
];
/// A verdict takes this many seconds and frames. It goes by the median, so a hitch changes nothing.
const WINDOW: (f64, usize) = (0.4, 5);
const FIRST_PATIENCE: f64 = 3.0;

#[derive(Debug)]
pub struct Governor {
    /// Seconds a frame; `None` when it is off.
    budget: Option<f64>,
    rung: usize,
    frames: Vec<f64>,
    /// Seconds within the budget on this rung.
    calm: f64,
    /// How many of those it takes to try the rung above.
    patience: f64,
    /// The last step was such a try.
    is_trying: bool,
}

impl Governor {
    pub fn new(target_fps: f64) -> Self {
        let budget = (target_fps > 0.0).then(|| 1.0 / target_fps);
        Self { budget, rung: 0, frames: Vec::new(), calm: 0.0, patience: FIRST_PATIENCE, is_trying: false }
    }

    /// No quality is low enough to outrun the display.
    pub fn limit_to(&mut self, display_hertz: f64) {
        self.budget = self.budget.map(|budget| budget.max(1.0 / display_hertz));
    }

    pub fn target_fps(&self) -> Option<f64> {
        self.budget.map(f64::recip)
    }

    pub fn quality(&self) -> Quality {
        let (error_factor, scale) = LADDER[self.rung];
        Quality { error_factor, scale }
    }

    pub fn observe(&mut self, frame_seconds: f64) {
        let Some(budget) = self.budget else { return };
        self.frames.push(frame_seconds);
        let elapsed: f64 = self.frames.iter().sum();
        if elapsed < WINDOW.0 || self.frames.len() < WINDOW.1 {
            return;
        }
        self.frames.sort_by(f64::total_cmp);
        let load = self.frames[self.frames.len() / 2] / budget;
        self.frames.clear();
        if load > 1.15 {
            let failed_try = std::mem::take(&mut self.is_trying);
            self.patience *= if failed_try { 4.0 } else { 1.0 };
            let rungs = if failed_try { 1 } else { (load.log2() as usize).max(1) };
            (self.rung, self.calm) = ((self.rung + rungs).min(LADDER.len() - 1), 0.0);
            return;
        }
        self.calm += elapsed;
        if self.is_trying && self.calm > FIRST_PATIENCE {
            (self.is_trying, self.patience) = (false, FIRST_PATIENCE);
        }
        if self.rung > 0 && (self.calm > self.patience.min(200.0) || (load < 0.5 && self.calm > 1.0)) {
            (self.rung, self.calm, self.is_trying) = (self.rung - 1, 0.0, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Flies under vsync at 60 Hz on a GPU that needs `full` seconds at full quality. Returns how often the rung changed.
    fn fly(governor: &mut Governor, seconds: f64, full: f64) -> usize {
        let (mut clock, mut changes) = (0.0, 0);
        while clock < seconds {
            let (rung, frame) = (governor.rung, (full * 0.7f64.powi(governor.rung as i32) * 60.0).ceil() / 60.0);
            governor.observe(frame);
            clock += frame;
            changes += usize::from(governor.rung != rung);
        }
        changes
    }

    #[test]
    fn it_finds_the_best_rung_that_holds_and_then_seldom_leaves_it() {
        let mut governor = Governor::new(60.0);
        fly(&mut governor, 30.0, 0.06);
        assert_eq!(governor.rung, 4);
        assert!(fly(&mut governor, 200.0, 0.06) <= 2);
        fly(&mut governor, 240.0, 0.01);
        assert_eq!(governor.quality(), Quality { error_factor: 1.0, scale: 1.0 });
    }

    #[test]
    fn a_hitch_a_slow_display_or_a_target_of_zero_costs_no_quality() {
        let mut governor = Governor::new(60.0);
        governor.observe(2.0);
        assert_eq!(fly(&mut governor, 5.0, 0.01), 0);
        governor.limit_to(30.0);
        assert_eq!(fly(&mut governor, 5.0, 0.03), 0);
        assert_eq!(fly(&mut Governor::new(0.0), 60.0, 1.0), 0);
    }
}
