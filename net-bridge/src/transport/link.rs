//! The model of a network path, and the seeded draws behind it.

/// The path between one client and the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The least delay towards the server.
    pub up_ms: f64,
    /// The least delay towards the client.
    pub down_ms: f64,
    /// The mean of a further delay, drawn for each packet from an exponential distribution.
    pub jitter_ms: f64,
    /// The share of packets that are lost.
    pub loss: f64,
    /// The share of packets that arrive twice.
    pub duplicate: f64,
    /// The share of packets that are held back by 50 to 150 ms, so that later ones overtake them.
    pub reorder: f64,
}

impl Link {
    /// A wired local network.
    pub const LAN: Self = Self::symmetric(0.25, 0.1, 0.0);
    /// A busy wireless one.
    pub const WIFI: Self = Self { reorder: 0.02, ..Self::symmetric(2.0, 4.0, 0.01) };
    /// Across a continent.
    pub const WAN: Self = Self::symmetric(40.0, 5.0, 0.02);
    /// Barely playable.
    pub const BAD: Self = Self::symmetric(100.0, 25.0, 0.1);
    /// The links that scenes know by name.
    pub const PRESETS: [(&str, Self); 4] =
        [("lan", Self::LAN), ("wifi", Self::WIFI), ("wan", Self::WAN), ("bad", Self::BAD)];

    /// The same delay each way.
    pub const fn symmetric(delay_ms: f64, jitter_ms: f64, loss: f64) -> Self {
        Self { up_ms: delay_ms, down_ms: delay_ms, jitter_ms, loss, duplicate: 0.0, reorder: 0.0 }
    }

    /// The seconds that one packet takes, or `None` if it is lost.
    pub fn draw_delay(&self, towards_server: bool, dice: &mut Dice) -> Option<f64> {
        let least = if towards_server { self.up_ms } else { self.down_ms };
        let held = if dice.chance(self.reorder) { dice.between(50.0, 150.0) } else { 0.0 };
        let milliseconds = least + dice.exponential(self.jitter_ms) + held;
        (!dice.chance(self.loss)).then_some(milliseconds / 1e3)
    }
}

/// Seeded draws (SplitMix64), the same on every platform.
#[derive(Clone, Debug)]
pub struct Dice(u64);

impl Dice {
    /// One of many independent streams from a seed.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    /// 64 even bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// Evenly from `low` up to, but not including, `high`.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.bits() >> 11) as f64 / (1_u64 << 53) as f64)
    }

    /// True for this share of draws.
    pub fn chance(&mut self, share: f64) -> bool {
        self.between(0.0, 1.0) < share
    }

    /// From the exponential distribution with this mean.
    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * libm::log(1.0 - self.between(0.0, 1.0))
    }
}
