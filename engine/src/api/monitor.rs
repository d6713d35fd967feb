//! A copy of the latest output, for loudness meters. It costs nothing until someone first asks.

use rt_history::{Input, Output, RTHistory};
use rtrb::{Consumer, Producer, RingBuffer};

/// The most samples that one reading gives. The log holds twice this, so that the writer can go on meanwhile.
const LONGEST_READING: usize = 1 << 17;
/// What the writer may add between a look at its count and the reading.
const SLACK: usize = 1 << 13;

/// The readers' end.
#[derive(Default)]
pub(super) struct Monitor {
    handover: Option<Producer<Input<f32>>>,
    log: Option<Output<f32>>,
}

/// The audio thread's end.
pub(super) struct MonitorFeed {
    handover: Consumer<Input<f32>>,
    log: Option<Input<f32>>,
}

impl Monitor {
    pub fn feed(&mut self) -> MonitorFeed {
        let (sender, handover) = RingBuffer::new(1);
        self.handover = Some(sender);
        MonitorFeed { handover, log: None }
    }

    /// The whole frames that were written after the count `since`, or the latest of them, and the count after them.
    pub fn read(&mut self, since: Option<usize>, channels: usize) -> (Vec<f32>, usize) {
        let log = self.log.get_or_insert_with(|| {
            let (input, output) = RTHistory::new(2 * LONGEST_READING).split();
            self.handover.take().map(|mut handover| handover.push(input));
            output
        });
        let now = log.read(&mut []).unwrap_or_else(|overrun| overrun.clock);
        let since = since.unwrap_or(now);
        let mut samples = vec![0.0; now.wrapping_sub(since).saturating_add(SLACK).min(LONGEST_READING)];
        let Ok(now) = log.read(&mut samples) else { return (Vec::new(), now) };
        let fresh = now.wrapping_sub(since).min(samples.len()) / channels * channels;
        (samples.split_off(samples.len() - fresh), now)
    }
}

impl MonitorFeed {
    /// `samples` are whole frames.
    pub fn write(&mut self, samples: &[f32]) {
        if self.log.is_none() {
            self.log = self.handover.pop().ok();
        }
        if let Some(log) = self.log.as_mut().filter(|_| samples.len() <= LONGEST_READING) {
            log.write(samples);
        }
    }
}
