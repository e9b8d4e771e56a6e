//! The invariants of the motion, the weight equation, and the agreement of the kinds of number.

use equations::delta_f::{DeltaF, Marker, Motion};
use equations::flow::Flow;
use equations::geometry::{Boozer, Components, Geometry, Velocity};
use equations::maxwellian::Maxwellian;
use equations::orbit::{GuidingCentre, Particle, Potentials, VectorPotential, hamiltonian};
use equations::{Number, Packed, Tape};
use fearless_simd::prelude::*;
use numerics::elementary::constant;
use std::collections::HashMap;

/// r, θ, φ and u.
type Point = [f64; 4];

const POINTS: [Point; 3] = [[0.3, 0.7, 0.2, 1.3], [0.55, -2.1, 1.0, -0.6], [0.8, 2.9, -0.4, 0.05]];
const VELOCITIES: [Velocity; 2] = [Velocity::Parallel, Velocity::OverField];
const MOMENT: f64 = 0.8;
/// Central differences with this step err by about 10⁻¹⁰, and the terms that must cancel are 10⁻³ or more.
const STEP: f64 = 1e-5;
const TOLERANCE: f64 = 1e-8;

/// Its orbits are wide, so that the terms of second order in ρ* count.
fn species(nonlinear: bool) -> DeltaF {
    DeltaF {
        particle: Particle::new(0.05, 3.0, 2.0),
        nonlinear,
        parallel_nonlinearity: nonlinear,
        neoclassical: false,
        flow: None,
    }
}

fn derivative(point: Point, axis: usize, function: impl Fn(Point) -> f64) -> f64 {
    let moved = |by: f64| function(std::array::from_fn(|n| point[n] + if n == axis { by } else { 0.0 }));
    (moved(STEP) - moved(-STEP)) / (2.0 * STEP)
}

fn gradient(point: Point, function: impl Fn(Point) -> f64) -> Components<f64> {
    let [radial, poloidal, toroidal] = [0, 1, 2].map(|axis| derivative(point, axis, &function));
    Components { radial, poloidal, toroidal }
}

/// A tokamak with no up-down symmetry, F = r and q = 1 + 2r², so that ψ = ln(q)/4.
fn tokamak([r, angle, ..]: Point) -> Boozer<f64> {
    Boozer {
        strength: 1.0 - 0.3 * r * angle.cos() + 0.1 * r * r * angle.sin(),
        strength_by_radius: -0.3 * angle.cos() + 0.2 * r * angle.sin(),
        strength_by_angle: 0.3 * r * angle.sin() + 0.1 * r * r * angle.cos(),
        poloidal: 0.2 * r * r * (1.0 + r * r),
        toroidal: 3.0 - 0.2 * r * r,
        poloidal_slope: 0.4 * r * (1.0 + 2.0 * r * r),
        flux_gradient: r,
        transform: 1.0 / (1.0 + 2.0 * r * r),
    }
}

/// The same field in either coordinate of velocity.
fn geometry(velocity: Velocity, point: Point) -> Geometry<f64> {
    let own = tokamak(point);
    if velocity == Velocity::OverField {
        return own.geometry(species(true).particle.gyroradius * point[3]);
    }
    let (r, strength_gradient) = (point[0], Components::new(own.strength_by_radius, own.strength_by_angle, 0.0));
    let direction = Components::new(0.0, own.poloidal, own.toroidal) * own.strength.recip();
    // ∇×b = (∇×B + b×∇B)/B.
    let curl = Components::new(0.0, 0.4 * r, own.poloidal_slope) + direction.cross(strength_gradient);
    let (field, curl) = (Components::new(0.0, r * own.transform, r), curl * own.strength.recip());
    Geometry { velocity, strength: own.strength, strength_gradient, field, direction, curl }
}

fn marker(point: Point) -> Marker<f64> {
    Marker { centre: GuidingCentre { radius: point[0], velocity: point[3], moment: MOMENT }, weight: 0.3, volume: 1.0 }
}

fn energy(velocity: Velocity, point: Point) -> f64 {
    species(true).particle.mass * hamiltonian(&geometry(velocity, point), &marker(point).centre).value
}

/// n = exp(−2r) and T = 4 exp(−3r).
fn background(radius: f64, energy: f64) -> Maxwellian<f64> {
    Maxwellian::new([-2.0 * radius, 2.0], [4.0_f64.ln() - 3.0 * radius, 3.0], energy)
}

