//! Which device each rank uses.

use device::{Description, Device, Runtime};
use parallel::World;
use run::Error;

/// Opens one of a runtime's devices on each rank. The ranks of a node take its GPUs in turn, and share one's memory
/// only if there are more ranks than GPUs. A CPU that OpenCL offers is taken only if there is no GPU.
pub fn open(runtime: Runtime, world: &World) -> Result<Device, Error> {
    let (all, node) = (&world.communicator, world.communicator.node());
    let opened = runtime.devices().and_then(|mut devices| {
        let has_gpu = devices.iter().any(|device| !device.is_cpu);
        devices.retain(|device| !(has_gpu && device.is_cpu));
        let (chosen, sharers) = turn(&devices, node.rank(), node.ranks());
        Device::open(chosen, sharers)
    });
    let help = "`gyrant devices` lists what is here, and --device cpu needs none";
    let refuse = |error| Error::Refused(format!("cannot use --device {}: {error}\n  help: {help}", runtime.name()));
    all.agree(opened.map_err(refuse), Error::Refused)
}

/// The device of one of a node's ranks, and how many ranks have it. Those without f64 come last, to be refused.
fn turn(devices: &[Description], rank: usize, ranks: usize) -> (&Description, usize) {
    let able: Vec<_> = devices.iter().filter(|device| device.f64).collect();
    let count = able.len().max(1);
    (able.get(rank % count).copied().unwrap_or(&devices[0]), (ranks - rank % count).div_ceil(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_take_the_able_devices_in_turn() {
        let card = device::Compiler::new(90).device().description().clone();
        let devices = [0, 1, 2].map(|index| Description { index, f64: index > 0, ..card.clone() });
        let taken = |ranks| {
            (0..ranks).map(|rank| turn(&devices, rank, ranks)).map(|own| (own.0.index, own.1)).collect::<Vec<_>>()
        };
        assert_eq!(taken(2), [(1, 1), (2, 1)]);
        assert_eq!(taken(3), [(1, 2), (2, 1), (1, 2)]);
    }
}
