//! Which device each rank uses.

use device::{Description, Device, Runtime};
use parallel::World;
use run::Error;
use std::io;

/// Only devices whose name holds its text are taken.
const NAME: &str = "GYRANT_DEVICE_NAME";

/// Opens one of a runtime's devices on each rank. The ranks of a node take the GPUs that they see in turn, and those that
/// take the same one share its memory.
pub fn open(runtime: Runtime, world: &World) -> Result<Device, Error> {
    let (all, node) = (&world.communicator, world.communicator.node());
    let name = std::env::var(NAME).unwrap_or_default();
    let chosen = runtime.devices().and_then(|devices| turn(devices, &name, node.rank()));
    let taken = node.all_gather(chosen.as_ref().ok().map(identity));
    let opened = chosen
        .and_then(|own| Device::open(&own, taken.iter().flatten().filter(|&&other| other == identity(&own)).count()));
    let help = "`gyrant devices` lists what is here, and --device cpu needs none";
    let refuse = |error| Error::Refused(format!("cannot use --device {}: {error}\n  help: {help}", runtime.name()));
    all.agree(opened.map_err(refuse), Error::Refused)
}

/// What tells one card from another, among the ranks of a node.
fn identity(device: &Description) -> Result<[u8; 16], usize> {
    device.uuid.ok_or(device.index)
}

/// The device of one of a node's ranks. A CPU is taken only if there is no GPU, and one without f64 only to be refused.
fn turn(mut devices: Vec<Description>, name: &str, rank: usize) -> io::Result<Description> {
    devices.retain(|device| device.name.to_lowercase().contains(&name.to_lowercase()));
    let worth = |device: &Description| (!device.is_cpu, device.f64);
    let best = devices.iter().map(worth).max();
    let best =
        best.ok_or_else(|| io::Error::other(format!("no device's name holds `{name}`, which {NAME} asks for")))?;
    devices.retain(|device| worth(device) == best);
    Ok(devices.swap_remove(rank % devices.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card() -> Description {
        device::Compiler::new(90).device().description().clone()
    }

    #[test]
    fn ranks_take_the_able_devices_in_turn_unless_one_is_named() {
        let own =
            |index| Description { index, name: format!("Card {index}"), f64: index > 0, is_cpu: index == 3, ..card() };
        let taken = |name, rank| turn((0..4).map(own).collect(), name, rank).ok().map(|own| own.index);
        assert_eq!([0, 1, 2].map(|rank| taken("", rank)), [1, 2, 1].map(Some));
        assert_eq!(["card 2", "3", "other"].map(|name| taken(name, 0)), [Some(2), Some(3), None]);
    }

    #[test]
    fn two_cards_that_each_rank_sees_as_its_first_are_not_shared() {
        let [first, second] = [1, 2].map(|n| Description { index: 0, uuid: Some([n; 16]), ..card() });
        assert_ne!(identity(&first), identity(&second));
        assert_eq!(identity(&first), identity(&Description { index: 1, ..first.clone() }));
    }
}
