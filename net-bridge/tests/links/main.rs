//! What lies under a session: ENet, the virtual network, encryption and the clocks.

mod clock;
mod enet;
mod rig;
mod secure;
