//! One shaped, electromagnetic plasma in each code's own conventions.

pub const GS2: &str =
    "&theta_grid_parameters nperiod=2 rhoc=0.6 rmaj=3 r_geo=1.5 qinp=2 shift=-0.15 akappa=1.6 akappri=0.4
 tri=0.304692654 tripri=0.524142418 /
&theta_grid_eik_knobs bishop=4 s_hat_input=1 beta_prime_input=-0.01 /
&kt_grids_single_parameters aky=0.565685425 /
&knobs beta=0.00125 fapar=1 /
&species_parameters_1 z=1 tprim=3 fprim=1 /
&species_parameters_2 z=-1 mass=0.01 tprim=3 fprim=1 type='electron' /";
pub const STELLA: &str = "&geometry_miller rhoc=0.6 rmaj=3 rgeo=3 qinp=2 shat=1 shift=-0.15 kappa=1.6 kapprim=0.4
 tri=0.304692654 triprim=0.524142418 betaprim=0.02 /
&z_grid nperiod=2 /
&kxky_grid_range aky_min=0.565685425 aky_max=0.565685425 /
&electromagnetic beta=0.005 include_bpar=F / &gyrokinetic_terms include_electromagnetic=T /
&species_parameters_1 z=1 tprim=3 fprim=1 /
&species_parameters_2 z=-1 mass=0.01 tprim=3 fprim=1 type='electron' /";
pub const GX: &str =
    "[Dimensions]\nnperiod=2\nnky=2\nnkx=1\nnspecies=2\n[Domain]\ny0=2.5\n[Physics]\nbeta=0.005\nfbpar=0.0
[Geometry]\ngeo_option='miller'\nrhoc=0.6\nRmaj=3\nR_geo=3\nqinp=2\nshat=1\nshift=-0.15\nakappa=1.6\nakappri=0.4
tri=0.3\ntripri=0.5\nbetaprim=-0.04
[species]\nz=[1,-1]\nmass=[1,0.01]\ndens=[1,1]\ntemp=[1,1]\ntprim=[3,3]\nfprim=[1,1]";
/// B_unit/B₀ is 1.79184, as CGYRO prints it.
pub const CGYRO: &str =
    "N_RADIAL=3\nKY=0.4\nRMIN=0.6\nSHIFT=-0.15\nKAPPA=1.6\nS_KAPPA=0.15\nDELTA=0.3\nS_DELTA=0.3\nN_FIELD=2
BETAE_UNIT=0.00155730\nNU_EE=0\nN_SPECIES=2\nDENS_1=1\nDLNTDR_1=3\nZ_2=-1\nMASS_2=0.01\nDENS_2=1\nDLNTDR_2=3";
pub const GENE: &str = "&box n_spec=2 nx0=3 kymin=0.4 /
&general beta=0.005 /
&geometry magn_geometry='miller' q0=2 shat=1 major_R=3 trpeps=0.2 amhd=0.48 kappa=1.6 s_kappa=0.15 delta=0.3
 s_delta=0.314485451 drR=-0.15 dpdx_term='full_drift' /
&species charge=1 mass=1 omn=1 omt=3 /
&species charge=-1 mass=0.01 omn=1 omt=3 /";

pub const GKV: &str = "&equib equib_type='s-alpha' /
&physp R0_Ln=2 R0_Lt=7 nu=0 Anum=1 Znum=1 fcs=1 sgn=-1 tau=1 tau_ad=2 lambda_i=1 beta=0.001 /
&nperi n_tht=1 kymin=0.05 m_j=2 /
&confp eps_r=0.18 q_0=1.4 s_hat=0.8 /
&nu_ref Nref=1d19 Lref=1 Tref=1 col_type='LB' /";

/// The text with each `old => new` of these, which `;` separates.
pub fn edited(text: &str, edits: &str) -> String {
    edits.split(';').filter_map(|edit| edit.split_once("=>")).fold(text.into(), |text: String, (old, new)| {
        assert!(text.contains(old.trim()), "no `{old}`");
        text.replacen(old.trim(), new.trim(), 1)
    })
}
