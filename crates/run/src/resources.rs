//! What the machine allows this process, and what it has used.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// The bytes that this process may use: its share of physical memory or of its cgroup's limit, which
/// `sharers` processes use, or its address-space limit if that is less.
pub fn memory_limit(sharers: usize) -> u64 {
    let limits = || -> Option<(u64, Option<u64>)> {
        let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        let cgroup = system.process(pid).and_then(sysinfo::Process::cgroup_limits).or_else(|| system.cgroup_limits());
        Some((system.total_memory(), cgroup.map(|limits| limits.total_memory)))
    };
    let (physical, cgroup) = limits().unzip();
    let share = |bytes: Option<u64>| bytes.map(|bytes| bytes / sharers as u64);
    [share(physical), share(cgroup.flatten()), address_space_limit()]
        .into_iter()
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
        .unwrap_or(u64::MAX)
}

fn address_space_limit() -> Option<u64> {
    #[cfg(unix)]
    return nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_AS).ok().map(|(soft, _)| soft);
    #[cfg(not(unix))]
    None
}

/// The largest resident size so far, in bytes.
pub fn peak_memory() -> Option<u64> {
    // Linux's getrusage(2) would include that of the program that started this one.
    #[cfg(target_os = "linux")]
    return std::fs::read_to_string("/proc/self/status")
        .ok()?
        .lines()
        .find_map(|line| Some(1024 * line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse::<u64>().ok()?));
    // It counts in bytes on macOS and in KiB elsewhere.
    #[cfg(all(unix, not(target_os = "linux")))]
    return nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_SELF)
        .ok()
        .map(|usage| usage.max_rss() as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 });
    #[cfg(not(unix))]
    None
}
