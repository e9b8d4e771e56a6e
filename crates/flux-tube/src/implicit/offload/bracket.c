// The bracket {χ, H} of rates.rs. A *bundle* is LANES neighbouring points, and its KINDS are the even and the odd part of H,
// and then of χ. `mixed` is [bundle][kind][harmonic of ky][+ky, the conjugate of −ky][x][lane]. `places` gives each mode's
// place in the chains' order.

#define KINDS (FIELDS > 1 ? 4 : 3)
#define BUNDLE(bundle) (mixed + (size)(bundle) * MIXED(KINDS, 0, 0) + OWN)
#define MIXED(kind, harmonic, sign) ((((kind) * KY_MODES + (harmonic)) * 2 + (sign)) * (X_POINTS * LANES))

// Gives each mode the kx to which a flow of this strain has moved it, and each harmonic of ky its phases along x. `rows` has
// each harmonic's ky, `unsheared` each mode's kx, and `positions` each entry's x.
KERNEL void follow_flow(double strain, double kx_step, IN(double) rows, IN(double) unsheared, IN(double) positions,
        OUT(quad) waves, OUT(pair) phases) {
    uint harmonic = ITEM / X_POINTS, entry = ITEM % X_POINTS;
    if (harmonic >= KY_MODES) return;
    double moved = -strain * rows[harmonic], offset = moved - round(moved / kx_step) * kx_step;
    phases[ITEM] = narrowed(wide_turned(offset * positions[entry] / TURN));
    if (entry < KX_MODES) waves[harmonic * KX_MODES + entry].x = (real)(unsheared[harmonic * KX_MODES + entry] + offset);
}

// Transforms ∂/∂x + i ∂/∂y along x, for the bundles from the point `first` on.
KERNEL void slopes_along_x(IN(real) values, IN(double2) fields, IN(real) shapes, IN(quad) particles, IN(quad) waves,
        IN(uint) places, IN(pair) phases, uint first, OUT(pair) mixed) {
    SHARED pair lines[2 * X_POINTS * LANES];
    uint harmonic = GROUP_INDEX % KY_MODES, kind = GROUP_INDEX / KY_MODES % KINDS, bundle = GROUP_INDEX / (KY_MODES * KINDS);
    bool present = first + bundle * LANES + OWN < OWN_POINTS;
    uint at = FIRST_POINT + (present ? first + bundle * LANES + OWN : 0);
    Place place = place_of(particles, at);
    real current = particles[at].z;
    EACH(entry, X_POINTS) {
        uint k = (entry + KX_MODES / 2) % X_POINTS;
        pair value = ZERO, wave = ZERO, own[3];
        if (k < KX_MODES && present) {
            uint mode = places[harmonic * KX_MODES + k];
            wave = make_pair(waves[mode].y, waves[mode].x);
            if (kind < 2) {
                value = parity(values + OWN_VALUE(mode, place), place.stride, kind);
            } else {
                load_fields(fields + ((size)mode * NODES + place.z) * FIELDS, own);
                value = potential(own, shapes + OWN_SHAPE(mode, place), place.stride, current, kind - 2);
            }
        }
        lines[entry * LANES + OWN] = times(value, make_pair(-wave.x, wave.y));
        lines[(X_POINTS + entry) * LANES + OWN] = times(value, wave);
    }
    synthesise_x(lines, 2);
    EACH(entry, 2 * X_POINTS) {
        pair value = lines[entry * LANES + OWN];
        BUNDLE(bundle)[MIXED(kind, harmonic, 0) + entry * LANES] = SHEARED ? times(value, phases[harmonic * X_POINTS + entry % X_POINTS]) : value;
    }
}

FUNCTION real cross_product(pair a, pair b) { return a.x * b.y - a.y * b.x; }