/// Potentials that differ by their `phase`, with the toroidal mode number `n`.
fn wave(phase: f64, n: f64) -> impl Fn(Point) -> f64 + Copy {
    move |[r, theta, phi, _]| 0.2 * r * (2.0 * r + theta - n * phi + phase).sin()
}

fn electrostatic(point: Point, n: f64) -> Potentials<f64> {
    Potentials { electric: gradient(point, wave(0.0, n)), magnetic: None }
}

/// With a static A_s, and so no Ohm's law: the residual is all of B·∇φ.
fn electromagnetic(point: Point, hamiltonian: impl Fn(Point) -> f64) -> Potentials<f64> {
    let electric = electrostatic(point, 2.0).electric;
    let magnetic = VectorPotential {
        gradient: gradient(point, wave(1.0, 3.0)),
        hamiltonian: hamiltonian(point),
        hamiltonian_gradient: gradient(point, hamiltonian),
        ohm_residual: tokamak(point).transform * electric.poloidal + electric.toroidal,
    };
    Potentials { electric, magnetic: Some(magnetic) }
}

fn motion(nonlinear: bool, velocity: Velocity, point: Point, potentials: &Potentials<f64>) -> Motion<f64> {
    species(nonlinear).motion(&geometry(velocity, point), &marker(point), potentials, background)
}

fn flow(motion: &Motion<f64>) -> Point {
    [motion.velocity.radial, motion.velocity.poloidal, motion.velocity.toroidal, motion.acceleration]
}

fn rate_along(motion: &Motion<f64>, point: Point, function: impl Fn(Point) -> f64) -> f64 {
    (0..4).map(|axis| flow(motion)[axis] * derivative(point, axis, &function)).sum()
}

fn each_case(test: impl Fn(Velocity, Point) -> f64) {
    for (velocity, point) in VELOCITIES.into_iter().flat_map(|velocity| POINTS.map(|point| (velocity, point))) {
        let error = test(velocity, point);
        assert!(error.abs() < TOLERANCE, "{error:e} with {velocity:?} at {point:?}");
    }
}

#[test]
fn energy_is_conserved_in_a_static_potential() {
    each_case(|velocity, point| {
        let total = |point| energy(velocity, point) + species(true).particle.charge * wave(0.0, 2.0)(point);
        rate_along(&motion(true, velocity, point, &electrostatic(point, 2.0)), point, total)
    });
}

/// With A∥ all in one part or all in the other, since the motion leaves out a product of the two.
#[test]
fn energy_is_conserved_in_a_static_vector_potential() {
    for share in [0.0, 1.0] {
        each_case(|_, point| {
            let chi = |point: Point| wave(0.0, 2.0)(point) - point[3] * share * wave(1.0, 3.0)(point);
            let total = |point| energy(Velocity::Parallel, point) + species(true).particle.charge * chi(point);
            let potentials = electromagnetic(point, |point| share * wave(1.0, 3.0)(point));
            rate_along(&motion(true, Velocity::Parallel, point, &potentials), point, total)
        });
    }
}

#[test]
fn toroidal_momentum_is_conserved_in_an_axisymmetric_potential() {
    each_case(|velocity, point| {
        let momentum = |point: Point| {
            let mechanical =
                species(true).particle.gyroradius * point[3] * geometry(velocity, point).direction.toroidal;
            mechanical - 0.25 * (1.0 + 2.0 * point[0] * point[0]).ln()
        };
        rate_along(&motion(true, velocity, point, &electrostatic(point, 0.0)), point, momentum)
    });
}

#[test]
fn phase_space_volume_is_conserved() {
    each_case(|velocity, point| {
        let flux = |axis: usize, point: Point| {
            let Geometry { field, curl, direction, .. } = geometry(velocity, point);
            let jacobian = direction.dot(field + curl * (species(true).particle.gyroradius * point[3]));
            let (r, phase) = (point[0], 2.0 * point[0] + point[1] - 2.0 * point[2]);
            // The wave's exact gradient, since a difference of differences would be too noisy.
            let electric = Components::new(2.0 + phase.tan() / r, 1.0, -2.0) * (0.2 * r * phase.cos());
            jacobian * flow(&motion(true, velocity, point, &Potentials { electric, magnetic: None }))[axis]
        };
        (0..4).map(|axis| derivative(point, axis, |point| flux(axis, point))).sum()
    });
}

