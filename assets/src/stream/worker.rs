//! The one thread that decodes for all of an engine's streams, and the audio thread's link to it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{io, thread};

use cuewire_dsp::Samples;
use rtrb::{Consumer, Producer, RingBuffer};

use super::decoders::Decoders;
use crate::audio::streamed::StreamedClip;

/// The most pages on order at once. Further ones are asked for in a later cell.
const ORDERS: usize = 1024;
// The audio thread makes no system call to wake the worker, which therefore looks for itself.
const BUSY_POLL: Duration = Duration::from_millis(1);
const IDLE_POLL: Duration = Duration::from_millis(5);
const POLLS_UNTIL_IDLE: u32 = 200;

/// A clip's key, and a page of it.
pub(super) type PageId = (u64, u32);

pub(super) struct PageRequest {
    pub clip: Arc<dyn Any + Send + Sync>,
    pub page: PageId,
    /// The cell in which it will be needed.
    pub due: u64,
    /// The cell by which the voice will have passed it.
    pub expires: u64,
}

pub(super) enum Delivery {
    Page(Samples),
    /// Its turn came too late, so the worker went on to what is needed now.
    Expired,
    Failed,
}

/// The audio thread's end. The worker ends when this is dropped.
pub(super) struct WorkerLink {
    orders: Producer<PageRequest>,
    deliveries: Consumer<(PageId, Delivery)>,
    spent: Producer<Samples>,
    clock: Arc<AtomicU64>,
    on_order: usize,
}

impl WorkerLink {
    /// With the end that serves it.
    pub fn new() -> (Self, Supplier) {
        let (orders, incoming) = RingBuffer::new(ORDERS);
        let (outgoing, deliveries) = RingBuffer::new(ORDERS);
        let (spent, to_free) = RingBuffer::new(ORDERS);
        let clock = Arc::<AtomicU64>::default();
        let supplier = Supplier { incoming, outgoing, to_free, clock: clock.clone() };
        (Self { orders, deliveries, spent, clock, on_order: 0 }, supplier)
    }

    pub fn spawn(decoders: Decoders) -> io::Result<(Self, thread::JoinHandle<()>)> {
        let (link, supplier) = Self::new();
        Ok((
            link,
            thread::Builder::new().name("cuewire-stream".into()).spawn(move || supplier.run(decoders))?,
        ))
    }

    pub fn set_clock(&self, cell: u64) {
        self.clock.store(cell, Ordering::Relaxed);
    }

    /// Every accepted order gets one delivery. The caller holds the clip too, so a refusal frees nothing.
    pub fn order(&mut self, order: PageRequest) -> bool {
        let accepted = self.on_order < ORDERS && self.orders.push(order).is_ok();
        self.on_order += usize::from(accepted);
        accepted
    }

    pub fn next_delivery(&mut self) -> Option<(PageId, Delivery)> {
        let delivery = self.deliveries.pop().ok()?;
        self.on_order -= 1;
        Some(delivery)
    }

    /// Sends a page away to be freed, or hands it back if the ring is full.
    pub fn free(&mut self, page: Samples) -> Result<(), Samples> {
        self.spent.push(page).map_err(|rtrb::PushError::Full(page)| page)
    }
}

/// The end that takes orders.
pub(super) struct Supplier {
    incoming: Consumer<PageRequest>,
    outgoing: Producer<(PageId, Delivery)>,
    to_free: Consumer<Samples>,
    clock: Arc<AtomicU64>,
}

impl Supplier {
    /// It also frees the pages that have come back.
    pub fn take_orders(&mut self, waiting: &mut Vec<PageRequest>) {
        waiting.extend(std::iter::from_fn(|| self.incoming.pop().ok()));
        while self.to_free.pop().is_ok() {}
    }

    pub fn deliver(&mut self, page: PageId, delivery: Delivery) {
        // There is always room, because the ring is as long as the limit on orders.
        let _ = self.outgoing.push((page, delivery));
    }

    fn run(mut self, mut decoders: Decoders) {
        let mut waiting: Vec<PageRequest> = Vec::new();
        let mut empty_polls = POLLS_UNTIL_IDLE;
        while !self.incoming.is_abandoned() {
            self.take_orders(&mut waiting);
            let now = self.clock.load(Ordering::Relaxed);
            let most_urgent =
                (0..waiting.len()).min_by_key(|&index| (waiting[index].due, waiting[index].page));
            let Some(order) = most_urgent.map(|index| waiting.swap_remove(index)) else {
                decoders.tidy(now);
                empty_polls = empty_polls.saturating_add(1);
                thread::park_timeout(if empty_polls < POLLS_UNTIL_IDLE { BUSY_POLL } else { IDLE_POLL });
                continue;
            };
            empty_polls = 0;
            let delivery = match order.clip.downcast_ref::<StreamedClip>() {
                _ if now > order.expires => Delivery::Expired,
                Some(clip) => {
                    decoders.decode(clip, order.page.1, now).map_or(Delivery::Failed, Delivery::Page)
                }
                None => Delivery::Failed,
            };
            self.deliver(order.page, delivery);
        }
    }
}
