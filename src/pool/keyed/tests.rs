use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use proptest::prelude::*;
use tokio::time::sleep;

use super::*;

const TTL: Duration = Duration::from_millis(1000);
const MAX_IDLE: usize = 2;

#[derive(Debug)]
struct Process {
    key: u8,
    crashed: AtomicBool,
    stopped: AtomicBool,
}

impl Retire for Arc<Process> {
    async fn retire(self) {
        sleep(Duration::from_millis(7)).await;
        assert!(!self.stopped.swap(true, SeqCst), "stopped twice");
    }
}

#[derive(Clone, Debug)]
enum Step {
    Acquire {
        key: u8,
        callers: usize,
        start_fails: bool,
    },
    Release(usize),
    Wait(u64),
    Crash(u8),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..5u8, 1..4usize, prop::bool::weighted(0.1)).prop_map(|(key, callers, start_fails)| Step::Acquire { key, callers, start_fails }),
        5 => any::<usize>().prop_map(Step::Release),
        2 => prop_oneof![0..20u64, 990..1020u64].prop_map(Step::Wait),
        1 => (0..5u8).prop_map(Step::Crash),
    ]
}

struct World {
    pool: Arc<Keyed<u8, Arc<Process>>>,
    started: Mutex<Vec<Arc<Process>>>,
}

type Held = (Lease<u8, Arc<Process>>, Arc<Process>);

impl World {
    fn running(&self) -> Vec<Arc<Process>> {
        self.started
            .lock()
            .unwrap()
            .iter()
            .filter(|process| !process.stopped.load(SeqCst))
            .cloned()
            .collect()
    }

    async fn acquire(&self, key: u8, start_fails: bool) -> Option<Held> {
        let lease = self.pool.lease(key);
        let start = async {
            sleep(Duration::from_millis(5)).await;
            if start_fails {
                return Err(());
            }
            assert!(
                self.running().iter().all(|process| process.key != key),
                "two processes for one key"
            );
            let process = Arc::new(Process {
                key,
                crashed: false.into(),
                stopped: false.into(),
            });
            self.started.lock().unwrap().push(process.clone());
            Ok(process)
        };
        let process = lease
            .get_or_start(|process| !process.crashed.load(SeqCst), start)
            .await
            .ok()?;
        assert_eq!((process.key, process.crashed.load(SeqCst)), (key, false));
        Some((lease, process))
    }
}

async fn check(steps: Vec<Step>, disposes: bool) {
    let world = World {
        pool: Keyed::new(TTL, MAX_IDLE),
        started: Mutex::default(),
    };
    tokio::spawn(world.pool.clone().reap());
    let mut held: Vec<Held> = vec![];
    for step in steps {
        match step {
            Step::Acquire {
                key,
                callers,
                start_fails,
            } => {
                held.extend(
                    join_all((0..callers).map(|_| world.acquire(key, start_fails)))
                        .await
                        .into_iter()
                        .flatten(),
                );
            }
            Step::Release(at) => drop(at.checked_rem(held.len()).map(|at| held.swap_remove(at))),
            Step::Crash(key) => world
                .running()
                .iter()
                .filter(|process| process.key == key)
                .for_each(|process| process.crashed.store(true, SeqCst)),
            Step::Wait(millis) => {
                sleep(Duration::from_millis(millis)).await;
                let in_use: HashSet<u8> = held.iter().map(|(_, process)| process.key).collect();
                let idle = world
                    .running()
                    .iter()
                    .filter(|process| !in_use.contains(&process.key))
                    .count();
                let allowed = match millis {
                    0..10 => usize::MAX,
                    10..1010 => MAX_IDLE,
                    _ => 0,
                };
                assert!(idle <= allowed, "{idle} idle processes after {millis} ms");
            }
        }
        assert!(
            held.iter()
                .all(|(_, process)| process.crashed.load(SeqCst) || !process.stopped.load(SeqCst)),
            "stopped while in use"
        );
    }
    if disposes {
        world.pool.retire_all().await;
        assert_eq!(world.running().len(), 0);
    }
    drop(held);
    sleep(TTL * 2).await;
    assert_eq!(
        (
            world.running().len(),
            world.pool.entries.lock().unwrap().len()
        ),
        (0, 0)
    );
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn nothing_leaks_and_nothing_is_shared_across_keys(steps in prop::collection::vec(step(), 0..80), disposes: bool) {
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(check(steps, disposes));
    }
}
