// The bracket of bracket.rs. A *sheet* is all modes of one plane at one v∥, or of χ₀ or χ₁, and a work-group takes one or
// two lines of LANES sheets. `mixed` is [bundle of sheets][harmonic of ky][+ky, the conjugate of −ky][x][lane].

#define MIXED(bundle, harmonic, sign) ((size)(bundle) * (KY_MODES * 2 * X_POINTS * LANES) + ((harmonic) * 2 + (sign)) * (X_POINTS * LANES))
#define ZERO make_pair(R(0), R(0))

// Transforms ∂/∂x + i ∂/∂y along x, for `count` sheets from `first` of g or, if `of_chi`, of χ.
KERNEL void along_x(IN(pair) source, uint of_chi, uint first, uint count, IN(quad) waves, IN(pair) phases, OUT(pair) mixed) {
    SHARED pair lines[2 * X_POINTS * LANES];
    uint harmonic = GROUP_INDEX % KY_MODES, bundle = GROUP_INDEX / KY_MODES, sheet = first + bundle * LANES + OWN;
    size start = of_chi ? sheet % SHEETS * PADDED_ROWS + FIRST_ROW(sheet / SHEETS) : FIRST_ROW(sheet / SPEEDS) * SPEEDS + sheet % SPEEDS;
    EACH(entry, X_POINTS) {
        uint k = (entry + KX_MODES / 2) % X_POINTS, mode = harmonic * KX_MODES + (k < KX_MODES ? k : 0);
        quad wave = waves[mode];
        pair value = k < KX_MODES && sheet < first + count ? source[start + (size)mode * (of_chi ? 1 : SPEEDS)] : ZERO;
        lines[entry * LANES + OWN] = times(value, make_pair(-wave.y, wave.x));
        lines[(X_POINTS + entry) * LANES + OWN] = times(value, make_pair(wave.y, wave.x));
    }
    synthesise_x(lines, 2);
    GLOBAL pair* own = mixed + MIXED(bundle, harmonic, 0) + OWN;
    EACH(entry, 2 * X_POINTS) {
        pair value = lines[entry * LANES + OWN];
        own[entry * LANES] = SHEARED ? times(value, phases[harmonic * X_POINTS + entry % X_POINTS]) : value;
    }
}

// Takes the columns at x and x + 1 to real space.
FUNCTION void columns_to_space(GLOBAL pair* mixed, uint bundle, uint x, LOCAL pair* lines) {
    GLOBAL const pair* own = mixed + MIXED(bundle, 0, 0) + x * LANES + OWN;
    EACH(entry, Y_POINTS) {
        uint negative = entry >= KY_MODES, harmonic = negative ? Y_POINTS - entry : entry;
        UNROLLED (int side = 0; side < 2; side++) {
            pair value = harmonic < KY_MODES ? own[((harmonic * 2 + negative) * X_POINTS + side) * LANES] : ZERO;
            lines[(side * Y_POINTS + entry) * LANES + OWN] = negative ? conjugate(value) : value;
        }
    }
    synthesise_y(lines, 2);
}

// `gradients` is [sheet of χ][x][y].
KERNEL void find_flow(OUT(pair) mixed, uint first, uint count, OUT(pair) gradients) {
    SHARED pair lines[2 * Y_POINTS * LANES];
    uint x = GROUP_INDEX % (X_POINTS / 2) * 2, bundle = GROUP_INDEX / (X_POINTS / 2);
    columns_to_space(mixed, bundle, x, lines);
    if (bundle * LANES + OWN >= count) return;
    EACH(entry, 2 * Y_POINTS) {
        gradients[((size)(first + bundle * LANES + OWN) * X_POINTS + x) * Y_POINTS + entry] = lines[entry * LANES + OWN];
    }
}

// Forms the product, and leaves its harmonics along y in place of those of +ky. The two real columns share a transform.
KERNEL void multiply(OUT(pair) mixed, uint first, uint count, IN(pair) gradients, IN(quad) profiles) {
    SHARED pair lines[2 * Y_POINTS * LANES];
    uint x = GROUP_INDEX % (X_POINTS / 2) * 2, bundle = GROUP_INDEX / (X_POINTS / 2);
    uint sheet = first + (bundle * LANES + OWN < count ? bundle * LANES + OWN : 0);
    GLOBAL const pair* flow = gradients + ((size)(sheet / SPEEDS) * SHEETS * X_POINTS + x) * Y_POINTS;
    columns_to_space(mixed, bundle, x, lines);
    EACH(y, Y_POINTS) {
        real products[2];
        UNROLLED (int side = 0; side < 2; side++) {
            pair slope = lines[(side * Y_POINTS + y) * LANES + OWN], felt = flow[side * Y_POINTS + y];
            if (SHEETS > 1) felt = plus(felt, profiles[sheet % SPEEDS].x, flow[(X_POINTS + side) * Y_POINTS + y]);
            products[side] = (felt.x * slope.y - felt.y * slope.x) * R(0.5 / X_POINTS / Y_POINTS);
        }
        lines[y * LANES + OWN] = make_pair(products[0], products[1]);
    }
    analyse_y(lines, 1);
    GLOBAL pair* found = mixed + MIXED(bundle, 0, 0) + x * LANES + OWN;
    EACH(harmonic, KY_MODES) {
        pair own = lines[harmonic * LANES + OWN], opposite = lines[(Y_POINTS - harmonic) % Y_POINTS * LANES + OWN];
        found[harmonic * (2 * X_POINTS * LANES)] = make_pair(own.x + opposite.x, own.y - opposite.y);
        found[harmonic * (2 * X_POINTS * LANES) + LANES] = make_pair(own.y + opposite.y, opposite.x - own.x);
    }
}

// `transfer` is [plane][mode][v∥].
KERNEL void back_along_x(IN(pair) mixed, uint count, IN(pair) phases, OUT(pair) transfer) {
    SHARED pair lines[X_POINTS * LANES];
    uint harmonic = GROUP_INDEX % KY_MODES, bundle = GROUP_INDEX / KY_MODES, sheet = bundle * LANES + OWN;
    EACH(entry, X_POINTS) {
        pair value = mixed[MIXED(bundle, harmonic, 0) + entry * LANES + OWN];
        lines[entry * LANES + OWN] = SHEARED ? times(value, conjugate(phases[harmonic * X_POINTS + entry])) : value;
    }
    analyse_x(lines, 1);
    if (sheet >= count) return;
    EACH(k, KX_MODES) {
        size row = (size)(sheet / SPEEDS) * MODES + harmonic * KX_MODES + k;
        transfer[row * SPEEDS + sheet % SPEEDS] = lines[(k + X_POINTS - KX_MODES / 2) % X_POINTS * LANES + OWN];
    }
}

// A work-group finds the largest |v_x| kx_max + |v_y| ky_max of one sheet of χ. It is infinite if any is not finite.
KERNEL void find_fastest(IN(pair) gradients, OUT(real) rates) {
    SHARED real scratch[GROUP];
    real fastest = 0;
    _Pragma("unroll 8") for (uint point = LANE; point < X_POINTS * Y_POINTS; point += GROUP) {
        pair slope = gradients[(size)GROUP_INDEX * X_POINTS * Y_POINTS + point];
        real rate = fabs(slope.x) * KY_MAX + fabs(slope.y) * KX_MAX;
        fastest = fmax(fastest, isnan(rate) ? BOUNDLESS : rate);
    }
    fastest = group_max(scratch, fastest);
    if (LANE == 0) rates[GROUP_INDEX] = fastest;
}
