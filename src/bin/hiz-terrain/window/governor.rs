//! Trades pixel error, the reach of plants and render scale for frame time.
//!
//! The governor steps down a ladder of quality levels while frames are slow. Vsync hides spare time, so it probes for
//! some by trying the rung above; each try that fails makes it wait four times as long for the next, so the picture
//! does not flicker.
//!
//! It never aims above the display's rate. Where that is not reported, or has changed, the ladder shows it: the lowest
//! rung is then no faster than one above.

/// A factor on the pixel error, in pixels as drawn, and the share of the window's width and height that is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rung {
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
/// Each decision covers at least this many seconds and frames. It uses the median, so a hitch changes nothing.
const WINDOW: (f64, usize) = (0.4, 5);
/// A picture that is left still for so many seconds sharpens by a rung a frame, however slow that makes it.
const SHARPEN_AFTER: f64 = 1.0;
const FIRST_PATIENCE: f64 = 3.0;
/// No display takes more seconds for a frame than this.
const SLOWEST_DISPLAY: f64 = 1.0 / 23.0;
/// Two frame times count as the same within this share.
const SAME_TIME: f64 = 0.06;

#[derive(Debug)]
pub struct Governor {
    /// The target frame time in seconds, or `None` when the governor is off.
    target: Option<f64>,
    /// The display's rate, as it was last reported.
    display_hertz: Option<f64>,
    /// Seconds that the display takes for a frame, as reported or as seen since. Zero if that is not known.
    display_seconds: f64,
    /// The rung from which stepping down has gained nothing, and its frame time.
    plateau: Option<(usize, f64)>,
    rung: usize,
    frames: Vec<f64>,
    /// Seconds within the budget on this rung.
    calm: f64,
    /// How many seconds within the budget must pass before the rung above is tried.
    patience: f64,
    /// Whether the last step was a trial of the rung above.
    is_trying: bool,
    /// How long the picture has been left still, and by how many rungs it has sharpened meanwhile.
    still_seconds: f64,
    sharpened: usize,
}

impl Governor {
    pub fn new(target_fps: f64) -> Self {
        Self {
            target: (target_fps > 0.0).then(|| 1.0 / target_fps),
            display_hertz: None,
            display_seconds: 0.0,
            plateau: None,
            rung: 0,
            frames: Vec::new(),
            calm: 0.0,
            patience: FIRST_PATIENCE,
            is_trying: false,
            still_seconds: 0.0,
            sharpened: 0,
        }
    }

    /// Caps the target at the display's refresh rate, which no quality level can exceed.
    pub fn limit_to(&mut self, display_hertz: f64) {
        if self.display_hertz.replace(display_hertz) != Some(display_hertz) {
            self.display_seconds = display_hertz.recip();
            // These frames were timed on the previous display.
            self.frames.clear();
        }
    }

    /// The frame-time budget, in seconds.
    fn budget(&self) -> Option<f64> {
        self.target.map(|target| target.max(self.display_seconds))
    }

    pub fn target_fps(&self) -> Option<f64> {
        self.budget().map(f64::recip)
    }

    pub fn quality(&self) -> Rung {
        let (error_factor, scale) = LADDER[self.rung.saturating_sub(self.sharpened)];
        Rung { error_factor, scale }
    }

    /// Takes in a frame's time, and whether the user left the picture still in it.
    pub fn follow(&mut self, frame_seconds: f64, is_still: bool) {
        self.still_seconds = if is_still { self.still_seconds + frame_seconds } else { 0.0 };
        let was_sharpened = self.sharpened > 0;
        self.sharpened = if self.still_seconds < SHARPEN_AFTER { 0 } else { (self.sharpened + 1).min(LADDER.len()) };
        if !was_sharpened {
            self.observe(frame_seconds);
        }
    }

    fn observe(&mut self, frame_seconds: f64) {
        let Some(budget) = self.budget() else { return };
        self.frames.push(frame_seconds);
        let elapsed: f64 = self.frames.iter().sum();
        if elapsed < WINDOW.0 || self.frames.len() < WINDOW.1 {
            return;
        }
        self.frames.sort_by(f64::total_cmp);
        let median = self.frames[self.frames.len() / 2];
        let (load, plateau) = (median / budget, self.plateau.take());
        self.frames.clear();
        if median < 0.85 * self.display_seconds {
            self.display_seconds = median;
        }
        if load > 1.15 {
            let is_same = |&(_, seconds): &(usize, f64)| (median / seconds - 1.0).abs() < SAME_TIME;
            let (from, seconds) = plateau.filter(is_same).unwrap_or((self.rung, median));
            // If the GPU were the limit, three rungs would have saved a whole refresh. So the display is the limit.
            if self.rung == LADDER.len() - 1 && from + 3 <= self.rung && seconds <= SLOWEST_DISPLAY {
                (self.display_seconds, self.rung, self.calm, self.is_trying) = (seconds, from, 0.0, false);
                return;
            }
            self.plateau = Some((from, seconds));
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

    fn fly(governor: &mut Governor, seconds: f64, full: f64) -> usize {
        fly_at(60.0, governor, seconds, full)
    }

    /// Flies under vsync on a GPU that needs `full` seconds at full quality. Returns how often the rung changed.
    fn fly_at(hertz: f64, governor: &mut Governor, seconds: f64, full: f64) -> usize {
        let (mut clock, mut changes) = (0.0, 0);
        while clock < seconds {
            let (rung, frame) = (governor.rung, (full * 0.7f64.powi(governor.rung as i32) * hertz).ceil() / hertz);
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
        assert_eq!(governor.quality(), Rung { error_factor: 1.0, scale: 1.0 });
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

    #[test]
    fn it_follows_a_display_that_does_not_report_its_rate() {
        for hertz in [24.0, 30.0, 50.0] {
            let mut governor = Governor::new(60.0);
            fly_at(hertz, &mut governor, 10.0, 0.01);
            assert_eq!((governor.rung, governor.target_fps().map(f64::round)), (0, Some(hertz)));
            assert_eq!(fly_at(hertz, &mut governor, 100.0, 0.01), 0);
            fly(&mut governor, 2.0, 0.01);
            assert_eq!(governor.target_fps().map(f64::round), Some(60.0));
        }
    }

    #[test]
    fn a_slow_gpu_is_not_taken_for_a_slow_display() {
        let mut governor = Governor::new(60.0);
        fly(&mut governor, 100.0, 0.7);
        assert_eq!((governor.rung, governor.target_fps().map(f64::round)), (LADDER.len() - 1, Some(60.0)));
    }

    #[test]
    fn a_still_picture_sharpens_and_the_first_move_brings_back_the_speed() {
        let mut governor = Governor::new(60.0);
        (0..40).for_each(|_| governor.follow(0.1 * governor.quality().scale, false));
        let moving = governor.quality();
        (0..20).for_each(|_| governor.follow(0.3, true));
        assert!(moving.scale < 0.7 && governor.quality() == Rung { error_factor: 1.0, scale: 1.0 });
        governor.follow(0.3, false);
        assert!(governor.quality().scale <= moving.scale);
    }
}
