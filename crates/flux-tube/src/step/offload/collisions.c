// The operator of collisions/column.rs. `tables` is [z][slab][profile][v∥], and `bessel` is [z][mode][species][1 + μ].

#define COLUMN (row.own % (POINTS * MODES))
#define SLAB (row.plane / POINTS)
#define TABLED(profile) tables[(((size)(row.plane % POINTS) * SLABS + SLAB) * PROFILES + (profile)) * SPEEDS + v]
#define FACTORS (bessel + (COLUMN * SPECIES + SLAB / MAGNETIC_MOMENTS) * (MAGNETIC_MOMENTS + 1))

// Finds H, and each row's part in the three moments that each partner gets back.
KERNEL void sum_losses(IN(pair) current, IN(pair) chi, IN(real) planes, IN(quad) profiles, IN(real) tables, IN(pair) bessel,
        IN(real) weights, OUT(pair) h, OUT(pair) losses) {
    SHARED pair scratch[3 * GROUP];
    Row row = row_of(0, PLANES);
    EACH_SPEED {
        pair induced = adiabatic(chi, row.padded, PLANE(row.plane)->response, profiles[v]);
        h[row.own * SPEEDS + v] = plus(current[row.padded * SPEEDS + v], 1, induced);
    }
    pair j = scaled(weights[row.plane], FACTORS[1 + SLAB % MAGNETIC_MOMENTS]);
    for (int partner = 0; partner < PARTNERS; partner++) {
        pair sums[3] = {ZERO, ZERO, ZERO};
        EACH_SPEED {
            UNROLLED (int n = 0; n < 3; n++) {
                sums[n] = plus(sums[n], TABLED(SHAPES + 3 * partner + n) * (n < 2 ? j.x : j.y), h[row.own * SPEEDS + v]);
            }
        }
        sum_row(scratch, row, sums, 3, losses + (row.own * PARTNERS + partner) * 3);
        SYNC();
    }
}

// `amplitudes` is [z][mode][species][partner][moment], and `coupling` the same without the mode.
KERNEL void restore_losses(IN(pair) losses, IN(double2) coupling, OUT(pair) amplitudes) {
#if PARTNERS
    size column = ITEM / (3 * PARTNERS * SPECIES);
    if (column >= POINTS * MODES) return;
    uint which = ITEM % (3 * PARTNERS * SPECIES), sides[2] = {which / 3 / PARTNERS, which / 3 % PARTNERS};
    double2 weights = coupling[column / MODES * (3 * PARTNERS * SPECIES) + which], sum = make_double2(0.0, 0.0);
    UNROLLED (int side = 0; side < 2; side++) {
        for (uint slab = sides[side] * MAGNETIC_MOMENTS; slab < (sides[side] + 1) * MAGNETIC_MOMENTS; slab++) {
            pair loss = losses[(((size)slab * POINTS * MODES + column) * PARTNERS + sides[1 - side]) * 3 + which % 3];
            sum = wide_plus(sum, side ? weights.y : weights.x, make_double2((double)loss.x, (double)loss.y));
        }
    }
    amplitudes[ITEM] = make_pair((real)sum.x, (real)sum.y);
#endif
}

// next = a × next + b × current + c × the collisional rate.
KERNEL void collide(IN(pair) current, OUT(pair) next, OUT(pair) moments, IN(quad) profiles, IN(real) tables, IN(pair) bessel,
        IN(pair) h, IN(pair) amplitudes, real a, real b, real c) {
    SHARED pair scratch[SHEETS * GROUP];
    Row row = row_of(0, PLANES);
    int moment = SLAB % MAGNETIC_MOMENTS;
    pair sums[2] = {ZERO, ZERO}, orbit = FACTORS[0], j = FACTORS[1 + moment];
    GLOBAL const pair* restored = amplitudes + (COLUMN * SPECIES + SLAB / MAGNETIC_MOMENTS) * PARTNERS * 3;
    EACH_SPEED {
        pair rate = scaled(TABLED(AROUND_ORBIT) * orbit.x, h[row.own * SPEEDS + v]);
        UNROLLED (int n = 0; n < 9; n++) {
            int across = n / 3 - 1, along = n % 3 - 1;
            if (moment + across < 0 || moment + across >= MAGNETIC_MOMENTS || v + along < 0 || v + along >= SPEEDS) continue;
            rate = plus(rate, TABLED(n) * (across ? orbit.y : 1), h[(row.own + across * POINTS * MODES) * SPEEDS + v + along]);
        }
        for (int n = 0; n < 3 * PARTNERS; n++) rate = plus(rate, TABLED(SHAPES + n) * (n % 3 < 2 ? j.x : j.y), restored[n]);
        size here = row.padded * SPEEDS + v;
        pair value = plus(plus(scaled(c, rate), b, current[here]), a, next[here]);
        next[here] = value;
        add_moments(sums, profiles[v], value);
    }
    sum_row(scratch, row, sums, SHEETS, moments + SHEETS * row.own);
}
