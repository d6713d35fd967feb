//! An engine that is told the time needs no thread, socket or clock, even in a session.

use std::fs;
use std::process::Command;

use cuewire::transport::{HostTime, MemoryTransport};
use cuewire::{Audience, Engine, HostOptions, JoinOptions, Layout};

use crate::support::{bank, sounding};

const IS_ALONE: &str = "CUEWIRE_TEST_IS_ALONE";

fn threads_and_files() -> [usize; 2] {
    ["task", "fd"].map(|list| fs::read_dir(format!("/proc/self/{list}")).unwrap().count())
}

#[test]
fn a_session_runs_on_told_time_with_no_thread_or_socket() {
    // Other tests start threads, so this one counts in a process of its own.
    if std::env::var_os(IS_ALONE).is_none() {
        let alone = Command::new(std::env::current_exe().unwrap())
            .arg("threadless::")
            .env(IS_ALONE, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&alone.stdout);
        return assert!(alone.status.success() && said.contains("1 passed"), "{said}");
    }
    let bank = bank("events.shot.play = 'click'");
    // A decoding thread that has been joined may take a moment to leave the list.
    let before = threads_and_files();
    let server = Engine::builder(bank.clone()).inert().unwrap();
    let (client, mut renderer) = Engine::builder(bank).layout(Layout::Mono).offline().unwrap();
    let mut machines = [&server, &client].map(|engine| {
        engine.internals().set_time(HostTime(0));
        (engine, engine.take_bridge().unwrap())
    });
    let hub = MemoryTransport::listen();
    client.join(JoinOptions::over(Box::new(hub.client()))).unwrap();
    server.host(HostOptions::over(Box::new(hub))).unwrap();

    // Three seconds in steps of 10 ms, with a shot on the server after two.
    let mut heard = vec![0.0; 300 * 480];
    for (step, block) in heard.chunks_mut(480).enumerate() {
        let now = HostTime(step as i64 * 10_000_000);
        machines.iter().for_each(|(engine, _)| engine.internals().set_time(now));
        if step == 200 {
            server.event("shot").to(Audience::All).post().unwrap();
        }
        machines.iter_mut().for_each(|(_, bridge)| _ = bridge.step(&|| now));
        renderer.render(block);
    }

    assert_eq!(sounding(&heard), [200 * 480]);
    assert_eq!(server.session_time().seconds(), 2.99);
    let after = threads_and_files();
    assert!(after[0] <= before[0] && after[1] == before[1], "{before:?} became {after:?}");
}
