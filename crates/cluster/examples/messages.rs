//! Sends every kind of message, and checks what arrives. Start it with `mpirun -n 3`.

use parallel::Communicator;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Beam {
    name: String,
    energies: Vec<f64>,
    parent: Option<Box<Beam>>,
}

fn beam(rank: usize) -> Beam {
    let parent = rank.checked_sub(1).map(|earlier| Box::new(beam(earlier)));
    Beam { name: format!("beam {rank}"), energies: vec![0.1 / rank as f64; 1000 * rank], parent }
}

fn point_to_point(all: &Communicator) {
    if all.is_root() {
        for rank in 1..all.ranks() {
            assert_eq!(all.receive::<Beam>(rank), beam(rank));
            all.send_slice(rank, &vec![rank as f32; rank - 1]);
        }
    } else {
        all.send(0, &beam(all.rank()));
        assert_eq!(all.receive_slice::<f32>(0), vec![all.rank() as f32; all.rank() - 1]);
    }
}

fn collectives(all: &Communicator) {
    let (rank, ranks) = (all.rank(), all.ranks());
    assert_eq!(all.broadcast(|| beam(rank + 2)), beam(2));
    assert_eq!(all.scatter(beam), beam(rank));
    assert_eq!(all.all_gather(beam(rank)), (0..ranks).map(beam).collect::<Vec<_>>());
    // Joining text does not commute, so this checks the order.
    assert_eq!(all.all_reduce(rank.to_string(), |a, b| a + &b), (0..ranks).map(|n| n.to_string()).collect::<String>());

    let mut values = [1.0, rank as f64];
    all.sum(&mut values);
    assert_eq!(values, [ranks as f64, (ranks * (ranks - 1) / 2) as f64]);

    let piece = |from: usize, to: usize| vec![(10 * from + to) as u32; from + 2 * to];
    let outgoing: Vec<Vec<u32>> = (0..ranks).map(|to| piece(rank, to)).collect();
    let mut incoming: Vec<Vec<u32>> = (0..ranks).map(|from| vec![0; from + 2 * rank]).collect();
    all.all_to_all(outgoing.iter().map(Vec::as_slice).collect(), incoming.iter_mut().map(Vec::as_mut_slice).collect());
    assert_eq!(incoming, (0..ranks).map(|from| piece(from, rank)).collect::<Vec<_>>());

    let result = if rank + 1 == ranks { Err("no room".to_string()) } else { Ok(()) };
    assert!(all.agree(result, |message| message).unwrap_err().ends_with("no room"));
}

fn main() {
    let world = cluster::join().expect("the ranks can talk");
    let all = &world.communicator;
    point_to_point(all);
    collectives(all);
    collectives(&all.split(all.rank() % 2));
    if all.is_root() {
        println!("{} ranks agree", all.ranks());
    }
}
