//! What lies under a session: ENet, the virtual network, encryption and the clocks.

mod addresses;
mod clock;
mod enet;
mod names;
mod rig;
mod secure;
