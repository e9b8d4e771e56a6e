// What the kernels share. One μ has the layout of grid.rs, and `terms` and `forces` have that of motion.rs.

#define AT(ring, speed, plane, point) ((size)(ring) * BLOCK + ((size)(speed) * PLANES + (plane)) * PITCH + (point))
#define VELOCITY(speed) (((speed) + R(0.5 - 0.5 * SPEEDS)) * VELOCITY_SPACING)
#define TERM(which) terms[((size)ring * TERMS + (which)) * WIDE + LEAD + point]
#define FORCE(which) forces[(((size)ring * PLANES + plane) * FORCES + (which)) * WIDE + LEAD + point]
#define TABLED(speed, which) tables[(((size)ring * SPEEDS + (speed)) * ROWS + (which)) * PITCH + point]

// The weights of the points −1 to 2.
FUNCTION void cubic(real part, real* weights) {
    UNROLLED (int n = 0; n < 4; n++) weights[n] = polynomial(CUBIC + 4 * n, 4, part).x;
    weights[1] = 1 - weights[0] - weights[2] - weights[3];
}

FUNCTION int mirrored(int index, int count) { return index < 0 ? -index : index >= count ? 2 * count - 2 - index : index; }

// The two methods of `Line` in motion.rs.
FUNCTION real drift_of(IN(real) terms, IN(real) forces, int ring, int plane, int point, int which, real square) {
    return FORCE(which) * NONLINEAR + (CURVED ? TERM(QUADRATIC + which) * square + TERM(which) : 0);
}

FUNCTION void acceleration(IN(real) terms, IN(real) forces, int ring, int plane, int point, real* rates) {
    real carried = TERM(CARRIED + RADIAL) * FORCE(RADIAL) + TERM(CARRIED + POLOIDAL) * FORCE(POLOIDAL);
    rates[0] = FORCE(PARALLEL) * NONLINEAR + (CURVED ? TERM(PARALLEL) : 0);
    rates[1] = CURVED ? carried * NONLINEAR + TERM(LINEAR) : 0;
    rates[2] = CURVED ? TERM(QUADRATIC + PARALLEL) : 0;
    rates[3] = CURVED ? TERM(THIRD) : 0;
}

FUNCTION real accelerated(const real* rates, real velocity) {
    return ((rates[3] * velocity + rates[2]) * velocity + rates[1]) * velocity + rates[0];
}