#[test]
fn the_two_velocity_coordinates_give_one_orbit() {
    for point in POINTS {
        let scaled = [point[0], point[1], point[2], point[3] / tokamak(point).strength];
        let potentials = electrostatic(point, 2.0);
        let (one, other) = (
            motion(true, Velocity::Parallel, point, &potentials),
            motion(true, Velocity::OverField, scaled, &potentials),
        );
        let mut expected = flow(&other);
        expected[3] = rate_along(&other, scaled, |point| point[3] * tokamak(point).strength);
        for (found, expected) in flow(&one).into_iter().zip(expected).chain([(one.weight_rate, other.weight_rate)]) {
            assert!((found - expected).abs() < TOLERANCE, "{found} {expected} at {point:?}");
        }
    }
}

/// f₀ + δf is constant along an orbit, but for the neoclassical drive by the unperturbed one.
#[test]
fn the_weight_gains_what_the_maxwellian_loses() {
    let imbalance = |velocity, point, potentials| {
        let value = |point: Point| background(point[0], energy(velocity, point)).value;
        let [unperturbed, whole] = [false, true].map(|nonlinear| motion(nonlinear, velocity, point, &potentials));
        whole.weight_rate / whole.background
            + (rate_along(&whole, point, value) - rate_along(&unperturbed, point, value)) / whole.background
    };
    each_case(|velocity, point| imbalance(velocity, point, electrostatic(point, 2.0)));
    each_case(|_, point| imbalance(Velocity::Parallel, point, electromagnetic(point, wave(2.0, 1.0))));
}

/// With the neoclassical drive nothing is left out, in a sheared rotation whose potential is not that of its flow.
#[test]
fn the_weight_gains_what_a_rotating_maxwellian_loses() {
    let terms = |first: f64, second: f64| std::array::from_fn(|n| [first, second, 0.0][n.min(2)]);
    let (rotation, potential_slope) = (terms(0.2, -0.1), terms(0.7, 0.4));
    let flow = Flow { range: [0.0, 1.0], rotation, potential_slope, frame: 0.3, major_radius: 3.0 };
    let species = DeltaF { neoclassical: true, flow: Some(flow), ..species(true) };
    each_case(|_, point| {
        let geometry = |point| geometry(Velocity::Parallel, point);
        let value = |point: Point| {
            let (rotation, momentum) =
                (0.2 - 0.1 * (2.0 * point[0] - 1.0), point[3] * geometry(point).direction.toroidal);
            let shift = species.particle.mass * rotation * (momentum - 4.5 * rotation);
            background(point[0], energy(Velocity::Parallel, point) - shift).value
        };
        let motion = species.motion(&geometry(point), &marker(point), &electrostatic(point, 2.0), background);
        (motion.weight_rate + rate_along(&motion, point, value)) / motion.background
    });
}

#[test]
fn the_pullback_keeps_the_whole_distribution() {
    for point in POINTS {
        let (geometry, before) = (geometry(Velocity::Parallel, point), marker(point));
        let after = species(true).pull_back(&geometry, &before, 1e-3, background);
        let value = |marker: &Marker<f64>| {
            background(point[0], species(true).particle.mass * hamiltonian(&geometry, &marker.centre).value).value
        };
        // The midpoint rule errs by (Δu ∂ ln f₀/∂u)²/24 of the change, or less than 10⁻⁵.
        assert!(((after.weight - before.weight) / (value(&before) - value(&after)) - 1.0).abs() < 1e-5, "{point:?}");
    }
}

/// Every output of one marker, from inputs that `input` gives by number. Boozer's geometry has structural zeros, and
/// the other has A∥.
fn outputs<N: Number>(species: DeltaF, velocity: Velocity, input: impl Fn(usize) -> N) -> [N; 10] {
    let triple = |first: usize| Components::new(input(first), input(first + 1), input(first + 2));
    let centre = GuidingCentre { radius: input(0), velocity: input(1), moment: input(2) };
    let mut geometry = Boozer {
        strength: input(3),
        strength_by_radius: input(4),
        strength_by_angle: input(5),
        poloidal: input(6),
        toroidal: input(7),
        poloidal_slope: input(8),
        flux_gradient: input(9),
        transform: equations::polynomial(&[0.5, 0.0, 1.0], input(0))[0],
    }
    .geometry(input(10));
    let mut potentials = Potentials { electric: triple(11), magnetic: None };
    if velocity == Velocity::Parallel {
        geometry = Geometry { velocity, curl: triple(14), direction: triple(17), ..geometry };
        let (gradient, hamiltonian_gradient) = (triple(20), triple(23));
        potentials.magnetic =
            Some(VectorPotential { gradient, hamiltonian: input(26), hamiltonian_gradient, ohm_residual: input(27) });
    }
    let marker = Marker { centre, weight: input(28), volume: input(29) };
    let local =
        |radius: N, energy: N| Maxwellian { value: energy.sqrt(), drive: radius, inverse_temperature: input(30) };
    let motion = species.motion(&geometry, &marker, &potentials, local);
    let Motion { velocity: Components { radial, poloidal, toroidal }, streaming_power, drift_power, .. } = motion;
    let Motion { acceleration, weight_rate, outflow, background, speed, .. } = motion;
    [radial, poloidal, toroidal, acceleration, weight_rate, streaming_power, drift_power, outflow, background, speed]
}

