//! What a file of cross sections holds.

use crate::FormatError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Elastic momentum transfer.
    Elastic,
    /// Elastic momentum transfer plus every inelastic process.
    Effective,
    Excitation,
    Rotational,
    Ionisation,
    Attachment,
    /// An ion's scattering in the centre-of-mass frame: into all directions, or straight back.
    Isotropic,
    Backscatter,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["elastic", "effective", "excitation", "rotational", "ionisation", "attachment", "isotropic", "backscatter"]
            [self as usize]
    }

    pub(super) fn of_word(word: &str) -> Option<Self> {
        Some(match &*word.trim().to_lowercase() {
            "elastic" => Self::Elastic,
            "effective" | "momentum" => Self::Effective,
            "excitation" | "vibrational" | "vibration" => Self::Excitation,
            "rotational" | "rotation" => Self::Rotational,
            "ionization" | "ionisation" => Self::Ionisation,
            "attachment" => Self::Attachment,
            "isotropic" => Self::Isotropic,
            "backscat" | "backscatter" => Self::Backscatter,
            _ => return None,
        })
    }

    pub fn is_of_ions(self) -> bool {
        matches!(self, Self::Isotropic | Self::Backscatter)
    }

    pub fn is_momentum_transfer(self) -> bool {
        matches!(self, Self::Elastic | Self::Effective)
    }

    pub(super) fn has_threshold(self) -> bool {
        matches!(self, Self::Excitation | Self::Rotational | Self::Ionisation)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub kind: Kind,
    /// Empty if the file names none.
    pub database: String,
    /// `e`, or an ion as the file spells it.
    pub projectile: String,
    pub target: String,
    pub products: String,
    /// The energy that the electron loses, in eV.
    pub threshold: f64,
    /// The file gives no threshold, so it is where the table leaves zero.
    pub threshold_inferred: bool,
    /// m/M.
    pub mass_ratio: Option<f64>,
    /// The table is to be multiplied by the gas density in cm⁻³.
    pub three_body: bool,
    /// No `TIMES_N:` line says so, but the table is too small for anything else.
    pub three_body_inferred: bool,
    /// What the file leaves in doubt.
    pub doubts: Vec<String>,
    /// In eV, never falling; an ion's are in the centre-of-mass frame.
    pub energies: Vec<f64>,
    /// In m².
    pub cross_sections: Vec<f64>,
}

/// A process that cannot be read. It concerns only those who want its set.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub database: String,
    pub projectile: String,
    pub target: String,
    pub error: FormatError,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    pub processes: Vec<Process>,
    pub flaws: Vec<Flaw>,
}

impl Flaw {
    pub fn is_of_ions(&self) -> bool {
        !self.projectile.eq_ignore_ascii_case("e")
    }
}

impl Process {
    pub fn label(&self) -> String {
        match (self.kind.is_of_ions(), self.products.is_empty()) {
            (true, _) => format!("{} + {} {}", self.projectile, self.target, self.kind.name()),
            (false, true) => format!("{} {}", self.target, self.kind.name()),
            (false, false) => format!("{} -> {}", self.target, self.products),
        }
    }

    /// Linear between the points, and level beyond both ends; zero below the threshold.
    pub fn at(&self, energy: f64) -> f64 {
        let (x, y) = (&self.energies, &self.cross_sections);
        match x.partition_point(|&point| point <= energy) {
            _ if energy < self.threshold => 0.0,
            0 if self.kind == Kind::Attachment => 0.0,
            0 => y[0],
            next if next == x.len() => y[next - 1],
            next => y[next - 1] + (y[next] - y[next - 1]) * (energy - x[next - 1]) / (x[next] - x[next - 1]),
        }
    }
}
