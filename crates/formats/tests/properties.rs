//! Seeded properties of the readers: spelling changes nothing, and damage gives an error or a value.

use fastrand::Rng;
use formats::{gacode, geqdsk, lxcat, namelist, pfile, text};

/// How one writer prints numbers and ends lines.
struct Style(Rng, usize);

impl Style {
    fn number(&self, value: f64) -> String {
        let plain = format!("{value:.9e}");
        let (mantissa, exponent) = plain.split_once('e').unwrap();
        let exponent: i32 = exponent.parse().unwrap();
        match self.1 {
            0 => format!(" {plain}"),
            1 => format!("{mantissa:>12}D{exponent:+03}"),
            2 => format!("{}{mantissa}e{exponent:+03}", if value < 0.0 { "" } else { "+" }),
            _ => format!("{mantissa:>12}E{exponent:+04}"),
        }
    }

    fn finish(mut self, lines: Vec<String>) -> Vec<u8> {
        if self.1 == 0 {
            return lines.join("\n").into();
        }
        let mut file = String::from(if self.0.bool() { "\u{feff}" } else { "" });
        for line in lines {
            file += &if self.0.bool() { line.to_uppercase() } else { line };
            file += ["\n", "\r\n", "  \r\n", "\n\n", "\r"][self.0.usize(..5)];
        }
        file.into()
    }
}

fn value(rng: &mut Rng) -> f64 {
    (rng.f64() - 0.5) * 10f64.powi(rng.i32(-20..20))
}

fn equilibrium(mut rng: Rng, style: Style) -> Vec<u8> {
    let (columns, rows) = (rng.usize(4..9), rng.usize(4..9));
    let mut lines = vec![format!("a shot   3{columns:4}{rows:4}")];
    let block = |values: Vec<f64>| {
        values.chunks(5).map(|row| row.iter().map(|&v| style.number(v)).collect()).collect::<Vec<_>>()
    };
    lines.extend(block((0..20).map(|_| rng.f64() + 0.1).collect()));
    for count in [columns, columns, columns, columns, columns * rows, columns] {
        lines.extend(block((0..count).map(|_| value(&mut rng)).collect()));
    }
    lines.push("    2    1".into());
    lines.extend(block((0..6).map(|_| value(&mut rng)).collect()));
    lines.extend((style.1 > 0).then(|| " &out1 ishot = 1 /".into()));
    style.finish(lines)
}

fn osborne(mut rng: Rng, style: Style) -> Vec<u8> {
    let mut lines = Vec::new();
    for name in ["ne(10^20/m^3)", "te(KeV)", "ni(10^20/m^3)", "er(kV/m)", "ti(KeV)"] {
        let count = rng.usize(4..9);
        lines.push(format!("{count} psinorm {name} d/dpsi"));
        let derivative = if style.1 == 1 { "" } else { " 0" };
        lines.extend(
            (0..count).map(|n| format!("{}{}{derivative}", style.number(n as f64), style.number(value(&mut rng)))),
        );
    }
    style.finish(lines)
}

fn general_atomics(mut rng: Rng, style: Style) -> Vec<u8> {
    let points = rng.usize(4..9);
    let head = format!("# a comment,# nexp,{points},# nion,2,# type,[therm] [fast],# z,1 1,# mass,2 2");
    let mut lines: Vec<String> = head.split(',').map(Into::into).collect();
    for (name, width) in [("polflux", 1), ("rmin", 1), ("ne", 1), ("te", 1), ("ni", 2), ("ti", 2)] {
        lines.push(format!("# {name} | unit"));
        for row in 1..=points {
            let values: String = (0..width).map(|_| style.number(row as f64 + rng.f64())).collect();
            lines.push(format!("{row} {values}"));
        }
    }
    style.finish(lines)
}

