// The explicit terms of rates.rs, at this rank's OWN_POINTS of every mode, from FIRST_POINT on. `waves` has each mode's kx,
// ky, hyperdiffusion and multiplicity, in the chains' order.

#define OWN_VALUE(mode, place) ((size)(mode) * (4 * OWN_POINTS) + (value_at(place) - 4 * FIRST_POINT))
#define OWN_SHAPE(mode, place) ((size)(mode) * (SHAPES * OWN_POINTS) + (shape_at(place) - SHAPES * FIRST_POINT))

// The rate that the force of force.rs gives to one parity.
FUNCTION pair forced(GLOBAL const real* values, Place place, IN(real) force, int odd) {
    GLOBAL const real* weights = force + 10 * (place.start + place.point / VECTOR * VECTOR) + 5 * odd * VECTOR + place.point % VECTOR;
    pair rate = ZERO;
    UNROLLED (int n = 0; n < 5; n++) {
        int offset = n == 0 ? 0 : (n % 2 ? -1 : 1) * (n > 2 ? SPEEDS : 1);
        if (place.point + offset < place.stride) rate = plus(rate, weights[n * VECTOR], parity(values + offset, place.stride, 1 - odd));
    }
    return rate;
}

// Adds the linear terms to the bracket in `rates`. If `measured`, their power goes to the tally.
KERNEL void add_linear(IN(real) values, IN(double2) fields, IN(real) shapes, IN(quad) particles, IN(quad) waves,
        IN(real) force, OUT(real) rates, uint measured, OUT(double) tally) {
    SHARED double scratch[GROUP];
    real power = 0;
    if (ITEM < (size)ALL_MODES * OWN_POINTS) {
        uint mode = ITEM / OWN_POINTS, at = FIRST_POINT + ITEM % OWN_POINTS;
        Place place = place_of(particles, at);
        quad particle = particles[at], drift = particles[POINTS + at], drives = particles[2 * POINTS + at], wave = waves[mode];
        size first = OWN_VALUE(mode, place);
        pair own[3], h[2], response[2], sums[2] = {ZERO, ZERO};
        load_fields(fields + ((size)mode * NODES + place.z) * FIELDS, own);
        UNROLLED (int odd = 0; odd < 2; odd++) {
            h[odd] = parity(values + first, place.stride, odd);
            response[odd] = scaled(particle.w, potential(own, shapes + OWN_SHAPE(mode, place), place.stride, particle.z, odd));
        }
        real limit = DRIFT_LIMITS[place.species];
        UNROLLED (int side = 0; side < 2; side++) {
            real sign = side ? -1 : 1, frequency = side ? drift.z * wave.x + drift.w * wave.y : drift.x * wave.x + drift.y * wave.y;
            real drive = (side ? drives.y : drives.x) * wave.y;
            if (SLOWED[place.species]) drive *= limit / fmax(fabs(frequency), limit);
            pair turning = plus(scaled(drive, plus(response[0], sign, response[1])), -limited(frequency, -limit, limit), plus(h[0], sign, h[1]));
            turning = make_pair(-turning.y, turning.x);
            sums[0] = plus(sums[0], R(0.5), turning), sums[1] = plus(sums[1], R(0.5) * sign, turning);
        }
        UNROLLED (int odd = 0; odd < 2; odd++) {
            sums[odd] = plus(sums[odd], -wave.z, plus(h[odd], -1, response[odd]));
            if (NONLINEAR) sums[odd] = plus(sums[odd], 1, parity(rates + first, place.stride, odd));
            power += overlap(h[odd], sums[odd]) * wave.w * particle.y;
            if (FORCED) sums[odd] = plus(sums[odd], 1, forced(values + first, place, force, odd));
        }
        UNROLLED (int odd = 0; odd < 2; odd++) set_parity(rates + first, place.stride, odd, sums[odd]);
    }
    if (measured) add_to_tally(scratch, tally + PREDICTION, power);
}
