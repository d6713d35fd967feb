//! Makes both ends of an engine.

use std::sync::Arc;

use cuewire_dsp::{CallbackStamp, Feed};
use cuewire_model::bank::Bank;
use cuewire_model::notice::Notice;
use cuewire_model::space::Sighting;
use rtrb::{Consumer, Producer, RingBuffer};

use crate::buses::{Effects, Graph, GraphError};
use crate::live::{LiveFeed, LivePort};
use crate::recovery::Recovery;
use crate::renderer::Rings;
use crate::{Loader, Renderer, RollbackPort, Sender, Setup, Status};

/// Callbacks whose stamps can wait for the bridge. Later ones are dropped.
const STAMPS: usize = 1024;

/// Reports of panics that can wait for the game.
const PANICS: usize = 16;

/// The ends that the other threads hold.
#[derive(Debug)]
pub struct Ports {
    /// Commands from the game.
    pub game: Sender,
    /// Commands from the network.
    pub bridge: Sender,
    /// New banks in, old ones out.
    pub loader: Loader,
    /// New live sources in, ended ones out.
    pub live: LivePort,
    /// Memory for rollback in.
    pub rollback: RollbackPort,
    /// A ring in, once, through which the audio thread then says where its plays are.
    pub lookout: Producer<Producer<Sighting>>,
    /// What has happened.
    pub notices: Consumer<Notice>,
    /// What has panicked, and what was done about it.
    pub panics: Consumer<String>,
    /// When callbacks ran.
    pub stamps: Consumer<CallbackStamp>,
    /// What any thread may read.
    pub status: Arc<Status>,
}

/// Allocates all that the audio thread will ever use.
pub fn build(
    setup: Setup,
    bank: Arc<Bank>,
    effects: &Effects,
    feed: Box<dyn Feed + Send>,
) -> Result<(Ports, Renderer), GraphError> {
    let capacities = &setup.capacities;
    let graph = Box::new(Graph::new(&bank, setup.rate, setup.layout, capacities, effects)?);
    let (mut game, from_game) = Sender::new(capacities.commands as usize, capacities.history as usize);
    game.reserve();
    game.reserve_batches();
    let (bridge, from_bridge) = Sender::new(capacities.commands as usize, 0);
    let (loader, swaps, retired) = Loader::new(setup, bank.clone());
    let (to_game, notices) = RingBuffer::new(capacities.notices as usize);
    let (to_reporter, panics) = RingBuffer::new(PANICS);
    let (to_bridge, stamps) = RingBuffer::new(STAMPS);
    let (rollback, memory) = RollbackPort::new(setup);
    let (lookout, sightings) = RingBuffer::new(1);
    let rings = Rings {
        lookout: sightings,
        commands: [from_game, from_bridge],
        swaps,
        retired,
        rollback: memory,
        notices: to_game,
        stamps: to_bridge,
    };
    let (live, feed) = LiveFeed::new(feed, capacities.live_sources, setup.rate);
    let renderer = Renderer::new(setup, &bank, graph, feed, rings, Recovery::new(to_reporter));
    let status = renderer.status().clone();
    Ok((Ports { game, bridge, loader, live, rollback, lookout, notices, panics, stamps, status }, renderer))
}