fn groups(mut rng: Rng, style: Style) -> Vec<u8> {
    let (mut lines, end) = (vec!["free text".to_string()], if style.1 == 2 { "&end" } else { "/" });
    for _ in 0..3 {
        let [a, b] = [(); 2].map(|()| style.number(value(&mut rng)));
        lines.push("&species ! a remark".into());
        lines.push(if style.1 == 1 {
            format!("x = 2*{} x2(2)={b}", a.trim())
        } else {
            format!("x = {a}, {a}, x2 = , {b}")
        });
        lines.push(format!("name = '1/2 ! 3' {end}"));
    }
    style.finish(lines)
}

fn assignments(mut rng: Rng, style: Style) -> Vec<u8> {
    let lines = (0..5).map(|n| format!("key_{n} ={} # a remark", style.number(value(&mut rng)))).collect();
    style.finish(lines)
}

fn cross_sections(mut rng: Rng, style: Style) -> Vec<u8> {
    let mut lines = vec!["free text".to_string()];
    for kind in ["elastic", "excitation", "ionization"] {
        lines.extend([
            kind.into(),
            "X -> Y".into(),
            style.number(rng.f64()),
            "comment: none".into(),
            "-".repeat(5 + style.1),
        ]);
        lines.extend(
            (0..rng.u8(2..6)).map(|n| format!("{}\t{}", style.number(n.into()), style.number(1e-20 * rng.f64()))),
        );
        lines.push("-".repeat(29));
    }
    style.finish(lines)
}

/// All that was read, without its lines.
fn meaning(entries: Vec<namelist::Entry>) -> String {
    let value = |text: &String| namelist::number(text).map_or(text.clone(), |number| number.to_string());
    let each = entries.iter().map(|e| (&e.group, e.occurrence, &e.key, e.values.iter().map(value).collect::<Vec<_>>()));
    format!("{:?}", each.collect::<Vec<_>>())
}

type Writer = fn(Rng, Style) -> Vec<u8>;
type Reader = fn(&str) -> Option<String>;

const FORMATS: [(Writer, Reader); 6] = [
    (equilibrium, |text| geqdsk::parse(text).ok().map(|read| format!("{read:?}"))),
    (osborne, |text| pfile::parse(text).ok().map(|read| format!("{read:?}"))),
    (general_atomics, |text| gacode::parse(text).ok().map(|read| format!("{read:?}"))),
    (cross_sections, |text| {
        lxcat::parse(text).ok().filter(|read| read.flaws.is_empty()).map(|read| format!("{read:?}"))
    }),
    (groups, |text| namelist::parse(text).ok().map(meaning)),
    (assignments, |text| namelist::parse_assignments(text).ok().map(meaning)),
];

fn file(write: Writer, seed: u64, style: usize) -> Vec<u8> {
    write(Rng::with_seed(seed), Style(Rng::with_seed(!seed), style))
}

#[test]
fn the_writers_style_changes_nothing() {
    for ((write, read), seed) in FORMATS.into_iter().flat_map(|format| (0..30).map(move |seed| (format, seed))) {
        let clean = read(&text(&file(write, seed, 0))).unwrap();
        for style in 1..4 {
            let styled = file(write, seed, style);
            assert_eq!(read(&text(&styled)).as_ref(), Some(&clean), "{}", text(&styled));
        }
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for (write, read) in &FORMATS[..3] {
        let whole = file(*write, 1, 0);
        // Only a cut within the last lines can leave a file that stands as it is.
        assert!((0..whole.len() * 8 / 10).all(|length| read(&text(&whole[..length])).is_none()));
    }
}

#[test]
fn damage_is_refused_or_read_and_never_a_fault() {
    for (write, read) in FORMATS {
        let (mut rng, mut refused) = (Rng::with_seed(7), 0);
        for seed in 0..400 {
            let mut bytes = file(write, seed, seed as usize % 4);
            for _ in 0..rng.usize(1..6) {
                let at = rng.usize(..bytes.len());
                let junk: [&[u8]; 9] = [b"99999999999", b"\n", b"-", b"\xff", b"*", b"(", b"=", b"#", "é".as_bytes()];
                bytes.splice(at..(at + rng.usize(..9)).min(bytes.len()), junk[rng.usize(..9)].iter().copied());
            }
            refused += usize::from(read(&text(&bytes)).is_none());
        }
        assert!(refused > 40, "{refused}");
    }
}
