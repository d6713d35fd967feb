//! Opaque handles that can be told from stale ones.
//!
//! A handle looks like a pointer but is a token: a place in a table, and a serial number that is not used again.
//! So no mistake with one touches freed memory, not even destroying it while another thread is using it.

use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Mutex, PoisonError, RwLock, TryLockError};

use super::{CuewireResult, Failure, Outcome};

const PLACES: usize = 4096;
const FREE: usize = 0;
/// Being filled or emptied. Like `FREE`, it is no token, since serial numbers start at 1.
const CHANGING: usize = 1;

/// One for all tables, so that a handle of one type is stale as any other.
static SERIAL: AtomicUsize = AtomicUsize::new(0);

struct Place<T> {
    token: AtomicUsize,
    /// Written only while `token` is `CHANGING`, so the reader of a live handle never meets a writer.
    value: RwLock<Option<Box<T>>>,
}

/// The live handles of one type, which C knows as `Opaque`. It starts as all zeros, and so takes no room in the file.
pub struct Handles<Opaque, T> {
    places: [Place<T>; PLACES],
    opaque: PhantomData<fn(Opaque)>,
}

impl<Opaque, T> Handles<Opaque, T> {
    fn name() -> &'static str {
        std::any::type_name::<Opaque>().rsplit(':').next().unwrap_or_default()
    }

    pub const fn new() -> Self {
        let places = [const { Place { token: AtomicUsize::new(FREE), value: RwLock::new(None) } }; PLACES];
        Self { places, opaque: PhantomData }
    }

    pub fn insert(&self, value: T) -> Outcome<*mut Opaque> {
        let claim = |place: &Place<T>| place.token.compare_exchange(FREE, CHANGING, Acquire, Relaxed).is_ok();
        let Some(index) = self.places.iter().position(claim) else {
            let message =
                format_args!("there are {PLACES} handles of type {} already; destroy some", Self::name());
            return Err(Failure::new(CuewireResult::Full, message));
        };
        let token = (SERIAL.fetch_add(1, Relaxed) % (usize::MAX / PLACES) + 1) * PLACES + index;
        *self.places[index].value.write().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(value));
        self.places[index].token.store(token, Release);
        Ok(std::ptr::without_provenance_mut(token))
    }

    /// It never waits.
    pub fn with<R>(&self, handle: *const Opaque, work: impl FnOnce(&T) -> Outcome<R>) -> Outcome<R> {
        let place = &self.places[handle.addr() % PLACES];
        let value = place.value.try_read().ok().filter(|_| place.token.load(Acquire) == handle.addr());
        match value.as_ref().and_then(|value| value.as_deref()).filter(|_| handle.addr() >= PLACES) {
            Some(value) => work(value),
            None => Err(self.refusal(handle)),
        }
    }

    /// Waits for the calls that are using the handle.
    pub fn remove(&self, handle: *const Opaque) -> Outcome<T> {
        let (token, place) = (handle.addr(), &self.places[handle.addr() % PLACES]);
        if token < PLACES || place.token.compare_exchange(token, CHANGING, AcqRel, Relaxed).is_err() {
            return Err(self.refusal(handle));
        }
        let value = place.value.write().unwrap_or_else(PoisonError::into_inner).take();
        place.token.store(FREE, Release);
        value.map(|value| *value).ok_or_else(|| self.refusal(handle))
    }

    #[cold]
    fn refusal(&self, handle: *const Opaque) -> Failure {
        if handle.is_null() {
            return Failure::new(CuewireResult::NullPointer, format_args!("the {} is null", Self::name()));
        }
        Failure::new(
            CuewireResult::StaleHandle,
            format_args!("this {} has been destroyed, or never was one", Self::name()),
        )
    }
}

impl<Opaque, T> Handles<Opaque, Mutex<T>> {
    /// For a handle that one thread uses at a time. It never waits.
    pub fn with_mut<R>(&self, handle: *const Opaque, work: impl FnOnce(&mut T) -> Outcome<R>) -> Outcome<R> {
        self.with(handle, |value| match value.try_lock() {
            Ok(mut value) => work(&mut value),
            Err(TryLockError::Poisoned(value)) => work(&mut value.into_inner()),
            Err(TryLockError::WouldBlock) => Err(Failure::new(
                CuewireResult::Busy,
                format_args!("another call is using this {}", Self::name()),
            )),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_never_comes_to_mean_the_value_that_takes_its_place() {
        static NUMBERS: Handles<u8, usize> = Handles::new();
        let newest = AtomicUsize::new(0);
        std::thread::scope(|threads| {
            let maker = threads.spawn(|| {
                for _ in 0..20_000 {
                    let handle = NUMBERS.insert(newest.load(Acquire)).ok().unwrap();
                    newest.store(handle.addr(), Release);
                    assert!(NUMBERS.with(handle, |_| Ok(())).is_ok());
                    assert!(NUMBERS.remove(handle).is_ok() && NUMBERS.remove(handle).is_err());
                }
            });
            // Each value is the token before its own.
            while !maker.is_finished() {
                let token = newest.load(Acquire);
                let found = NUMBERS.with(std::ptr::without_provenance(token), |&value| Ok(value));
                assert!(found.ok().is_none_or(|value| value < token));
            }
        });
    }
}
