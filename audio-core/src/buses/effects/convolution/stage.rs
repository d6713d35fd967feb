//! Convolves with one stretch of an impulse, cut into parts of one length, by overlap and save.

use cuewire_dsp::CELL;

use super::Path;
use super::fft::{Group, RealFft, add_product};

/// A transform takes about as long as this many products of its spectra.
const TRANSFORM_COST: usize = 20;

#[derive(Clone, Copy)]
enum Job {
    Forward {
        channel: usize,
    },
    /// The `impulse`th spectrum times that of the input from `age` blocks ago.
    Product {
        from: usize,
        to: usize,
        impulse: usize,
        age: usize,
    },
    Inverse {
        channel: usize,
    },
}

struct Channel {
    /// The last block of input, and the one that is coming in.
    arriving: Vec<f32>,
    /// The two that are being worked on.
    complete: Vec<f32>,
    /// The spectra of the newest of those, as a ring.
    past: Vec<Group>,
    sum: Vec<Group>,
    /// The block of output that is being made, and the one that is going out.
    output: [Vec<f32>; 2],
}

/// With blocks of one cell it has no delay. With longer ones it has a delay of two blocks: one to come in, and
/// one over which the work is spread evenly.
pub(super) struct Stage {
    block: usize,
    fft: RealFft,
    impulses: Vec<Group>,
    channels: Vec<Channel>,
    /// For each cell of a block.
    jobs: Vec<Vec<Job>>,
    phase: usize,
    parts: usize,
    /// The place in each ring of the newest spectrum, and how many there are.
    newest: usize,
    filled: usize,
}

impl Stage {
    /// For the frames of each path's impulse in a range.
    pub fn new(
        block: usize,
        frames: std::ops::Range<usize>,
        impulses: &[Vec<f32>],
        paths: &[Path],
        channels: usize,
    ) -> Self {
        let (mut fft, parts) = (RealFft::new(block), frames.len().div_ceil(block));
        let mut spectra = vec![Group::default(); impulses.len() * parts * fft.groups()];
        let pieces = impulses.iter().flat_map(|impulse| impulse[frames.clone()].chunks(block));
        for (piece, spectrum) in pieces.zip(spectra.chunks_mut(fft.groups())) {
            fft.forward(&[piece, &vec![0.0; 2 * block - piece.len()]].concat(), spectrum);
        }
        let channel = |_| Channel {
            arriving: vec![0.0; 2 * block],
            complete: vec![0.0; 2 * block],
            // Not zeros, so that the pages are there before the audio thread writes to them.
            past: vec![[[1.0; _]; 2]; parts * fft.groups()],
            sum: vec![Group::default(); fft.groups()],
            output: [vec![0.0; block], vec![0.0; block]],
        };
        let (channels, jobs) =
            ((0..channels).map(channel).collect(), plan(paths, parts, channels, block / CELL));
        Self { block, fft, impulses: spectra, channels, jobs, phase: 0, parts, newest: 0, filled: 0 }
    }

    pub fn clear(&mut self) {
        for Channel { arriving, complete, sum, output: [made, leaving], .. } in &mut self.channels {
            [arriving, complete, made, leaving].into_iter().for_each(|samples| samples.fill(0.0));
            sum.fill(Group::default());
        }
        (self.phase, self.filled) = (0, 0);
    }

    /// Takes a cell, and adds one to `out`.
    pub fn process(&mut self, input: &[[f32; CELL]], out: &mut [&mut [f32]]) {
        let (first, is_direct) = (self.phase * CELL, self.block == CELL);
        if first == 0 && !is_direct {
            self.begin_block();
        }
        for (channel, samples) in self.channels.iter_mut().zip(input) {
            channel.arriving[self.block + first..][..CELL].copy_from_slice(samples);
        }
        if is_direct {
            self.begin_block();
        }
        (0..self.jobs[self.phase].len()).for_each(|job| self.work(self.jobs[self.phase][job]));
        for (channel, out) in self.channels.iter().zip(out) {
            out.iter_mut()
                .zip(&channel.output[usize::from(!is_direct)][first..])
                .for_each(|(out, sample)| *out += sample);
        }
        self.phase = (self.phase + 1) % self.jobs.len();
    }

    fn begin_block(&mut self) {
        for channel in &mut self.channels {
            std::mem::swap(&mut channel.arriving, &mut channel.complete);
            channel.arriving[..self.block].copy_from_slice(&channel.complete[self.block..]);
            channel.output.swap(0, 1);
        }
        (self.newest, self.filled) = ((self.newest + 1) % self.parts, self.parts.min(self.filled + 1));
    }

    fn work(&mut self, job: Job) {
        let groups = self.fft.groups();
        match job {
            Job::Forward { channel } => {
                let Channel { complete, past, .. } = &mut self.channels[channel];
                self.fft.forward(complete, &mut past[self.newest * groups..][..groups]);
            }
            Job::Product { from, to, impulse, age } if age < self.filled => {
                let (place, mut sum) = (
                    (self.newest + self.parts - age) % self.parts,
                    std::mem::take(&mut self.channels[to].sum),
                );
                add_product(
                    &mut sum,
                    &self.channels[from].past[place * groups..],
                    &self.impulses[impulse * groups..],
                );
                self.channels[to].sum = sum;
            }
            Job::Product { .. } => {}
            Job::Inverse { channel } => {
                let Channel { sum, output, .. } = &mut self.channels[channel];
                self.fft.inverse(sum, &mut output[0]);
                sum.fill(Group::default());
            }
        }
    }
}

/// A block's work, shared out over its cells.
fn plan(paths: &[Path], parts: usize, channels: usize, cells: usize) -> Vec<Vec<Job>> {
    let used = || (0..channels).filter(|&channel| paths.iter().any(|path| path.to == channel));
    let products = (0..parts).flat_map(|age| {
        paths.iter().map(move |&Path { from, to, impulse }| Job::Product {
            from,
            to,
            impulse: impulse * parts + age,
            age,
        })
    });
    let (forwards, inverses) =
        (used().map(|channel| Job::Forward { channel }), used().map(|channel| Job::Inverse { channel }));
    let all: Vec<Job> = forwards.chain(products).chain(inverses).collect();
    let cost = |job: &Job| if matches!(job, Job::Product { .. }) { 1 } else { TRANSFORM_COST };
    let (total, mut done, mut jobs) = (all.iter().map(cost).sum::<usize>(), 0, vec![Vec::new(); cells]);
    for job in all {
        jobs[(done + cost(&job) / 2) * cells / total].push(job);
        done += cost(&job);
    }
    jobs
}
