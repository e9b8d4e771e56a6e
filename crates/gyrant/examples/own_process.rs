//! A discharge with a process and a diagnostic that Gyrant does not have: `cargo run --example own_process -- FOLDER`.

use gyrant::{Diagnostic, Discharge, Plasma, Process, Reading};

/// Ions that diffuse sideways out of a narrow tube.
struct SideLoss {
    lifetime: f64,
}

impl Process for SideLoss {
    fn frequency(&self) -> f64 {
        1.0 / self.lifetime
    }

    fn act(&self, _position: f64, _velocity: [f64; 3], _uniform: &mut dyn FnMut() -> f64) -> Option<[f64; 3]> {
        None
    }
}

/// Where the electrons' centre of mass is, as it sloshes with the drive.
struct Centre;

impl Diagnostic for Centre {
    fn measure(&self, plasma: &Plasma) -> Vec<Reading> {
        let sums = plasma.sum("electron", 2, |position, _velocity, sums| {
            sums[0] += position;
            sums[1] += 1.0;
        });
        sums.map(|sums| Reading::new("position", "m", vec![sums[0] / sums[1]])).into_iter().collect()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let folder = std::env::args().nth(1).unwrap_or("runs/own-process".into());
    let summary = Discharge::load("capacitive-helium", &["time.steps=4000"])?
        .with_process("side loss", "ion", SideLoss { lifetime: 1e-5 })?
        .with_diagnostic("centre", 20, Centre)?
        .run(folder)?;
    print!("{summary}");
    Ok(())
}
