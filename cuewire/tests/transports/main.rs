//! One conformance suite, for every transport.

#![cfg(feature = "net")]

mod netcode;
#[path = "../../examples/renet/transport.rs"]
mod renet_transport;
mod stacks;
#[macro_use]
mod suite;

conformance! {
    enet_ipv4: crate::stacks::enet("127.0.0.1:0"),
    enet_ipv6: crate::stacks::enet("[::1]:0"),
    enet_on_a_bad_link: crate::stacks::virtual_enet(),
    enet_with_a_key: crate::stacks::with_key(crate::stacks::virtual_enet()),
    memory: crate::stacks::memory(),
    polled: crate::stacks::polled(),
    renet: crate::stacks::renet(),
}
