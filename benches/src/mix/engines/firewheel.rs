//! Firewheel: a mono sampler into a pan or a spatial node for each voice.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use audioadapter_buffers::direct::InterleavedSlice;
use firewheel::backend::BackendProcessInfo;
use firewheel::channel_config::NonZeroChannelCount;
use firewheel::collector::ArcGc;
use firewheel::diff::{Diff, PathBuilder};
use firewheel::node::{NodeID, StreamStatus};
use firewheel::nodes::sampler::{PlayFrom, RepeatMode, SamplerConfig, SamplerNode};
use firewheel::nodes::spatial_basic::SpatialBasicNode;
use firewheel::nodes::volume_pan::VolumePanNode;
use firewheel::processor::FirewheelProcessor;
use firewheel::sample_resource::SampleResource;
use firewheel::{ActivateInfo, FirewheelConfig, FirewheelContext, Volume};

use super::Player;
use crate::Result;
use crate::mix::scene::{Position, RATE, Scene, length};

pub struct Firewheel {
    /// Dropped first, or the context would wait for it.
    processor: FirewheelProcessor,
    context: FirewheelContext,
    spatial: Vec<(NodeID, SpatialBasicNode)>,
    frames: usize,
}

impl Firewheel {
    pub fn new(scene: &Scene) -> Result<Self> {
        let immediate_event_capacity = 8 * scene.voices.len();
        let mut context =
            FirewheelContext::new(FirewheelConfig { immediate_event_capacity, ..Default::default() });
        let clip = |clip: &Vec<f32>| {
            ArcGc::new_unsized(|| Arc::new(vec![clip.clone()]) as Arc<dyn SampleResource + Send + Sync>)
        };
        let clips: Vec<_> = scene.clips.iter().map(clip).collect();
        let mut spatial = Vec::new();
        for voice in &scene.voices {
            let speed = f64::from(voice.pitch) * f64::from(scene.clip_rate) / f64::from(RATE);
            let mut sampler =
                SamplerNode { repeat_mode: RepeatMode::RepeatEndlessly, speed, ..Default::default() };
            let mono = SamplerConfig { channels: NonZeroChannelCount::MONO, ..Default::default() };
            let source = context.add_node(sampler, Some(mono)).map_err(failed)?;
            context.queue_event_for(source, SamplerNode::set_dyn_sample_event(clips[voice.clip].clone()));
            sampler.start_from(PlayFrom::Frames(voice.offset as u64));
            context.queue_event_for(source, sampler.sync_play_from_event());
            context.queue_event_for(source, sampler.sync_play_event());

            let volume = Volume::Decibels(voice.decibels());
            let panner = if scene.is_moving() {
                let mut node = SpatialBasicNode::from_volume_offset(volume, voice.position(0.0));
                (node.downmix, node.distance_attenuation.reference_distance) = (false, 1.0);
                let id = context.add_node(node, None).map_err(failed)?;
                spatial.push((id, node));
                id
            } else {
                context.add_node(VolumePanNode::from_volume_pan(volume, voice.pan), None).map_err(failed)?
            };
            context.connect(source, panner, &[(0, 0), (0, 1)], false)?;
            context.connect(panner, context.graph_out_node_id(), &[(0, 0), (1, 1)], false)?;
        }
        let processor = context.activate(ActivateInfo {
            sample_rate: NonZeroU32::try_from(RATE)?,
            max_block_frames: NonZeroU32::try_from(scene.block as u32)?,
            num_stream_in_channels: 0,
            num_stream_out_channels: 2,
            input_to_output_latency_seconds: 0.0,
        })?;
        context.update()?;
        Ok(Self { processor, context, spatial, frames: 0 })
    }
}

fn failed(error: impl std::fmt::Debug) -> String {
    format!("Firewheel refused a node: {error:?}")
}

impl Player for Firewheel {
    fn place(&mut self, positions: &[Position]) -> Result<()> {
        for ((id, node), &position) in self.spatial.iter_mut().zip(positions) {
            let before = *node;
            node.offset = position.into();
            node.diff(&before, PathBuilder::default(), &mut self.context.event_queue(*id));
        }
        Ok(self.context.update()?)
    }

    fn render(&mut self, out: &mut [f32]) {
        let frames = out.len() / 2;
        let info = BackendProcessInfo {
            frames,
            process_timestamp: None,
            duration_since_stream_start: Duration::from_secs_f64(self.frames as f64 / f64::from(RATE)),
            input_stream_status: StreamStatus::empty(),
            output_stream_status: StreamStatus::empty(),
            dropped_frames: 0,
            process_to_playback_delay: None,
        };
        let input = InterleavedSlice::new(&[0.0f32; 0], 0, 0).expect("no channels need no samples");
        let mut output = InterleavedSlice::new_mut(out, 2, frames).expect("the frames were counted from it");
        self.processor.process(&input, &mut output, info);
        self.frames += frames;
    }

    fn power_at(&self, position: Position) -> f32 {
        length(position).powi(-2)
    }
}
