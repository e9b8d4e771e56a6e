//! What the rings' books say of the plasma within each radius.

use crate::balance::{Account, Amounts, Books, ENERGY, IONS, MOMENTUM};
use crate::grid::{Measure, radial_measure};
use crate::model::Model;
use global::Shells;
use serde::{Deserialize, Serialize};

/// The energy within a radius since the start, for a unit of the whole plasma's volume and in gyro-Bohm units.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Enclosed(
    /// What the ions and the field have gained.
    pub f64,
    /// What the sources have given, less what the buffers have taken.
    pub f64,
    /// What has flowed out.
    pub f64,
);

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Audit {
    /// By shell.
    pub energies: Vec<Enclosed>,
    /// Over all radii: the largest error of each balance, the most that was corrected, and the largest term.
    pub errors: Amounts,
    pub corrected: Amounts,
    pub terms: Amounts,
    /// The error of the total canonical momentum, and the sum of the sizes of what each ring gained, was given and lost.
    pub momentum: [f64; 2],
    /// In all. It is part of the plasma, though the grid gets it only in the next step.
    pub owed: Amounts,
}

impl Audit {
    pub fn new(model: &Model, measure: &Measure, shells: Shells, books: &Books) -> Self {
        let (grid, plasma, mut audit) = (&model.grid, &model.plasma, Self::default());
        let (mut within, mut enclosed, mut flux) = (Account::default(), vec![[0.0; 3]], 0.0);
        for (ring, (&(mut account), owed)) in books.accounts.iter().zip(&books.owed).enumerate() {
            for which in [IONS, MOMENTUM, ENERGY] {
                account.changed[which] += measure.volume[ring] * owed[which];
                audit.owed[which] += measure.volume[ring] * owed[which];
            }
            // A wall has a layer that the grid need not resolve, but no result is taken from a buffer.
            if plasma.buffer(model.buffer_width, grid.radius(ring)) > 0.0 {
                account.corrected = Amounts::default();
            }
            within = within.and_next(&account);
            let Account { changed, exchanged, given, taken, crossed, corrected } = within;
            for which in [IONS, MOMENTUM, ENERGY] {
                let terms = [changed[which], -exchanged[which], -given[which], taken[which], crossed[which]];
                audit.errors[which] = audit.errors[which].max(terms.iter().sum::<f64>().abs());
                audit.corrected[which] = audit.corrected[which].max(corrected[which].abs());
                audit.terms[which] = terms.iter().fold(audit.terms[which], |most, term| most.max(term.abs()));
            }
            enclosed.push([changed[ENERGY] - exchanged[ENERGY], given[ENERGY] - taken[ENERGY], crossed[ENERGY]]);
            // An orbit keeps G m v∥/B − ZΨ/ρ*.
            let own = account.changed[MOMENTUM] - account.given[MOMENTUM] + account.taken[MOMENTUM];
            audit.momentum[0] += own * plasma.torus.diamagnetism(grid.radius(ring))[0]
                - plasma.ion.charge * flux * account.changed[IONS] / plasma.rho_star;
            audit.momentum[1] +=
                [account.changed, account.given, account.taken].iter().map(|own| own[MOMENTUM].abs()).sum::<f64>();
            let middle = grid.radius(ring) + 0.5 * grid.radial_spacing;
            flux += grid.radial_spacing * radial_measure(plasma, middle) * plasma.torus.transform(middle)
                / plasma.torus.line_length(middle);
        }
        // Each of those ends half a cell within the ring of its index.
        let at = |radius: f64| {
            let of = |part: usize| grid.between(radius + 0.5 * grid.radial_spacing, |face| enclosed[face][part]);
            let [stored, supplied, crossed] = [0, 1, 2].map(|part| of(part) / plasma.rho_star.powi(2));
            Enclosed(stored, supplied, crossed)
        };
        Self { energies: shells.radii().map(at).collect(), ..audit }
    }

    /// That of two species together.
    pub fn and(self, other: Self) -> Self {
        fn sum<const N: usize>(own: [f64; N], other: [f64; N]) -> [f64; N] {
            std::array::from_fn(|n| own[n] + other[n])
        }
        let both = self.energies.iter().zip(other.energies);
        Self {
            energies: both.map(|(own, other)| Enclosed(own.0 + other.0, own.1 + other.1, own.2 + other.2)).collect(),
            errors: sum(self.errors, other.errors),
            corrected: sum(self.corrected, other.corrected),
            terms: sum(self.terms, other.terms),
            momentum: sum(self.momentum, other.momentum),
            owed: sum(self.owed, other.owed),
        }
    }
}
