//! `gyrant import`. The importers' own tests are in their crate.

#[path = "../../../import/tests/inputs/mod.rs"]
mod inputs;

use crate::{Reply, Sandbox, number};
use inputs::{CGYRO, GENE, GKV, GS2, GX, STELLA, edited};

const GTC: &str = "&input_parameters mstep=7 tstep=0.1 micell=3 mpsi=40 mthetamax=100 mzetamax=8 a=0.4 a0=0.2 a1=0.8
 aelectron=1.0/1837.0 kappati=5 kappan=kappati*0.4 tite=2 aion=4 r0=100 b0=20400 temperature=2500 /";
const GTC_P: &str = "# steps\nmstep 7\nmpsi 40\nmthetamax 160\nmzetamax 8\nr0 53.40314136\ntauii -1.0";

fn import(text: &str, more: &[&str]) -> Reply {
    let sandbox = Sandbox::new();
    sandbox.write("input", text);
    sandbox.gyrant(&[&["import", "input"], more].concat())
}

#[test]
fn each_codes_conventions_give_the_same_case() {
    let expected = [
        ("geometry/elongation_shear", 0.15),
        ("geometry/triangularity", 0.3),
        ("geometry/triangularity_shear", 0.3),
        ("geometry/beta_gradient", -0.04),
        ("geometry/radius", 0.6),
        ("geometry/poloidal_turns", 3.0),
        ("physics/beta", 0.005),
        ("modes/ky/0", 0.4),
        ("species/electron/temperature_gradient", 3.0),
    ];
    for text in [GS2, STELLA, GX, CGYRO, GENE] {
        let converted = import(text, &["--json"]).json();
        for (key, value) in expected {
            let found = converted["case"].pointer(&format!("/{key}")).map_or(0.0, number);
            assert!((found / value - 1.0).abs() < 1e-4, "{key}: {converted}");
        }
    }
}

#[test]
fn gtcs_units_and_meshes_are_converted() {
    let both = [("physics/rho_star", 0.005), ("global_pic/poloidal_cells", 160.0), ("time/steps", 7.0)];
    let fortran = [
        ("time/step", 0.02),
        ("species/ion/density_gradient", 2.0),
        ("species/electron/temperature", 0.5),
        ("profiles/drive_width", 0.084),
    ];
    let princeton = [
        ("time/step", 0.15 / 6.9),
        ("species/ion/density_gradient", 2.2),
        ("geometry/radius", 0.179),
        ("geometry/safety_factor/2", 2.184),
    ];
    for (text, own) in [(GTC, fortran), (GTC_P, princeton)] {
        let converted = import(text, &["--json"]).json();
        for (key, value) in own.into_iter().chain(both) {
            let found = converted["case"].pointer(&format!("/{key}")).map_or(0.0, number);
            assert!((found / value - 1.0).abs() < 1e-8, "{key}: {converted}");
        }
    }
    import(&GTC.replace("tite=2", "nhybrid=1"), &[]).expect(2, &["input:2", "nhybrid"]);
    import(&GTC_P.replace("-1.0", "1.0"), &[]).expect(2, &["input:7", "collisions"]);
    import(&GTC_P.replace("mpsi 40", "mpsi"), &[]).expect(2, &["input:3"]);
}

#[test]
fn physics_that_is_lost_or_unknown_is_named_with_its_line() {
    for (key, line) in [("fphi=0.5", "input:5"), ("new_term=1", "input:5")] {
        let text = GS2.replace("fapar=1", &format!("fapar=1 {key}"));
        import(&text, &[]).expect(2, &[line, &key[..4], "--allow-partial"]);
        assert!(import(&text, &["--allow-partial"]).expect(0, &[]).out.starts_with("# left out"));
    }
}

#[test]
fn a_damaged_input_is_converted_or_refused() {
    import(&GENE.replace("beta=0.005", "beta=0,005"), &[]).expect(2, &["input:2", "one value"]);
    for text in [GS2, STELLA, GX, CGYRO, GENE, GKV, GTC] {
        let values = text.match_indices('=').map(|(at, _)| at + 1);
        for (index, at) in values.enumerate() {
            let (bad, end) =
                (["0", "-1", "1e300", "x"][index % 4], text[at..].find([' ', '\n']).map_or(text.len(), |end| at + end));
            let reply = import(&format!("{}{bad}{}", &text[..at], &text[end..]), &["--allow-partial"]);
            assert!(matches!(reply.status, Some(0 | 2)), "{}", reply.errors);
        }
    }
}

#[test]
fn the_printed_case_keeps_what_was_dropped_and_what_is_in_doubt() {
    let text =
        edited(GENE, "nx0=3 => nx0=3 nz0=16 ; beta=0.005 => beta=0.005 coll=0.1 collision_op='pitch-angle' tau=2");
    let printed = import(&text, &[]).expect(0, &[]).out;
    let after = |heading: &str| printed.lines().skip_while(|line| !line.contains(heading)).nth(1);
    assert_eq!((after("numerical keys"), after("no effect")), (Some("#   nz0"), Some("#   tau")), "{printed}");
    assert!(printed.contains("# the Lorentz operator"), "{printed}");
}
