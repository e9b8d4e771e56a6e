//! Gyrant deletes and replaces only what it wrote itself, and opens whatever it wrote.

use crate::{ONE_MODE, Reply, SKETCH, Sandbox, copy, discharges};
use std::fs;

#[test]
#[cfg(unix)]
fn overwriting_a_scan_spares_copies_and_linked_runs() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let folder = |sandbox: &Sandbox, seed: &str| {
        let summary = sandbox.study("scan", &SKETCH, &format!("--vary seed={seed}")).json();
        format!("study/{}", summary["points"][0]["folder"].as_str().unwrap())
    };
    let (own, foreign) = (folder(&sandbox, "1"), folder(&other, "2"));
    let spared = [format!("{own}.bak"), foreign.clone(), "elsewhere".into()];
    copy(&sandbox.path(&own), &sandbox.path(&spared[0]), true);
    copy(&other.path(&foreign), &sandbox.path(&foreign), true);
    sandbox.run(&SKETCH, "--out elsewhere").expect(0, &[]);
    std::os::unix::fs::symlink(sandbox.path("elsewhere"), sandbox.path("study/points/linked")).unwrap();
    sandbox.write(&format!("{own}/notes.txt"), "mine");
    let before = spared.each_ref().map(|folder| sandbox.files(folder));

    sandbox.study("scan", &SKETCH, "--vary seed=2,3 --overwrite").expect(1, &["did not write"]);
    assert!(before == spared.each_ref().map(|folder| sandbox.files(folder)));
    assert_eq!(sandbox.files(&own), [(sandbox.path(&own).join("notes.txt"), b"mine".into())]);
}

#[test]
#[cfg(unix)]
fn links_within_a_folder_are_not_followed() {
    for name in ["plots", "checkpoint", "results.nc", ".gyrant", "report.html", "checkpoint/state-000001.bin"] {
        let sandbox = Sandbox::new();
        sandbox.run(&SKETCH, "--out run").expect(0, &[]);
        fs::create_dir(sandbox.path("kept")).unwrap();
        fs::rename(sandbox.path("run").join(name), sandbox.path("kept/moved")).unwrap();
        std::os::unix::fs::symlink(sandbox.path("kept/moved"), sandbox.path("run").join(name)).unwrap();
        let before = (sandbox.files("kept"), sandbox.files("run"));
        for how in ["--overwrite --set seed=1", "--resume --set time.steps=8"] {
            sandbox.run(&SKETCH, &format!("--out run {how}")).expect(2, &["is a link"]);
        }
        sandbox.gyrant(&["report", "run"]);
        assert!(before == (sandbox.files("kept"), sandbox.files("run")), "{name}");
    }

    let sandbox = Sandbox::new();
    sandbox.run(&SKETCH, "--out run").expect(0, &[]);
    sandbox.write("mine", "mine");
    std::os::unix::fs::symlink(sandbox.path("mine"), sandbox.path("run/checkpoint/state-000002.bin.gyrant-partial"))
        .unwrap();
    sandbox.run(&SKETCH, "--out run --resume --set time.steps=8").expect(0, &[]);
    assert_eq!(sandbox.text("mine"), "mine");
}

#[test]
fn a_timeline_or_a_rank_file_replaces_only_its_own_kind() {
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", "mine");
    sandbox.run(&SKETCH, "--trace case.toml").expect(2, &["case.toml", "in the way"]);
    let place = |file: &str| sandbox.gyrant(&["check", "cyclone-turbulence", "--ranks", "4", "--rank-file", file]);
    place("case.toml").expect(2, &["in the way"]);
    assert_eq!(sandbox.text("case.toml"), "mine");
    sandbox.run(&SKETCH, "--out run --trace run/summary.json").expect(2, &["the run itself"]);
    for _ in 0..2 {
        sandbox.run(&SKETCH, "--out run --overwrite --trace run/timeline.json").expect(0, &[]);
        place("ranks.txt").expect(0, &[]);
    }
}

#[test]
fn resuming_writes_again_whatever_a_finished_run_has_lost() {
    for (case, keys) in [(&SKETCH[..], ""), (&discharges::SMALL, "--set time={steps=20}")] {
        let sandbox = Sandbox::new();
        let run = |how: &str| sandbox.run(case, &format!("{keys} --out run {how}")).expect(0, &[]);
        run("");
        let whole = sandbox.files("run");
        for name in ["results.nc", "report.html", "case.toml", "plots"] {
            let path = sandbox.path("run").join(name);
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
            run("--resume");
            assert!(whole == sandbox.files("run"), "{name}");
        }
        let results = sandbox.results("run");
        sandbox.write("run/results.nc", &results.1[..100]);
        run("--resume");
        fs::remove_file(sandbox.path("run/summary.json")).unwrap();
        run("--resume");
        assert!(results == sandbox.results("run"));
    }
}

#[test]
fn a_folder_without_its_hidden_file_is_still_a_run() {
    let sandbox = Sandbox::new();
    sandbox.run(&ONE_MODE, "--out run").expect(0, &[]);
    sandbox.gyrant(&["export", "run"]).expect(0, &[]);
    sandbox.write("run/plots/mine.svg", sandbox.text("run/plots/amplitude.svg"));
    for (index, (command, status)) in [
        ("report", 0),
        ("export", 0),
        ("run cyclone --set modes.ky=0.3 --resume --out", 0),
        ("run cyclone --set time.steps=1 --overwrite --out", 0),
        ("run cyclone --out", 2),
    ]
    .into_iter()
    .enumerate()
    {
        let folder = format!("copy-{index}");
        copy(&sandbox.path("run"), &sandbox.path(&folder), false);
        sandbox.gyrant(&[command.split(' ').collect(), vec![&*folder]].concat()).expect(status, &[]);
        assert!(sandbox.path(&folder).join("plots/mine.svg").exists());
    }
    // A resolved case by itself is the user's.
    sandbox.write("case.toml", sandbox.text("run/case.toml"));
    sandbox.run(&SKETCH, "--out . --overwrite").expect(2, &["did not write"]);
    assert!(!sandbox.path(".gyrant").exists());
}

#[test]
fn the_tasks_of_a_slurm_step_may_do_all_but_write_one_folder() {
    let sandbox = Sandbox::new();
    let task = |step: &str, task: &str, words: &[&str]| {
        let place =
            [("SLURM_JOB_ID", "7"), ("SLURM_STEP_ID", step), ("SLURM_PROCID", task), ("SLURM_STEP_NUM_TASKS", "2")];
        Reply::from(sandbox.command(words).envs(place).output().unwrap())
    };
    for words in [&["--version"][..], &["run", "--help"], &["examples"], &["check", "cyclone"], &["schema"]] {
        assert!(!task("0", "1", words).expect(0, &[]).out.is_empty());
    }
    let run = |more: &[&'static str]| [&["run", "--resume"], &SKETCH[..], more].concat();
    task("0", "0", &run(&[])).expect(2, &["own --out"]);
    task("0", "0", &run(&["--out", "a"])).expect(0, &[]);
    task("0", "1", &run(&["--out", "b"])).expect(0, &[]);
    task("0", "1", &run(&["--out", "a"])).expect(2, &["another task"]);
    task("0", "1", &["report", "b"]).expect(0, &[]);
    task("1", "1", &run(&["--out", "a"])).expect(0, &["already finished"]);
    assert!(!sandbox.path("runs").exists());
}
