//! A flux tube's fields in space, as legacy VTK structured grids in binary.

use super::fields::{Files, complex, eigenfunction};
use catalogue::Case;
use flux_tube::FIELDS;
use numerics::Complex;
use std::f64::consts::TAU;
use study::Stored;

/// The tube's width as drawn, over R₀, if the case has no ρ*.
const DRAWN_WIDTH: f64 = 0.03;
/// Planes for each point along the field, so that the tube looks smooth.
const SMOOTHING: usize = 4;
const MOST_MODES: usize = 64;
const MOST_POINTS: usize = 1 << 24;

/// Fourier modes along the tube.
struct Spectrum {
    theta: Vec<f64>,
    kx: Vec<f64>,
    /// Each with what is added to its kx.
    ky: Vec<(f64, f64)>,
    /// As `[field][θ][ky][kx]`. Each ky above zero stands for its conjugate too.
    fields: Vec<Vec<Complex>>,
    widths: [f64; 2],
    points: [usize; 2],
}

impl Spectrum {
    /// Each plane as `[y][x]`.
    fn plane(&self, field: usize, z: usize) -> Vec<f64> {
        let position = |axis: usize, n: usize| self.widths[axis] * (n as f64 / (self.points[axis] - 1) as f64 - 0.5);
        let rows = self.fields[field].chunks(self.kx.len()).skip(z * self.ky.len()).zip(&self.ky);
        let mut plane = vec![0.0; self.points[0] * self.points[1]];
        for (row, &(ky, offset)) in rows {
            let along_x = |x: usize| {
                row.iter().zip(&self.kx).map(|(value, kx)| value * Complex::cis((kx + offset) * position(0, x))).sum()
            };
            let line: Vec<Complex> = (0..self.points[0]).map(along_x).collect();
            for (y, values) in plane.chunks_mut(line.len()).enumerate() {
                let phase = Complex::cis(ky * position(1, y)) * if ky == 0.0 { 1.0 } else { 2.0 };
                values.iter_mut().zip(&line).for_each(|(value, amplitude)| *value += (amplitude * phase).re);
            }
        }
        plane
    }

    fn grid(&self, case: &Case, line: &dyn plasma::FieldLine) -> Vec<u8> {
        let [columns, rows] = self.points;
        let smoothing = (MOST_POINTS / (columns * rows * self.theta.len())).clamp(1, SMOOTHING);
        let (planes, rho_star) =
            ((self.theta.len() - 1) * smoothing + 1, case.keys.get(&run::Key::<f64>::named("physics.rho_star")));
        let scale = rho_star.unwrap_or(DRAWN_WIDTH * line.major_radius() / self.widths[0].max(self.widths[1]));
        let (unit, unit_name) = case.machine().map_or((1.0, "L_ref"), |machine| (machine.length, "m"));
        let count = columns * rows * planes;
        let mut file = format!(
            "# vtk DataFile Version 3.0\nGyrant flux tube; lengths in {unit_name}, drawn at rho_ref/L_ref = {scale:.3e}\nBINARY\n\
             DATASET STRUCTURED_GRID\nDIMENSIONS {columns} {rows} {planes}\nPOINTS {count} float\n"
        )
        .into_bytes();
        let put = |file: &mut Vec<u8>, value: f64| file.extend((value as f32).to_be_bytes());
        let between = |plane: usize| {
            (plane / smoothing, plane.div_ceil(smoothing), (plane % smoothing) as f64 / smoothing as f64)
        };
        for (before, after, part) in (0..planes).map(between) {
            let theta = self.theta[before] + part * (self.theta[after] - self.theta[before]);
            let (frame, metric) = (line.frame(theta), line.metric(theta));
            for index in 0..columns * rows {
                let place = [(index % columns, 0), (index / columns, 1)]
                    .map(|(n, axis)| scale * self.widths[axis] * (n as f64 / (self.points[axis] - 1) as f64 - 0.5));
                frame.displaced(&metric, place).into_iter().for_each(|value| put(&mut file, unit * value));
            }
        }
        file.extend(format!("\nPOINT_DATA {count}").bytes());
        for (field, name) in FIELDS.iter().enumerate().take(self.fields.len()) {
            file.extend(format!("\nSCALARS {name} float 1\nLOOKUP_TABLE default\n").bytes());
            let values: Vec<Vec<f64>> = (0..self.theta.len()).map(|z| self.plane(field, z)).collect();
            for (before, after, part) in (0..planes).map(between) {
                values[before].iter().zip(&values[after]).for_each(|(a, b)| put(&mut file, a + part * (b - a)));
            }
        }
        file.push(b'\n');
        file
    }
}

fn turbulence(stored: &Stored) -> Option<Spectrum> {
    let values = |name: &str| Some(stored.records.variables.get(name)?.values.clone());
    let (theta, kx, ky) = (values("theta")?, values("kx")?, values("ky")?);
    let fields: Vec<Vec<Complex>> = FIELDS.iter().map_while(|name| complex(stored, &format!("last_{name}"))).collect();
    let (widths, points) = ([TAU / (kx.get(1)? - kx[0]), TAU / ky.get(1)?], [2 * kx.len(), 4 * ky.len()]);
    let whole = !fields.is_empty()
        && theta.len() > 1
        && fields.iter().all(|field| field.len() == theta.len() * kx.len() * ky.len());
    whole.then_some(Spectrum {
        ky: ky.into_iter().zip(values("last_kx_offset")?).collect(),
        theta,
        kx,
        fields,
        widths,
        points,
    })
}

pub fn files(case: &Case, tube: &flux_tube::Setup, stored: &Stored) -> Files {
    let mut files =
        Vec::from_iter(turbulence(stored).map(|spectrum| ("fields.vtk".to_string(), spectrum.grid(case, tube.line()))));
    for (index, mode) in stored.summary.modes.iter().enumerate().take(MOST_MODES) {
        if let Some((theta, mut fields)) = eigenfunction(stored, index) {
            fields.iter_mut().flatten().for_each(|value| *value *= if mode.ky == 0.0 { 1.0 } else { 0.5 });
            let (width, ky) = (2.0 * TAU / mode.kx.hypot(mode.ky), vec![(mode.ky, 0.0)]);
            let spectrum = Spectrum { theta, kx: vec![mode.kx], ky, fields, widths: [width; 2], points: [25; 2] };
            files.push((format!("mode-{}.vtk", index + 1), spectrum.grid(case, tube.line())));
        }
    }
    if files.is_empty() { Err("the run holds no fields along its tube".into()) } else { Ok(files) }
}
