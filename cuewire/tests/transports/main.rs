//! One conformance suite, for every transport.

#![cfg(feature = "net")]

#[path = "../../examples/renet/transport.rs"]
mod renet_transport;
mod stacks;
mod suite;

macro_rules! conformance {
    ($($name:ident: $stack:expr,)*) => {$(
        mod $name {
            conformance!(@each $stack;
                reliable_messages_of_any_length_arrive_once_and_in_order,
                unreliable_messages_arrive_whole,
                clients_are_kept_apart,
                a_message_over_the_limit_is_refused,
                the_queue_to_a_peer_that_does_not_read_is_bounded_and_recovers,
                a_disconnect_comes_after_the_last_message,
                a_client_can_connect_again,
                dropping_a_transport_hangs_up,
                a_call_to_nobody_fails_within_five_seconds
            );
        }
    )*};
    (@each $stack:expr; $($test:ident),*) => {$(
        #[test]
        fn $test() {
            crate::suite::$test(crate::suite::Session::new($stack));
        }
    )*};
}

conformance! {
    enet_ipv4: crate::stacks::enet("127.0.0.1:0"),
    enet_ipv6: crate::stacks::enet("[::1]:0"),
    enet_on_a_bad_link: crate::stacks::virtual_enet(),
    enet_with_a_key: crate::stacks::with_key(crate::stacks::virtual_enet()),
    memory: crate::stacks::memory(),
    renet: crate::stacks::renet(),
}
