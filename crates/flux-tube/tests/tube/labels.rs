//! Modes whose kind is known get that name.

use super::{CYCLONE, KINETIC_ELECTRONS, example, mode};
use run::summary::{Label, Parity};

#[test]
fn each_textbook_mode_has_its_name() {
    let quick = "geometry.poloidal_turns=3 flux_tube.refine=[]";
    for (case, keys, label) in [
        (CYCLONE, "modes.ky=0.3", Label::IonTemperatureGradient),
        (KINETIC_ELECTRONS, "modes.ky=0.3 physics.beta=0.002", Label::IonTemperatureGradient),
        (KINETIC_ELECTRONS, "modes.ky=0.3 species.ion.temperature_gradient=0", Label::TrappedElectron),
        (KINETIC_ELECTRONS, "modes.ky=20", Label::ElectronTemperatureGradient),
        (example!("ballooning-mode"), "modes.ky=0.2", Label::KineticBallooning),
    ] {
        let found = mode(case, &[quick, keys]);
        assert_eq!(
            (found.label, found.parity),
            (Some(label), Some(Parity::Ballooning)),
            "{keys}: {:?}",
            found.evidence
        );
    }
}
