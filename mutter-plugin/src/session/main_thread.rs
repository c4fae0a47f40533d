//! What the kernel tells about the main thread of an app.

use std::time::{Duration, Instant};

/// The kernel counts processor time in ticks of 10 ms, so two more of them are at least one whole tick.
const TICKS_OF_A_TURN: u64 = 2;
const PAUSE: Duration = Duration::from_micros(200);

struct MainThread {
    /// `S` if it waits for events, `T` if it is suspended, and `R` if it runs or waits for a processor.
    state: char,
    ticks: u64,
}

impl MainThread {
    /// None if the process has gone, or is hidden from us.
    fn of(pid: u32) -> Option<Self> {
        Self::parse(&std::fs::read(format!("/proc/{pid}/task/{pid}/stat")).ok()?)
    }

    fn parse(stat: &[u8]) -> Option<Self> {
        let stat = String::from_utf8_lossy(stat);
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self { state: fields[0].chars().next()?, ticks: number(11)? + number(12)? })
    }
}

pub fn is_suspended(pid: u32) -> bool {
    MainThread::of(pid).is_some_and(|thread| thread.state == 'T')
}

/// Blocks until the thread waits for events, or has had a turn on the processor, since a busy app never waits.
/// False if neither happens within `limit`.
pub fn gets_a_turn(pid: u32, limit: Duration) -> bool {
    let (deadline, mut first_ticks) = (Instant::now() + limit, None);
    while let Some(thread) = MainThread::of(pid) {
        let spent = thread.ticks.saturating_sub(*first_ticks.get_or_insert(thread.ticks));
        if thread.state == 'S' || spent >= TICKS_OF_A_TURN {
            break;
        }
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(PAUSE);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_s_name_cannot_pass_for_its_state() {
        let thread =
            MainThread::parse(b"7 (a) T \xff) R 1 7 7 0 -1 4194304 90 0 0 0 31 11 0 0 20 0").unwrap();
        assert_eq!((thread.state, thread.ticks), ('R', 42));
    }
}
