//! `gyrant check`.

use crate::invocation::{Invocation, comments};
use crate::loose_file::LooseFile;
use crate::options::CheckOptions;
use parallel::placement::{Network, Placement};
use report::size;
use run::Error;
use run::{Note, Plan, resources};
use serde_json::{Map, Value, json};
use std::time::Duration;

/// The default placement and the best one.
fn placements(plan: &Plan, options: &CheckOptions) -> Result<(Network, [Placement; 2]), Error> {
    let (ranks, per_node) = (plan.resources.ranks, options.ranks_per_node);
    let nodes = ranks.div_ceil(per_node);
    let network = options.network.unwrap_or_else(|| Network::compact_torus(nodes));
    if matches!(network, Network::Torus(sides) if sides.iter().product::<usize>() < nodes) {
        let help = "give a larger --network, or more --ranks-per-node";
        return Err(Error::Refused(format!(
            "{ranks} ranks need {nodes} nodes, and the torus has fewer\n  help: {help}"
        )));
    }
    let segmented = Placement::segmented(plan.decomposition, &plan.load.traffic, per_node, network);
    Ok((network, [Placement::consecutive(ranks, per_node, network), segmented]))
}

pub fn command(invocation: &Invocation, options: &CheckOptions) -> Result<(), Error> {
    let (case, ranks) = (invocation.load(&options.case)?, options.ranks);
    let threads = invocation.threads.unwrap_or((invocation.world.threads / ranks).max(1));
    let plan = case.plan(ranks, options.ranks_per_node, threads, invocation.device.is_some())?;
    // Several ranks may be meant for another machine.
    if ranks == 1 {
        case.check_memory(&plan, resources::memory_limit(1))?;
        let prepared = invocation.device.map(|device| case.problem().prepare(&plan, device)).transpose();
        prepared.map_err(|error| Error::Refused(format!("cannot set up this case: {error}")))?;
    }
    let setting = case.setting();
    let warnings = case.warnings();
    warnings.iter().for_each(|warning| invocation.note(Note::Warning(warning.clone())));
    let references = setting.dimensions.as_ref().map(run::Dimensions::references);
    let (network, placements) = placements(&plan, options)?;
    if let Some(path) = &options.rank_file {
        if plan.load.seconds == 0.0 {
            return Err(Error::Refused(
                "a linear run has no placement: its ranks work apart\n  help: remove --rank-file".into(),
            ));
        }
        LooseFile::rank_file(path).write(|out| out.write_all(placements[1].rank_file(threads).as_bytes()))?;
    }
    let [default, segmented] = placements.map(|placement| placement.mean_hops(plan.decomposition, &plan.load.traffic));
    let bytes = plan.load.traffic.iter().fold(0.0, |sum, traffic| sum + traffic.bytes);
    if invocation.json {
        let axes: Map<String, Value> =
            plan.axes.iter().zip(plan.decomposition.0).map(|(&axis, ranks)| (axis.into(), ranks.into())).collect();
        let mut decomposition = json!({ "ranks": ranks, "threads": threads, "layout": plan.layout });
        if plan.load.seconds > 0.0 {
            decomposition["axes"] = axes.into();
            decomposition["seconds_per_step"] = plan.load.seconds.into();
            decomposition["bytes_per_step"] = (bytes as u64).into();
            decomposition["network"] = network.to_string().into();
            decomposition["mean_hops"] = json!({ "default": default, "segmented": segmented });
        }
        let mut result = json!({
            "case": case.to_json(),
            "unknowns": plan.unknowns as u64,
            "memory_bytes": plan.memory_bytes() as u64,
            "estimated_seconds": plan.seconds,
            "adaptive": plan.adaptive,
            "decomposition": decomposition,
            "warnings": warnings,
        });
        if let Some(machine) = case.machine() {
            (result["surface"], result["notes"], result["unused"]) =
                (json!(setting.surface), json!(machine.notes), json!(machine.unused));
        }
        references.inspect(|references| result["references"] = json!(references));
        return invocation.print_json(&result);
    }
    let numbers = setting.surface.iter().chain(references.iter().flatten());
    let mut lines: Vec<String> =
        numbers.map(|(name, value)| format!("{}: {}", name.replace('_', " "), report::number(*value))).collect();
    if let Some(machine) = case.machine() {
        lines.extend(machine.notes.iter().cloned());
        lines.extend(
            (!machine.unused.is_empty()).then(|| format!("unused in the profile file: {}", machine.unused.join(", "))),
        );
    }
    lines.extend([
        format!("unknowns: {:.0}", plan.unknowns),
        format!("decomposition: {ranks} rank(s) of {threads} thread(s); {}", plan.layout),
        format!("memory per rank: {}", size(plan.memory_bytes())),
    ]);
    if bytes > 0.0 {
        lines.push(format!("sent by a rank in each step: {}", size(bytes)));
        lines.push(format!("mean hops on {network}: {segmented:.2} segmented, {default:.2} by default"));
    }
    lines.push(format!(
        "time estimate{}: {}",
        if invocation.device.is_some() { " without the device" } else { "" },
        humantime::format_duration(Duration::from_secs(plan.seconds.ceil().min(1e15) as u64))
    ));
    if plan.adaptive {
        lines.push("this run finds its own grid, step or end, so it may need several times more or less".into());
    }
    // The estimates are comments, so that the whole output is a case file.
    invocation.print(&format!("{}\n{}", case.to_toml(), comments(lines)))
}
