//! Runs the CPU cull on a thread of its own, so that it overlaps the rest of the frame and never queues behind tiles.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use web_time::Instant;

use super::culler::{Culler, Stages};
use super::models::ModelCuller;
use crate::terrain::snapshot::Snapshot;

/// A snapshot of the inputs, and the outputs. One job goes back and forth, so nothing is allocated or shared.
#[derive(Debug, Default)]
pub(crate) struct CullJob {
    snapshot: Snapshot,
    stages: Option<Stages>,
    pub culler: Culler,
    pub models: ModelCuller,
    pub elapsed: Duration,
}

impl CullJob {
    fn run(&mut self) {
        let Some(stages) = self.stages.take() else { return };
        let start = Instant::now();
        // The horizon sweep leaves nothing to test models against.
        self.culler.fills_buffer |= self.models.begin(&self.snapshot.camera.frustum, stages);
        self.culler.run(&self.snapshot, stages);
        self.models.finish(&self.culler);
        self.elapsed = start.elapsed();
    }
}

/// The lock is never taken: it only makes the receiver `Sync`.
type WorkerChannels = (SyncSender<Box<CullJob>>, Mutex<Receiver<Box<CullJob>>>);

#[derive(Debug, Default)]
pub(crate) struct Worker {
    /// The job, or `None` while the worker thread has it.
    job: Option<Box<CullJob>>,
    is_away: bool,
    /// The thread starts with the first job that needs it, and ends when this is dropped.
    thread: Option<WorkerChannels>,
}

impl Worker {
    /// Starts culling a copy of the snapshot. Without a thread, or for the cheap stages, `finish` does the work.
    pub fn start(&mut self, snapshot: &Snapshot, stages: Stages, configure: impl FnOnce(&mut CullJob)) {
        self.collect();
        let mut job = self.job.take().unwrap_or_default();
        job.snapshot.copy_from(snapshot);
        job.stages = Some(stages);
        configure(&mut job);
        if stages == Stages::All && self.thread.is_none() {
            self.thread = spawn();
        }
        self.job = match &self.thread {
            Some((jobs, _)) if stages == Stages::All => jobs.send(job).err().map(|unsent| unsent.0),
            _ => Some(job),
        };
        self.is_away = self.job.is_none();
    }

    /// Waits for the last job that was started.
    pub fn finish(&mut self) -> &mut CullJob {
        self.collect();
        let job = self.job.get_or_insert_default();
        job.run();
        job
    }

    fn collect(&mut self) {
        if std::mem::take(&mut self.is_away) {
            self.job = self.thread.as_mut().and_then(|(_, results)| results.get_mut().ok()?.recv().ok());
        }
    }
}

fn spawn() -> Option<WorkerChannels> {
    let (jobs, inbox) = sync_channel::<Box<CullJob>>(1);
    let (outbox, results) = sync_channel(1);
    let work = move || {
        for mut job in inbox {
            job.run();
            if outbox.send(job).is_err() {
                break;
            }
        }
    };
    std::thread::Builder::new().name("hiz-terrain cull".into()).spawn(work).ok().map(|_| (jobs, results.into()))
}
