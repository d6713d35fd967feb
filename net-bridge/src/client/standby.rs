//! This machine's standby copy of the session.

use crate::server::MAX_STANDBY_BYTES;
use crate::wire::Record;

/// Records by their numbers, in order.
#[derive(Debug, Default)]
struct Records {
    all: Vec<(u64, Vec<u8>)>,
    bytes: usize,
}

#[derive(Debug, Default)]
pub(super) struct Standby {
    whole: Records,
    /// A new connection's copy takes the place of the last only once it is whole, since this host may fail too.
    arriving: Option<Records>,
}

impl Standby {
    pub fn begin(&mut self) {
        self.arriving = Some(Records::default());
    }

    pub fn complete(&mut self) {
        self.arriving.take().into_iter().for_each(|records| self.whole = records);
    }

    pub fn set(&mut self, number: u64, record: Vec<u8>) {
        let Records { all, bytes } = self.arriving.as_mut().unwrap_or(&mut self.whole);
        let place = all.partition_point(|known| known.0 < number);
        if all.get(place).is_some_and(|known| known.0 == number) {
            *bytes -= all.remove(place).1.len();
        }
        // Records grow after the server has found room for them.
        if !record.is_empty()
            && *bytes + record.len() <= 4 * MAX_STANDBY_BYTES
            && all.len() < MAX_STANDBY_BYTES / 4
        {
            *bytes += record.len();
            all.insert(place, (number, record));
        }
    }

    /// Those that this version can read, oldest first.
    pub fn take(&mut self) -> Vec<Record> {
        std::mem::take(self)
            .whole
            .all
            .iter()
            .filter_map(|record| Record::from_bytes(&record.1).ok())
            .collect()
    }
}
