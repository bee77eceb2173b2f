//! The time of each pass, from GPU timestamps.

use std::time::Duration;

use wgpu_profiler::{GpuProfiler, GpuProfilerQuery, GpuProfilerSettings};

use super::device::Gpu;

#[derive(Default)]
pub struct Timing {
    /// With the device, and the nanoseconds to a tick of its timestamps.
    profiler: Option<(GpuProfiler, wgpu::Device, f32)>,
    /// A frame has been recorded whose queries are not yet being read.
    is_open: bool,
}

impl Timing {
    pub fn enable(&mut self, gpu: &Gpu, enabled: bool) {
        if !enabled || !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            *self = Self::default();
        } else if self.profiler.is_none() {
            let settings = GpuProfilerSettings { enable_debug_groups: false, ..Default::default() };
            let profiler = GpuProfiler::new(&gpu.device, settings).ok();
            self.profiler = profiler.map(|profiler| (profiler, gpu.device.clone(), gpu.queue.get_timestamp_period()));
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.profiler.is_some()
    }

    /// Gives `record` the query for the one pass that it records.
    pub fn around(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        label: &str,
        record: impl FnOnce(&mut wgpu::CommandEncoder, Option<&GpuProfilerQuery>),
    ) {
        let Some((profiler, ..)) = &self.profiler else { return record(encoder, None) };
        let query = profiler.begin_pass_query(label, encoder);
        record(encoder, Some(&query));
        profiler.end_query(encoder, query);
    }

    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if let Some((profiler, ..)) = &mut self.profiler {
            profiler.resolve_queries(encoder);
            self.is_open = true;
        }
    }

    /// Starts reading the last frame's queries, which must have been submitted, and takes in any that are read.
    pub fn collect(&mut self, passes: &mut Vec<(String, Duration)>) {
        let Some((profiler, device, period)) = &mut self.profiler else { return passes.clear() };
        if std::mem::take(&mut self.is_open) && profiler.end_frame().is_ok() {
            device.poll(wgpu::PollType::Poll).ok();
        }
        while let Some(results) = profiler.process_finished_frame(*period) {
            *passes = durations(results.into_iter().map(|result| (result.label, result.time)));
        }
    }
}

/// The list is empty if the driver's timestamps are missing or all zero.
fn durations(seconds: impl Iterator<Item = (String, Option<std::ops::Range<f64>>)>) -> Vec<(String, Duration)> {
    let passes: Vec<_> = seconds
        .filter_map(|(label, time)| Some((label, Duration::try_from_secs_f64(time.clone()?.end - time?.start).ok()?)))
        .collect();
    if passes.iter().all(|(_, time)| time.is_zero()) { Vec::new() } else { passes }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_that_are_missing_or_all_zero_are_unavailable() {
        let of = |times: [Option<std::ops::Range<f64>>; 2]| {
            durations(times.into_iter().map(|time| (String::new(), time))).len()
        };
        assert_eq!(of([None, None]), 0);
        assert_eq!(of([Some(0.0..0.0), Some(0.0..0.0)]), 0);
        assert_eq!(of([Some(1.0..1.0), Some(1.0..1.5)]), 2);
    }
}
