//! A process's CPU and memory, from Linux's `/proc`.

use std::{fs, time::Duration};

/// `USER_HZ`, which is part of Linux's ABI.
const TICK: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Usage {
    pub(crate) cpu: Duration,
    pub(crate) mib: f64,
    pub(crate) peak_mib: f64,
}

/// `stat` is coarser than each thread's `schedstat`, but keeps the time of threads that have ended.
pub(crate) fn usage(process: u32) -> Option<Usage> {
    let read = |file| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
    parse(&read("stat")?, &read("status")?)
}

fn parse(stat: &str, status: &str) -> Option<Usage> {
    // The name before them may hold spaces and brackets.
    let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    let ticks: Option<u32> = user_and_system.map(|ticks| ticks.parse::<u32>().ok()).sum();
    let mib = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name))?;
        Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
    };
    Some(Usage { cpu: TICK * ticks?, mib: mib("VmRSS:")?, peak_mib: mib("VmHWM:")? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpu_is_user_and_system_time_without_the_childrens() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194304 90 0 0 0 120 30 999 999 20 0 3";
        let usage = parse(stat, "VmHWM:\t    4096 kB\nVmRSS:\t    1536 kB\n");
        assert_eq!(
            usage,
            Some(Usage { cpu: Duration::from_millis(1500), mib: 1.5, peak_mib: 4.0 })
        );
        assert_eq!(parse(stat, "State:\tZ (zombie)\n"), None);
    }
}
