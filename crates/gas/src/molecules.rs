//! What follows from a gas's formula.

use crate::constants::DALTON;

/// Standard atomic weights (IUPAC).
const ELEMENTS: [(&str, f64); 24] = [
    ("H", 1.008),
    ("D", 2.0141),
    ("He", 4.002_602),
    ("Li", 6.94),
    ("B", 10.81),
    ("C", 12.011),
    ("N", 14.007),
    ("O", 15.999),
    ("F", 18.998),
    ("Ne", 20.180),
    ("Na", 22.990),
    ("Si", 28.085),
    ("P", 30.974),
    ("S", 32.06),
    ("Cl", 35.45),
    ("Ar", 39.948),
    ("K", 39.098),
    ("Cu", 63.546),
    ("Br", 79.904),
    ("Kr", 83.798),
    ("I", 126.90),
    ("Xe", 131.29),
    ("Cs", 132.91),
    ("Hg", 200.59),
];

/// Polarisability volumes in 10⁻³⁰ m³ (CRC Handbook of Chemistry and Physics).
const POLARISABILITIES: [(&str, f64); 21] = [
    ("He", 0.205),
    ("Ne", 0.396),
    ("Ar", 1.641),
    ("Kr", 2.484),
    ("Xe", 4.044),
    ("H2", 0.804),
    ("D2", 0.795),
    ("N2", 1.740),
    ("O2", 1.581),
    ("CO", 1.95),
    ("CO2", 2.911),
    ("H2O", 1.45),
    ("CH4", 2.593),
    ("CF4", 3.838),
    ("SF6", 6.54),
    ("Cl2", 4.61),
    ("NH3", 2.26),
    ("N2O", 3.03),
    ("NO", 1.70),
    ("Hg", 5.02),
    ("SiH4", 5.44),
];

/// The widths in eV of secondary electrons' spectra (Opal, Peterson & Beaty, J. Chem. Phys. 55, 4100 (1971)).
const SHARING_ENERGIES: [(&str, f64); 13] = [
    ("He", 15.8),
    ("Ne", 24.2),
    ("Ar", 10.0),
    ("Kr", 9.6),
    ("Xe", 8.7),
    ("H2", 8.3),
    ("N2", 13.0),
    ("O2", 17.4),
    ("CO", 14.2),
    ("NO", 13.6),
    ("H2O", 13.0),
    ("CH4", 7.3),
    ("CO2", 13.8),
];

fn find(table: &[(&str, f64)], name: &str) -> Option<f64> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

pub fn polarisability(gas: &str) -> Option<f64> {
    find(&POLARISABILITIES, gas).map(|volume| volume * 1e-30)
}

pub fn sharing_energy(gas: &str) -> Option<f64> {
    find(&SHARING_ENERGIES, gas)
}

/// The mass in kg of a formula such as `CO2`.
pub fn mass(formula: &str) -> Option<f64> {
    let mut starts: Vec<usize> = formula.match_indices(|c: char| c.is_ascii_uppercase()).map(|(at, _)| at).collect();
    (*starts.first()? == 0).then(|| starts.push(formula.len()))?;
    let part = |ends: &[usize]| {
        let atoms = &formula[ends[0]..ends[1]];
        let (symbol, count) = atoms.split_at(atoms.find(|c: char| c.is_ascii_digit()).unwrap_or(atoms.len()));
        let count: u8 = if count.is_empty() { 1 } else { count.parse().ok().filter(|&count| count > 0)? };
        Some(find(&ELEMENTS, symbol)? * f64::from(count) * DALTON)
    };
    starts.windows(2).map(part).sum()
}

/// The formula of the ion of this sign among a process's products, however the database spells it: `Ar^+`,
/// `O2+`, `CO(X) + O(-,X)` or `O^-+O`.
pub fn ion_among(products: &str, sign: char) -> Option<&str> {
    let before = |at: usize| {
        let text = products[..at].trim_end_matches(['^', '(']);
        Some(&text[text.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len()..]).filter(|f| mass(f).is_some())
    };
    // A bare plus before a letter joins two products.
    let is_charge = |at: &usize| {
        products[..*at].ends_with(['^', '('])
            || !products[at + 1..].starts_with(|c: char| c.is_alphanumeric() || c == '>')
    };
    products.match_indices(sign).map(|(at, _)| at).filter(is_charge).find_map(before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_give_masses() {
        assert!((mass("CO2").unwrap() / DALTON - 44.009).abs() < 1e-9);
        assert_eq!(["", "Reid", "2Ar", "Ar*", "O0"].map(mass), [None; 5]);
    }

    #[test]
    fn ions_are_found_in_every_spelling() {
        let positive = ["Ar^+", "O2+", "CO2(+,X)", "N2(+)", "N2^+(B2SIGMA)", "O+O^+", "O + O+", "N2(v=1)"];
        let expected = [Some("Ar"), Some("O2"), Some("CO2"), Some("N2"), Some("N2"), Some("O"), Some("O"), None];
        assert_eq!(positive.map(|products| ion_among(products, '+')), expected);
        assert_eq!(["CO(X) + O(-,X)", "O- + O", "O^-+O"].map(|products| ion_among(products, '-')), [Some("O"); 3]);
    }
}
