"""A Miller surface and a VMEC tokamak as G-EQDSK files, made with no code of Gyrant's."""

import numpy as np
import xarray
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CloughTocher2DInterpolator, CubicSpline

MILLER = {
    "major_radius": 3.0,
    "radius": 0.6,
    "safety_factor": 2.0,
    "magnetic_shear": 1.0,
    "elongation": 1.6,
    "elongation_shear": 0.15,
    "triangularity": 0.3,
    "triangularity_shear": 0.3,
    "shift": -0.15,
    "beta_gradient": -0.04,
}
POINTS = 129


def family(r, theta):
    """R and Z of nested surfaces that have Miller's parameters at their r, and a = 1."""
    own, r0 = MILLER, MILLER["radius"]
    elongation = own["elongation"] * (1 + own["elongation_shear"] * (r * r / r0**2 - 1) / 2)
    skew = np.arcsin(own["triangularity"] + own["triangularity_shear"] * (r / r0 - 1))
    major = own["major_radius"] + own["shift"] * (r * r - r0**2) / (2 * r0)
    return major + r * np.cos(theta + skew * np.sin(theta)), elongation * r * np.sin(theta)


def write_miller(path, current, field, per):
    """ψ is multiplied by `current` and `per`, and F by `field`. Returns the surface's normalised flux."""
    r, theta = np.linspace(0, 1.1, 221), np.linspace(0, 2 * np.pi, 256, endpoint=False)
    r0, toroidal, step = MILLER["radius"], MILLER["major_radius"], 1e-6
    major, height = family(r[:, None], theta)
    (out, up), (around, over) = (
        (np.array(family(r[:, None] + a, theta + b)) - family(r[:, None] - a, theta - b)) / (2 * step)
        for a, b in [(step, 0), (0, step)]
    )
    safety_factor = MILLER["safety_factor"] * (1 + MILLER["magnetic_shear"] * (r * r / r0**2 - 1) / 2)
    flux = cumulative_trapezoid(toroidal * ((out * over - up * around) / major).mean(1) / safety_factor, r, initial=0)
    pressure = MILLER["beta_gradient"] / (8e-7 * np.pi) * (r**2 - 1) / (2 * r0)
    profiles = [np.full_like(r, field * toroidal), pressure, safety_factor]
    write(path, (major, height), current * per * flux, profiles, [(1.5, 4.5), (-2.2, 2.2)], field, current * 1e6)
    return float(flux[120] / flux[200])


def write_vmec_tokamak(path, source, toroidal_flux):
    """Returns the normalised poloidal flux of the surfaces that have these normalised toroidal fluxes."""
    wout, r, theta = xarray.load_dataset(source), np.linspace(0, 1.1, 221), np.linspace(0, 2 * np.pi, 256, False)
    fluxes, m = np.linspace(0, 1, int(wout.ns)), wout.xm.values

    def harmonics(values):
        """Those of odd m go as r, so they are splined over it."""
        scaled = values[1:] / np.sqrt(fluxes[1:, None]) ** (m % 2)
        return CubicSpline(fluxes[1:], scaled)(r**2) * r[:, None] ** (m % 2)

    cosines, sines = harmonics(wout.rmnc.values), harmonics(wout.zmns.values)
    cosines[0, 1:], sines[0] = 0, 0
    major, height = cosines @ np.cos(np.outer(m, theta)), sines @ np.sin(np.outer(m, theta))
    transform = CubicSpline(fluxes, abs(wout.iotaf.values))
    poloidal = transform.antiderivative()
    current = CubicSpline(0.5 * (fluxes[1:] + fluxes[:-1]), abs(wout.bvco.values[1:]))(r**2)
    profiles = [current, CubicSpline(fluxes, wout.presf.values)(r**2), 1 / transform(r**2)]
    box = [(major.min(), major.max()), (height.min(), height.max())]
    flux = poloidal(r**2) * abs(wout.phi.values[-1]) / (2 * np.pi)
    write(path, (major, height), flux, profiles, box, current[200] / np.mean(box[0]), 1e6)
    return poloidal(toroidal_flux) / poloidal(1)


def write(path, surfaces, flux, profiles, box, field, current):
    """From R and Z of 221 surfaces, of which the 201st is the boundary, and ψ, F, the pressure and q on each."""
    (major, height), points = surfaces, surfaces[0].shape[1]
    # Every point on the axis is the same one.
    nodes = np.column_stack([major.ravel(), height.ravel()])[points - 1 :]
    mapped = CloughTocher2DInterpolator(nodes, np.repeat(flux / flux[200], points)[points - 1 :], flux[-1] / flux[200])
    mapped = flux[200] * mapped(*np.meshgrid(*(np.linspace(*ends, POINTS) for ends in box)))
    toroidal, pressure, q = (np.interp(np.linspace(0, 1, POINTS), flux / flux[200], own) for own in profiles)
    scalars = [*np.diff(box).ravel(), np.mean(box[0]), box[0][0], 0, major[0, 0], 0, 0, flux[200], field, current]
    blocks = [scalars + [0] * 9, toroidal, pressure, [0] * POINTS, [0] * POINTS, mapped.ravel(), q, None]
    lines = [f"nested surfaces    0{POINTS:4}{POINTS:4}"]
    for block in [*blocks, np.column_stack([major[200], height[200]]).ravel()]:
        if block is None:
            lines.append(f"{points:5}    0")
        else:
            lines += ["".join(f"{value:16.9E}" for value in block[n : n + 5]) for n in range(0, len(block), 5)]
    path.write_text("\n".join(lines) + "\n")
