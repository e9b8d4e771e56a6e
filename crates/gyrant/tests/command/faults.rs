use crate::{ONE_MODE, Reply, Sandbox, TINY, discharges, full_f, markers, splines};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// A short run of each solver and mesh, and whether its bits are the same on any number of threads.
const SOLVERS: [(&[&str], &str, bool); 5] = [
    (&TINY, "--set time.end=20", true),
    (&markers::SMALL, "--set time.steps=12", false),
    (&splines::EVERYTHING, "--set time.steps=3", false),
    (&full_f::SMALL, "--set time.steps=8", true),
    (&discharges::SMALL, "--set time={steps=300}", true),
];

fn checkpoints(sandbox: &Sandbox, folder: &str) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let entries = std::fs::read_dir(sandbox.path(folder).join("checkpoint")).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().filter_map(|path| Some((path.clone(), std::fs::read(path).ok()?))).collect()
}

fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Kills a run after ever longer times until it gets to the end. It checkpoints as often as it can,
/// so that about half of the kills land in a write.
fn survives_kills((case, more, any_threads): (&[&str], &str, bool)) {
    let sandbox = Sandbox::new();
    sandbox.run(case, &format!("{more} --out whole --threads 1")).expect(0, &[]);
    for round in 0.. {
        let threads = if any_threads { 1 + round % 3 } else { 1 };
        let options = format!("{more} --out killed --resume --set output.checkpoint_interval=0 --threads {threads}");
        let mut child = spawn(sandbox.run_command(case, &options));
        std::thread::sleep(Duration::from_secs_f64(0.002 * 1.3_f64.powi(round)));
        child.kill().unwrap();
        let reply = Reply::from(child.wait_with_output().unwrap());
        if reply.status.is_some() {
            reply.expect(0, &[]);
            assert!(round > 0);
            break;
        }
    }
    sandbox.assert_same_results("whole", "killed");
}

#[test]
#[cfg(unix)]
fn a_run_killed_at_any_moment_resumes_bit_for_bit() {
    SOLVERS.into_iter().for_each(survives_kills);
}

#[test]
#[cfg(unix)]
fn a_spectrum_killed_at_any_moment_resumes_bit_for_bit() {
    survives_kills((&["cyclone"], "--set modes.ky=[0.3,0.25] --set flux_tube.tolerance=0.05", true));
}

#[test]
#[cfg(unix)]
fn a_run_keeps_its_folder_to_itself_and_signals_stop_it_with_a_checkpoint() {
    for ((case, ..), signal) in SOLVERS.into_iter().zip(["INT", "TERM"].iter().cycle()) {
        let (sandbox, endless) = (Sandbox::new(), "--set time={steps=100000000} --out run --threads 1");
        let mut child = spawn(sandbox.run_command(case, endless));
        while !sandbox.path("run/case.toml").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        let others = ["", "--resume", "--overwrite"].map(|how| sandbox.run(case, &format!("{endless} {how}")));
        Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).status().unwrap();
        Reply::from(child.wait_with_output().unwrap()).expect(3, &["--resume"]);
        others.into_iter().for_each(|other| drop(other.expect(2, &["another run"])));
        assert_eq!(sandbox.results("run").0["status"], "interrupted");
        sandbox.run(case, &format!("{endless} --resume --max-wall-time 0")).expect(3, &["resuming"]);
    }
}

#[test]
fn resuming_extends_a_run_but_refuses_changed_physics() {
    let sandbox = Sandbox::new();
    sandbox.run(&TINY, "--set time.end=6 --out whole").expect(0, &[]);
    sandbox.run(&TINY, "--set time.end=3 --out parts --resume --max-wall-time 0").expect(3, &[]);
    sandbox.run(&TINY, "--set time.end=3 --out parts --resume").expect(0, &["resuming"]);
    sandbox.run(&TINY, "--set time.end=3 --out parts --resume").expect(0, &["already finished"]);
    sandbox.run(&TINY, "--set species.ion.mass=2 --out parts --resume").expect(2, &["species.ion.mass"]);
    sandbox.run(&TINY, "--set time.end=6 --out parts --resume").expect(0, &[]);
    sandbox.assert_same_results("whole", "parts");
}

#[test]
#[cfg(unix)]
fn a_full_disk_and_a_damaged_checkpoint_lose_nothing() {
    for (case, length, _) in SOLVERS {
        let (sandbox, options) = (Sandbox::new(), format!("{length} --set output.checkpoint_interval=0 --out"));
        sandbox.run(case, &format!("{options} whole")).expect(0, &[]);
        sandbox.run(case, &format!("{options} run --max-wall-time 0")).expect(3, &[]);
        let before = checkpoints(&sandbox, "run");

        // Writes fail part of the way through a checkpoint, as they do on a full disk.
        let run = sandbox.run_command(case, &format!("{options} run --resume"));
        let mut limited = Command::new("sh");
        limited.args(["-c", "ulimit -f 32; exec \"$@\"", "sh"]).arg(run.get_program()).args(run.get_args());
        Reply::from(limited.current_dir(sandbox.path("")).output().unwrap()).expect(1, &["cannot write", "--resume"]);
        assert!(before.len() == 2 && before == checkpoints(&sandbox, "run"), "{case:?}");

        let (path, mut bytes) = before[1].clone();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(path, bytes).unwrap();
        sandbox.run(case, &format!("{options} run --resume")).expect(0, &["damaged", "resuming"]);
        sandbox.assert_same_results("whole", "run");
    }
}

