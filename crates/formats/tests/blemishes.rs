//! A blemish in a part that is not used changes nothing, and one in a part that is used is not hidden.

use formats::profiles::{Profiles, parse};
use formats::{FormatError, geqdsk};

fn equilibrium(header: &str, derivative: &str, tail: &str) -> Result<geqdsk::Geqdsk, FormatError> {
    let ones = |count: usize| " 1.5".repeat(count);
    geqdsk::parse(&format!("{header}\n{}\n{}\n{}\n{tail}", ones(20 + 2 * 4), derivative.repeat(2 * 4), ones(4 * 5 + 4)))
}

#[test]
fn a_geqdsk_needs_neither_a_bare_header_nor_its_derivatives_nor_its_limiter() {
    let (fixed, outline) = (format!("{:48}   3   4   5", "a shot"), "1 2\n 1.0 2.0\n");
    let sound = equilibrium(&fixed, " 0.0", &format!("{outline} 1.0 1.0 2.0 2.0")).unwrap();
    for header in [format!("{fixed}   kinetic fit"), format!("{fixed} fit 12 of 20 30"), "a shot 3 4 5 ! a fit".into()]
    {
        for (derivative, limiter) in [("  NaN", " 1.0"), ("****************", " NaN NaN"), (" -Infinity", "")] {
            assert_eq!(
                equilibrium(&header, derivative, &format!("{outline}{limiter}")).as_ref(),
                Ok(&sound),
                "{header}"
            );
        }
    }
    assert!(equilibrium(&fixed, " 0.0", "2 0\n 1.0 NaN").unwrap().boundary.is_empty());
}

fn pfile(edits: &[(&str, &str)]) -> Result<Profiles, FormatError> {
    let mut text = String::new();
    for (index, label) in
        ["ne(10^20/m^3)", "te(KeV)", "ni(10^20/m^3)", "ti(KeV)", "er(kV/m)", "omeg(kRad/s)"].iter().enumerate()
    {
        text += &format!("6 psinorm {label} d/dpsi\n");
        text.extend((0..6).map(|row| format!(" 0.{row} {}.{row} -1.0\n", index + 1)));
    }
    parse(edits.iter().fold(text, |text, (old, new)| text.replacen(old, new, 1)).as_bytes())
}

#[test]
fn a_pfile_is_the_same_with_any_spelling_of_a_unit_and_any_spare_column() {
    for edit in [
        ("ne(10^20/m^3)", "ne(10**20/m**3)"),
        ("ne(10^20/m^3)", "ne (10^{20} m^{-3})"),
        ("ne(10^20/m^3)", "ne[1e14/cm3]"),
        ("1.0 -1.0", "1.0 nan"),
        ("2.3 -1.0", "2.3 *******"),
        ("2.3 -1.0", "2.3"),
        ("5.3 -1.0", "junk"),
        (" 0.3 5.3 -1.0\n", ""),
        ("6 psinorm ne", "Shot 1, fitted by hand\n6 psinorm ne"),
        ("6.5 -1.0\n", "6.5 -1.0\nend of data\n"),
    ] {
        assert_eq!(pfile(&[edit]), pfile(&[]), "{edit:?}");
    }
    assert_eq!(pfile(&[("te(KeV)", "te (eV)")]).unwrap().temperature.values[0], 2e-3);
    for edit in [("te(KeV)", "te(K)"), ("2.3 ", "2,3 "), (" 0.3 2.3 -1.0\n", ""), ("6 psinorm te", "5 psinorm te")] {
        assert!(pfile(&[edit]).is_err(), "{edit:?}");
    }
    assert!(pfile(&[("kRad/s", "kHz")]).unwrap().rotation.unwrap().1.is_err());
}

#[test]
fn a_missing_value_takes_only_its_own_surfaces() {
    let temperature = pfile(&[("2.5 ", "NaN ")]).unwrap().temperature;
    assert_eq!(temperature.around(0.2).unwrap().values, [2.0, 2.1, 2.2, 2.3, 2.4]);
    assert_eq!(temperature.around(0.45), None);
}

fn gacode(lists: &str, tail: &str) -> Result<Profiles, FormatError> {
    let mut text = format!("# nexp\n4\n# nion\n2\n# z\n1 6\n{}\n", lists.replace('|', "\n"));
    for (name, width) in [("polflux", 1), ("rmin", 1), ("ne", 1), ("te", 1), ("ni", 2), ("ti", 2)] {
        text += &format!("# {name} | unit\n");
        text.extend((1..=4).map(|row| format!("{row} {}\n", format!(" {row}.5").repeat(width))));
    }
    parse((text + &tail.replace('|', "\n")).as_bytes())
}

#[test]
fn fast_ions_are_told_by_their_place_in_any_spelling() {
    let fast = |types: &str| {
        Ok::<_, FormatError>(
            gacode(&format!("# mass|2|12|# type|{types}"), "")?.ions.iter().map(|ion| ion.fast).collect::<Vec<_>>(),
        )
    };
    for types in ["[therm] [fast]", "[therm][fast]", "thermal fast", "'therm', 'FAST'", "unknown|[fast]"] {
        assert_eq!(fast(types), Ok(vec![false, true]), "{types}");
    }
    assert!(fast("fast").is_err());
}

#[test]
fn masses_in_deuterons_are_told_from_a_light_electron() {
    let masses = |lists: &str| {
        gacode(lists, "").map(|file| (file.electron_mass.unwrap(), file.ions[1].charge_and_mass.unwrap()[1]))
    };
    assert_eq!(masses("# masse|2.7244e-4|# mass|1 6"), Ok((5.4488e-4, 12.0)));
    assert_eq!(masses("# masse|2.7244e-4|# mass|2 12"), Ok((2.7244e-4, 12.0)));
}

#[test]
fn a_damaged_block_of_an_input_gacode_matters_only_where_it_is_used() {
    let tail = "# qohme|1 0.0|2 0.0|# rcentr|NaN|# q|1 1.0|2 x|3 1.0|4 1.0|# w0|1 1.0|2 1.0|3 1.0|4 NaN";
    let (file, sound) = (gacode("# mass|2 12", tail).unwrap(), gacode("# mass|2 12", "").unwrap());
    assert_eq!((&file.ions, &file.shot), (&sound.ions, &sound.shot));
    assert!(gacode("# mass|2 12", "# qohme|1 0.0|2 0.0").unwrap_err().cause.contains("cut short"));
}
