//! The order of turns, on a made-up clock. `tests/host/shares.rs` has real runs take them.

use super::*;

type Run = Arc<Condvar>;

struct Rig {
    board: Board,
    now: Instant,
}

impl Rig {
    fn new(cores: usize) -> Self {
        Self { board: Board::new(cores), now: Instant::now() }
    }

    fn start(&mut self, share: &Had, count: usize) -> Vec<Run> {
        let runs = Vec::from_iter((0..count).map(|_| Run::default()));
        runs.iter().for_each(|run| self.board.join(share, run, self.now));
        runs
    }

    fn running(&self) -> Vec<Run> {
        self.board.runs.iter().filter(|it| it.since.is_some()).map(|it| it.wake.clone()).collect()
    }

    fn has_core(&self, run: &Run) -> bool {
        self.running().iter().any(|other| Arc::ptr_eq(other, run))
    }

    /// Lets slices pass, and counts those that each of `watched` got.
    fn pass(&mut self, slices: usize, watched: &[Run]) -> Vec<usize> {
        let mut got = vec![0; watched.len()];
        for _ in 0..slices {
            got.iter_mut()
                .zip(watched)
                .for_each(|(got, run)| *got += usize::from(self.has_core(run)));
            self.now += SLICE;
            self.running().iter().for_each(|run| self.board.rejoin(run, self.now));
        }
        got
    }
}

#[test]
fn a_share_gets_no_more_for_having_more_runs_and_its_own_runs_take_turns() {
    let mut rig = Rig::new(1);
    let runs = [rig.start(&Had::default(), 4), rig.start(&Had::default(), 1)].concat();
    assert_eq!(rig.pass(800, &runs), [100, 100, 100, 100, 400]);
}

#[test]
fn a_newcomer_runs_within_two_slices_but_has_saved_nothing_up() {
    let mut rig = Rig::new(1);
    rig.start(&Had::default(), 50);
    rig.pass(1_000, &[]);
    let newcomer = rig.start(&Had::default(), 1);
    assert_eq!(rig.pass(2, &newcomer), [1]);
    assert!((49..=51).contains(&rig.pass(100, &newcomer)[0]));
}

#[test]
fn using_idle_cores_is_not_held_against_a_share_for_long() {
    let (mut rig, modest) = (Rig::new(4), Had::default());
    let busy = rig.start(&Had::default(), 8);
    rig.start(&modest, 1);
    rig.pass(10_000, &[]);
    rig.start(&modest, 7);
    let got: usize = rig.pass(100, &busy).iter().sum();
    assert!(got >= 180, "{got} of 400 slices");
}

#[test]
fn a_run_that_cannot_stop_holds_up_only_its_own_share() {
    let mut rig = Rig::new(1);
    let (stuck, other) = (rig.start(&Had::default(), 2), rig.start(&Had::default(), 1));
    assert!(!rig.has_core(&other[0]));
    rig.now += OVERDUE;
    rig.board.hand_out(rig.now);
    assert!(rig.has_core(&other[0]) && !rig.has_core(&stuck[1]));
}

#[test]
fn a_panic_gives_the_core_back() {
    let cores = Cores::new(1);
    let share = cores.share();
    thread::spawn(move || share.run(|| panic!("on purpose"))).join().unwrap_err();
    assert!(cores.0.lock().runs.is_empty());
}