#[test]
fn a_blow_up_fails_with_its_cause_and_is_never_a_growth_rate() {
    let sandbox = Sandbox::new();
    for (case, folder) in [(TINY, "nonlinear"), (ONE_MODE, "linear")] {
        sandbox
            .run(&case, &format!("--set time.step=0.5 --out {folder}"))
            .expect(1, &["non-finite", "at t =", "time step"]);
        let summary = sandbox.results(folder).0;
        assert_eq!(summary["status"], "failed");
        assert!(summary["modes"][0]["growth_rate"].is_null() && !checkpoints(&sandbox, folder).is_empty());
    }
    // Just past the limit, the numerical mode grows for a long time without overflowing.
    sandbox.run(&ONE_MODE, "--set flux_tube.courant_number=1.9").expect(1, &["time step"]);
}

#[test]
fn overwriting_is_asked_for_and_removes_only_our_files() {
    let sandbox = Sandbox::new();
    sandbox.run(&TINY, "--set time.end=1 --out run").expect(0, &[]);
    let theirs = ["run/notes.txt", "run/plots/mine.svg", "run/checkpoint/mine.bin"];
    theirs.iter().for_each(|name| sandbox.write(name, "mine"));
    sandbox.run(&ONE_MODE, "--out run").expect(2, &["--overwrite"]);
    assert!(sandbox.path("run/plots/heat-flux.svg").exists());
    sandbox.run(&ONE_MODE, "--out run --overwrite").expect(0, &[]);
    assert!(theirs.iter().all(|name| sandbox.text(name) == "mine"));
    assert!(!sandbox.path("run/plots/heat-flux.svg").exists());

    sandbox.write("case.toml", "mine");
    sandbox.run(&ONE_MODE, "--out . --overwrite").expect(2, &["did not write"]);
    assert_eq!(sandbox.text("case.toml"), "mine");
}

#[test]
#[cfg(unix)]
fn a_signal_is_honoured_within_a_long_step() {
    // A round of large avalanches, which needs no memory to speak of.
    let (sandbox, keys) =
        (Sandbox::new(), "--set electrodes={gap=0.03,voltage=-600} --set swarm.particles=1e4 --out run");
    let child = spawn(sandbox.run_command(&["avalanche"], &format!("{keys} --threads 1")));
    while !sandbox.path("run/checkpoint/state-000000.bin").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    let reply = Reply::from(child.wait_with_output().unwrap()).expect(3, &["given up", "gained nothing", "--resume"]);
    assert!(reply.out == sandbox.text("run/summary.json") && reply.out.contains("\"interrupted\""));
    // The folder is free, and its checkpoint sound.
    sandbox.run(&["avalanche"], &format!("{keys} --resume --set seed=1")).expect(2, &["`seed` was 0"]);
}

#[test]
#[cfg(unix)]
fn the_time_limit_holds_while_a_case_is_being_read() {
    let sandbox = Sandbox::new();
    // Nothing is ever written to this pipe.
    assert!(Command::new("mkfifo").arg(sandbox.path("case.toml")).status().unwrap().success());
    sandbox.run(&["case.toml"], "--max-wall-time 0:00").expect(3, &["gained nothing"]);
}

#[test]
fn jobs_that_are_too_short_to_gain_anything_say_so_and_are_then_refused() {
    // A checkpoint holds no part of an eigenvalue search.
    let keys = "--set flux_tube={method=eigenvalue,parallel_points=24,velocity_points=32,magnetic_moment_points=16,\
                refine=[]} --set geometry.poloidal_turns=3 --threads 1 --out run --resume --max-wall-time";
    let sandbox = Sandbox::new();
    for _ in 0..3 {
        let reply = sandbox.run(&ONE_MODE, &format!("{keys} 0")).expect(3, &["gained nothing"]);
        assert!(reply.out.contains("gained nothing"));
    }
    sandbox.run(&ONE_MODE, &format!("{keys} 0")).expect(2, &["3 jobs in a row", "longer --max-wall-time"]);
    assert!(!sandbox.run(&ONE_MODE, &format!("{keys} 1-0")).expect(0, &["resuming"]).out.contains("gained nothing"));
    assert!(!sandbox.path("run/checkpoint/stalls.json").exists());
}
