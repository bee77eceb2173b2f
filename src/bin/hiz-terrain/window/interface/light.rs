//! The panel for the sun and the air.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, TimeDelta, Timelike};
use egui::Ui;
use hiz_terrain::{MapFrame, Moment, Sun, Time};

use super::widgets::{button, heading, slider, switch};
use crate::document::set_time;
use crate::window::viewer::Viewer;

const DAY_MINUTES: u32 = 24 * 60;
/// The sun's elevation in the morning and in the evening, in degrees.
const LOW_SUN: f64 = 11.0;

/// A day on which the sun is the real one.
#[derive(Clone, Copy)]
struct Day {
    date: NaiveDate,
    offset: FixedOffset,
}

impl Day {
    /// Today, in the time zone of a longitude.
    fn today(longitude: f64) -> Option<Self> {
        let now = web_time::SystemTime::now().duration_since(web_time::UNIX_EPOCH).ok()?;
        let date = DateTime::from_timestamp(now.as_secs() as i64, 0)?.date_naive();
        Some(Self { date, offset: FixedOffset::east_opt(3600 * (longitude / 15.0).round() as i32)? })
    }

    /// A moment's day, and its minute in that.
    fn of(moment: Moment) -> Option<(Self, u32)> {
        let time = DateTime::parse_from_rfc3339(&moment.to_string()).ok()?;
        Some((Self { date: time.date_naive(), offset: *time.offset() }, time.num_seconds_from_midnight() / 60))
    }
}

fn clock(minute: u32) -> String {
    format!("{:02}:{:02}", minute / 60, minute % 60)
}

fn time_at(day: Option<Day>, minute: u32) -> Option<Time> {
    day.map_or(clock(minute), |day| format!("{}T{}{}", day.date, clock(minute), day.offset)).parse().ok()
}

/// The minutes of the morning, noon, evening and night. Where the sun stays low, morning and evening have half its height.
fn named_minutes(day: Option<Day>, frame: MapFrame) -> [u32; 4] {
    let elevation = |minute| match time_at(day, minute) {
        Some(Time::Real(moment)) => moment.sun(frame).map_or(0.0, |sun| sun.elevation),
        _ => Sun::at(f64::from(minute) / 60.0).elevation,
    };
    let all = Vec::from_iter((0..DAY_MINUTES).step_by(5).map(|minute| (minute, elevation(minute))));
    let (noon, highest) = all.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    let lit = || all.iter().filter(|it| it.1 >= LOW_SUN.min(highest / 2.0)).map(|it| it.0);
    [lit().next().unwrap_or(noon), noon, lit().next_back().unwrap_or(noon), (noon + DAY_MINUTES / 2) % DAY_MINUTES]
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (settings, frame) = (&viewer.settings, viewer.session.world.frame);
    let scene = &mut viewer.session.world.document.scene;
    let of_day = (60.0 * scene.time.unwrap_or_default().hour()).round() as u32 % DAY_MINUTES;
    let (day, minute) = scene.moment.and_then(Day::of).map_or((None, of_day), |(day, minute)| (Some(day), minute));
    let mut changed = None;
    ui.horizontal_wrapped(|ui| {
        for (nth, name) in ["Morning", "Noon", "Evening", "Night"].into_iter().enumerate() {
            changed = button(ui, name).then(|| (day, named_minutes(day, frame)[nth])).or(changed);
        }
    });
    let slid = slider(ui, "Time of day", &clock(minute), minute.into(), 0.0..=f64::from(DAY_MINUTES - 1));
    changed = slid.map(|minute| (day, minute as u32)).or(changed);
    if let Some(centre) = frame.centre()
        && let Some(is_real) = switch(ui, "The real sun of this place", day.is_some())
    {
        changed = Some((Day::today(centre.longitude).filter(|_| is_real), minute));
    }
    if let Some(day @ Day { date, offset }) = day {
        let shown = format!("{}, UTC{offset}", date.format("%-d %B %Y"));
        let slid = slider(ui, "Date", &shown, date.ordinal().into(), 1.0..=365.0);
        let moved = slid.and_then(|it| date.checked_add_signed(TimeDelta::days(it as i64 - i64::from(date.ordinal()))));
        changed = moved.map(|date| (Some(Day { date, ..day }), minute)).or(changed);
    }
    changed.and_then(|(day, minute)| time_at(day, minute)).into_iter().for_each(|time| set_time(scene, time));
    heading(ui, "Air");
    let clouds = slider(ui, "Clouds", &format!("{:.0}%", 100.0 * settings.clouds), settings.clouds, 0.0..=1.0);
    scene.clouds = clouds.or(scene.clouds);
    scene.haze = slider(ui, "Haze", &format!("{:.1}", settings.haze), settings.haze, 0.1..=30.0).or(scene.haze);
    viewer.is_still = !switch(ui, "Clouds, waves and plants move", !viewer.is_still).unwrap_or(!viewer.is_still);
}
