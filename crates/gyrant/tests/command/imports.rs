//! One shaped, electromagnetic plasma, written by hand in each code's own conventions.

use crate::{Reply, Sandbox, number};

const GS2: &str = "&theta_grid_parameters nperiod=2 rhoc=0.6 rmaj=3 r_geo=1.5 qinp=2 shift=-0.15 akappa=1.6 akappri=0.4
 tri=0.304692654 tripri=0.524142418 /
&theta_grid_eik_knobs bishop=4 s_hat_input=1 beta_prime_input=-0.01 /
&kt_grids_single_parameters aky=0.565685425 /
&knobs beta=0.00125 fapar=1 /
&species_parameters_1 z=1 tprim=3 fprim=1 /
&species_parameters_2 z=-1 mass=0.01 tprim=3 fprim=1 type='electron' /";
const STELLA: &str = "&geometry_miller rhoc=0.6 rmaj=3 rgeo=3 qinp=2 shat=1 shift=-0.15 kappa=1.6 kapprim=0.4
 tri=0.304692654 triprim=0.524142418 betaprim=0.02 /
&z_grid nperiod=2 /
&kxky_grid_range aky_min=0.565685425 aky_max=0.565685425 /
&electromagnetic beta=0.005 include_apar=T /
&species_parameters_1 z=1 tprim=3 fprim=1 /
&species_parameters_2 z=-1 mass=0.01 tprim=3 fprim=1 /";
const GX: &str = "[Dimensions]\nnperiod=2\nnky=2\nnkx=1\nnspecies=2\n[Domain]\ny0=2.5\n[Physics]\nbeta=0.005\nfbpar=0.0
[Geometry]\ngeo_option='miller'\nrhoc=0.6\nRmaj=3\nR_geo=3\nqinp=2\nshat=1\nshift=-0.15\nakappa=1.6\nakappri=0.4
tri=0.3\ntripri=0.5\nbetaprim=-0.04
[species]\nz=[1,-1]\nmass=[1,0.01]\ndens=[1,1]\ntemp=[1,1]\ntprim=[3,3]\nfprim=[1,1]";
/// B_unit/B₀ is 1.79184, as CGYRO prints it.
const CGYRO: &str =
    "N_RADIAL=3\nKY=0.4\nRMIN=0.6\nSHIFT=-0.15\nKAPPA=1.6\nS_KAPPA=0.15\nDELTA=0.3\nS_DELTA=0.3\nN_FIELD=2
BETAE_UNIT=0.00155730\nNU_EE=0\nN_SPECIES=2\nDENS_1=1\nDLNTDR_1=3\nZ_2=-1\nMASS_2=0.01\nDENS_2=1\nDLNTDR_2=3";
const GENE: &str = "&box n_spec=2 nx0=3 kymin=0.4 /
&general beta=0.005 /
&geometry magn_geometry='miller' q0=2 shat=1 major_R=3 trpeps=0.2 amhd=0.48 kappa=1.6 s_kappa=0.15 delta=0.3
 s_delta=0.314485451 drR=-0.15 dpdx_term='full_drift' /
&species charge=1 mass=1 omn=1 omt=3 /
&species charge=-1 mass=0.01 omn=1 omt=3 /";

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
    for (key, line) in [("mach=0.1", "input:5"), ("new_term=1", "input:5")] {
        let text = GS2.replace("fapar=1", &format!("fapar=1 {key}"));
        import(&text, &[]).expect(2, &[line, &key[..4], "--allow-partial"]);
        assert!(import(&text, &["--allow-partial"]).expect(0, &[]).out.starts_with("# left out"));
    }
}

#[test]
fn a_damaged_input_is_converted_or_refused() {
    import(&GENE.replace("beta=0.005", "beta=0,005"), &[]).expect(2, &["input:2", "one value"]);
    for text in [GS2, STELLA, GX, CGYRO, GENE, GTC] {
        let values = text.match_indices('=').map(|(at, _)| at + 1);
        for (index, at) in values.enumerate() {
            let (bad, end) =
                (["0", "-1", "1e300", "x"][index % 4], text[at..].find([' ', '\n']).map_or(text.len(), |end| at + end));
            let reply = import(&format!("{}{bad}{}", &text[..at], &text[end..]), &["--allow-partial"]);
            assert!(matches!(reply.status, Some(0 | 2)), "{}", reply.errors);
        }
    }
}