fn sample(index: usize) -> f64 {
    0.5 + (0.618_034 * (index * index) as f64).fract()
}

fn first_lanes<S: Simd>(simd: S, species: DeltaF, velocity: Velocity) -> [f64; 10] {
    let input = |index| Packed::<S, f64>::new(constant::<S, f64>(simd, sample(index)));
    outputs(species, velocity, input).map(|value| value.lanes.as_slice()[0])
}

/// Runs the statements of a macro whose inputs are `in[n]`, and returns the values that it has named.
fn interpret(text: &str) -> HashMap<&str, f64> {
    let mut named: HashMap<&str, f64> = HashMap::new();
    for (name, expression) in text.lines().filter_map(|line| line.strip_suffix("; \\")?.split_once(" = ")) {
        let number = |word: &str| match word.split_once(['(', '[']) {
            Some(("R", rest)) => rest.trim_end_matches(')').parse().unwrap(),
            Some(("in", rest)) => sample(rest.trim_end_matches(']').parse().unwrap()),
            _ => word.strip_prefix('-').map_or_else(|| named[word], |word| -named[word]),
        };
        let argument = |function: &str| expression.strip_prefix(function)?.strip_suffix(')');
        let value: f64 = match (argument("sqrt("), argument("fmax("), &expression.split(' ').collect::<Vec<_>>()[..]) {
            (Some(word), _, _) => f64::sqrt(number(word)),
            (_, Some(words), _) => words.split(", ").map(number).fold(f64::MIN, f64::max),
            (_, _, [a]) => number(a),
            (_, _, [a, "+", b]) => number(a) + number(b),
            (_, _, [a, "-", b]) => number(a) - number(b),
            (_, _, [a, "*", b]) => number(a) * number(b),
            (_, _, [a, "/", b]) => number(a) / number(b),
            (_, _, [a, "*", b, "+", c]) => number(a) * number(b) + number(c),
            _ => panic!("not an expression: {expression}"),
        };
        named.insert(name.rsplit(' ').next().unwrap(), value);
    }
    named
}

#[test]
fn vectors_and_printed_c_agree_with_scalars() {
    for (nonlinear, velocity) in [false, true].into_iter().flat_map(|on| VELOCITIES.map(|velocity| (on, velocity))) {
        let (species, tape) = (species(nonlinear), Tape::default());
        let traced = outputs(species, velocity, |index| tape.input(&format!("in[{index}]")));
        let listed: Vec<_> =
            traced.iter().enumerate().map(|(index, value)| (format!("out[{index}]"), *value)).collect();
        let text = tape.define("MOVE(out, in)", &listed);
        let printed = interpret(&text);
        let packed = numerics::dispatch!(numerics::simd::level(), simd => first_lanes(simd, species, velocity));
        for (index, expected) in outputs(species, velocity, sample).into_iter().enumerate() {
            for found in [packed[index], printed[&*listed[index].0]] {
                assert!((found - expected).abs() < 1e-13, "output {index} of {velocity:?}: {found} {expected}");
            }
        }
    }
}

#[test]
fn printed_c_has_no_repeated_trivial_or_unused_step() {
    let tape = Tape::default();
    let (x, y, _unused) = (tape.input("x"), tape.input("y"), tape.input("z"));
    let [field] = tape.call("look_up", &[x * y], "Table", ["field"]);
    let value = (x * y + y * 0.0) * 1.0 - field.mul_add(x.constant(3.0) * 0.5, x.zero());
    let expected = [
        "#define F(out, x, y) do {",
        "const real t0 = x;",
        "const real t1 = y;",
        "const real t3 = t0 * t1;",
        "const Table t4 = look_up(t3);",
        "const real t5 = t4.field;",
        "const real t6 = t5 * R(1.5e0);",
        "const real t7 = t3 - t6;",
        "out = t7;",
        "} while (0)",
    ];
    assert_eq!(tape.define("F(out, x, y)", &[("out", value)]).split('\\').map(str::trim).collect::<Vec<_>>(), expected);
}