// Forms the product in COLUMNS columns, and leaves its harmonics along y in place of those of H at +ky. Its two parities share
// a transform. `fastest` keeps each work-group's largest |v_x| kx_max + |v_y| ky_max.
KERNEL void multiply_slopes(OUT(pair) mixed, OUT(real) fastest) {
    SHARED pair lines[KINDS * COLUMNS * Y_POINTS * LANES];
    SHARED real scratch[GROUP];
    const int line = COLUMNS * Y_POINTS * LANES;
    uint x = GROUP_INDEX % (X_POINTS / COLUMNS) * COLUMNS, bundle = GROUP_INDEX / (X_POINTS / COLUMNS);
    EACH(task, COLUMNS * Y_POINTS) {
        uint entry = task / COLUMNS, negative = entry >= KY_MODES, harmonic = negative ? Y_POINTS - entry : entry;
        UNROLLED (int kind = 0; kind < KINDS; kind++) {
            pair value = harmonic < KY_MODES ? BUNDLE(bundle)[MIXED(kind, harmonic, negative) + (x + task % COLUMNS) * LANES] : ZERO;
            lines[kind * line + (task % COLUMNS * Y_POINTS + entry) * LANES + OWN] = negative ? conjugate(value) : value;
        }
    }
    synthesise_y(lines, KINDS * COLUMNS);
    real flow = 0;
    EACH(entry, COLUMNS * Y_POINTS) {
        uint n = entry * LANES + OWN;
        pair even = lines[n], odd = lines[line + n], felt = lines[2 * line + n], moving = KINDS > 3 ? lines[(KINDS - 1) * line + n] : ZERO;
        pair product = make_pair(cross_product(felt, even) + cross_product(moving, odd), cross_product(felt, odd) + cross_product(moving, even));
        lines[n] = scaled(R(0.5 / X_POINTS / Y_POINTS), product);
        UNROLLED (int side = 0; side < KINDS - 2; side++) {
            pair slope = plus(felt, side ? -1 : 1, moving);
            flow = fmax(flow, fabs(slope.x) * KY_MAX + fabs(slope.y) * KX_MAX);
        }
    }
    analyse_y(lines, COLUMNS);
    EACH(task, COLUMNS * KY_MODES) {
        uint harmonic = task / COLUMNS, column = task % COLUMNS;
        pair own = lines[(column * Y_POINTS + harmonic) * LANES + OWN];
        pair opposite = lines[(column * Y_POINTS + (Y_POINTS - harmonic) % Y_POINTS) * LANES + OWN];
        BUNDLE(bundle)[MIXED(0, harmonic, 0) + (x + column) * LANES] = make_pair(own.x + opposite.x, own.y - opposite.y);
        BUNDLE(bundle)[MIXED(1, harmonic, 0) + (x + column) * LANES] = make_pair(own.y + opposite.y, opposite.x - own.x);
    }
    flow = group_max(scratch, flow);
    if (LANE == 0) fastest[GROUP_INDEX] = fmax(fastest[GROUP_INDEX], flow);
}

KERNEL void bracket_along_x(IN(pair) mixed, IN(quad) particles, IN(uint) places, IN(pair) phases, uint first, OUT(real) rates) {
    SHARED pair lines[2 * X_POINTS * LANES];
    uint harmonic = GROUP_INDEX % KY_MODES, bundle = GROUP_INDEX / KY_MODES;
    bool present = first + bundle * LANES + OWN < OWN_POINTS;
    Place place = place_of(particles, FIRST_POINT + (present ? first + bundle * LANES + OWN : 0));
    EACH(entry, X_POINTS) {
        UNROLLED (int odd = 0; odd < 2; odd++) {
            pair value = BUNDLE(bundle)[MIXED(odd, harmonic, 0) + entry * LANES];
            lines[(odd * X_POINTS + entry) * LANES + OWN] = SHEARED ? times(value, conjugate(phases[harmonic * X_POINTS + entry])) : value;
        }
    }
    analyse_x(lines, 2);
    if (!present) return;
    EACH(k, KX_MODES) {
        GLOBAL real* own = rates + OWN_VALUE(places[harmonic * KX_MODES + k], place);
        uint entry = (k + X_POINTS - KX_MODES / 2) % X_POINTS;
        UNROLLED (int odd = 0; odd < 2; odd++) set_parity(own, place.stride, odd, lines[(odd * X_POINTS + entry) * LANES + OWN]);
    }
}

// One work-group moves the largest of `fastest` to the tally, and clears them.
KERNEL void take_fastest(OUT(real) fastest, uint count, OUT(double) tally) {
    SHARED real scratch[GROUP];
    real flow = 0;
    _Pragma("unroll 8") for (uint n = LANE; n < count; n += GROUP) flow = fmax(flow, fastest[n]);
    for (uint n = LANE; n < count; n += GROUP) fastest[n] = 0;
    flow = group_max(scratch, flow);
    if (LANE == 0) tally[FLOW] = flow;
}
