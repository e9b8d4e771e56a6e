// Passes over the rows of g, which is [slab][z, with ghosts][mode][v∥]. ROW_ITEMS items share a row.

typedef struct {
    // Among the rows of the own planes, and among those with ghosts.
    size own, padded;
    uint plane, mode;
    // Items past the last row only help with sums.
    bool present;
} Row;

FUNCTION Row row_of(uint first_plane, uint planes) {
    size index = ITEM / ROW_ITEMS;
    bool present = index < (size)planes * MODES;
    uint plane = first_plane + (present ? index / MODES : 0), mode = index % MODES;
    Row row = {(size)plane * MODES + mode, FIRST_ROW(plane) + mode, plane, mode, present};
    return row;
}

// An item takes TURNS values of a row.
#define TURNS ((SPEEDS + ROW_ITEMS - 1) / ROW_ITEMS)
#define EACH_SPEED IN_FLIGHT (int turn = 0, v = LANE % ROW_ITEMS; turn < TURNS; turn++, v += ROW_ITEMS) if ((SPEEDS % ROW_ITEMS == 0 || v < SPEEDS) && row.present)
#define ZERO make_pair(R(0), R(0))

// Sums each of `count` values, at most ROW_ITEMS, over the items of a row. All items of a group call it.
FUNCTION void sum_row(LOCAL pair* scratch, Row row, const pair* values, int count, GLOBAL pair* sums) {
    UNROLLED (int n = 0; n < count; n++) scratch[n * GROUP + LANE] = values[n];
    SYNC();
    int own = LANE % ROW_ITEMS;
    if (own < count && row.present) {
        pair sum = ZERO;
        UNROLLED (int item = 0; item < ROW_ITEMS; item++) sum = plus(sum, 1, scratch[own * GROUP + LANE - own + item]);
        sums[own] = sum;
    }
}

// `profiles` has v∥, v∥² and √F for each v∥.

FUNCTION void add_moments(pair* moments, quad profile, pair value) {
    moments[0] = plus(moments[0], profile.z, value);
    if (SHEETS > 1) moments[1] = plus(moments[1], profile.z * profile.x, value);
}

// What the kernels need of `Plane` in operator/coefficients.rs.
typedef struct {
    real dissipation[5], response, streaming_field[4], dissipation_field[5], max_drift_frequency;
} Plane;

#define PLANE(plane) ((GLOBAL const Plane*)planes + (plane))

// `Weights` in the same file, without the parallel dissipation, which each mode scales. Its quads are along_z, along_velocity,
// (centre, drift per kx, drift per ky, drive) and (current).
#define WEIGHTS(plane, v) (weights + 4 * ((size)(plane) * SPEEDS + (v)))

// χ₀, or for `sheet` 1 χ₁.
FUNCTION pair potential(IN(pair) chi, int sheet, size row) { return sheet < SHEETS ? chi[sheet * PADDED_ROWS + row] : ZERO; }

// H − g.
FUNCTION pair adiabatic(IN(pair) chi, size row, real response, quad profile) {
    return scaled(response * profile.z, plus(potential(chi, 0, row), profile.x, potential(chi, 1, row)));
}

// The pass of stencil.rs: next = keep × g + a r + b q, and q = c r + d q. `waves` has each mode's kx, ky, hyperdiffusion and
// factor. `ends` has, for each plane, where its `End` is in `end_weights` and the neighbour that it takes, or −1.
KERNEL void advance(IN(pair) current, OUT(pair) next, OUT(pair) carried, OUT(pair) moments, IN(pair) chi, IN(pair) transfer,
        IN(real) planes, IN(quad) weights, IN(quad) profiles, IN(quad) waves, IN(int) neighbours, IN(int) ends,
        IN(real) end_weights, uint first_plane, uint count, real keep, real a, real b, real c, real d) {
    SHARED pair scratch[SHEETS * GROUP];
    Row row = row_of(first_plane, count);
    // What comes from far memory is asked for first, and all at once.
    pair qs[TURNS], gs[TURNS], ts[TURNS];
    EACH_SPEED {
        qs[turn] = b != 0 ? carried[row.own * SPEEDS + v] : ZERO;
        gs[turn] = current[row.padded * SPEEDS + v];
        ts[turn] = NONLINEAR && keep != 0 ? transfer[(row.own - (size)first_plane * MODES) * SPEEDS + v] : ZERO;
    }
    Plane plane = *PLANE(row.plane);
    quad wave = waves[row.mode];
    int links[4], beside = ends[2 * row.plane + 1];
    bool open = false;
    UNROLLED (int n = 0; n < 4; n++) links[n] = neighbours[4 * (row.own % (POINTS * MODES)) + n], open |= links[n] == OPEN_END;
    size other = row.padded + (beside == 1 ? links[1] : links[2]);

    // What the terms along z make of χ is (terms[0] + v∥ terms[1] + v∥² terms[2]) √F.
    pair own[2] = {potential(chi, 0, row.padded), potential(chi, 1, row.padded)}, terms[3] = {ZERO, ZERO, ZERO}, sums[2] = {ZERO, ZERO};
    UNROLLED (int sheet = 0; sheet < SHEETS; sheet++) {
        terms[sheet] = plus(terms[sheet], wave.w * plane.dissipation_field[4], own[sheet]);
        UNROLLED (int n = 0; n < 4; n++) {
            pair there = links[n] == OPEN_END ? ZERO : potential(chi, sheet, row.padded + links[n]);
            terms[sheet] = plus(terms[sheet], wave.w * plane.dissipation_field[n], there);
            terms[sheet + 1] = plus(terms[sheet + 1], plane.streaming_field[n], sheet == 0 ? plus(there, -1, own[0]) : there);
        }
    }
    EACH_SPEED {
        GLOBAL const quad* tabled = WEIGHTS(row.plane, v);
        quad profile = profiles[v], in_z = tabled[0], in_v = tabled[1], point = tabled[2];
        real speed = profile.x, response = profile.z * plane.response;
        real along_z[4] = {in_z.x, in_z.y, in_z.z, in_z.w}, along_velocity[4] = {in_v.x, in_v.y, in_v.z, in_v.w};
        size here = row.padded * SPEEDS + v, at = row.own * SPEEDS + v;
        pair g = gs[turn], felt = plus(own[0], speed, own[1]), h = plus(g, response, felt);
        real frequency = point.y * wave.x + point.z * wave.y;
        pair rate = plus(ts[turn], point.x + wave.w * plane.dissipation[4] - keep * wave.z, g);
        rate = plus(rate, limited(frequency, -plane.max_drift_frequency, plane.max_drift_frequency), make_pair(h.y, -h.x));
        rate = plus(rate, profile.z, plus(terms[0], speed, plus(terms[1], speed, terms[2])));
        rate = plus(rate, point.w * wave.y, make_pair(-felt.y, felt.x));
        if (SHEETS > 1) rate = plus(rate, tabled[3].x, own[1]);
        UNROLLED (int n = 0; n < 4; n++) {
            int offset = n < 2 ? n - 2 : n - 1;
            bool inside = v + offset >= 0 && v + offset < SPEEDS, linked = links[n] != OPEN_END;
            rate = plus(rate, inside ? along_velocity[n] : 0, current[here + (inside ? offset : 0)]);
            rate = plus(rate, linked ? along_z[n] + wave.w * plane.dissipation[n] : 0, current[(row.padded + (linked ? links[n] : 0)) * SPEEDS + v]);
        }
        if (open && beside >= 0) {
            GLOBAL const real* end = end_weights + ends[2 * row.plane];
            real its = end[4 * SPEEDS];
            rate = plus(plus(rate, end[v], h), end[2 * SPEEDS + v] * response, own[0]);
            rate = plus(rate, end[SPEEDS + v], plus(current[other * SPEEDS + v], 1, adiabatic(chi, other, its, profile)));
            rate = plus(rate, end[3 * SPEEDS + v] * its * profile.z, potential(chi, 0, other));
        }
        pair q = qs[turn], updated = plus(plus(scaled(keep, g), a, rate), b, q);
        if (c != 0) carried[at] = plus(scaled(c, rate), d, q);
        next[here] = updated;
        add_moments(sums, profile, updated);
    }
    sum_row(scratch, row, sums, SHEETS, moments + SHEETS * row.own);
}

// Gives each row of `next` that of its mode's source, or zeros for a source of −1.
KERNEL void remap(IN(pair) current, OUT(pair) next, OUT(pair) moments, IN(quad) profiles, IN(int) sources) {
    SHARED pair scratch[SHEETS * GROUP];
    Row row = row_of(0, PLANES);
    pair sums[2] = {ZERO, ZERO};
    int source = sources[row.mode];
    EACH_SPEED {
        pair value = source < 0 ? ZERO : current[(row.padded - row.mode + source) * SPEEDS + v];
        next[row.padded * SPEEDS + v] = value;
        add_moments(sums, profiles[v], value);
    }
    sum_row(scratch, row, sums, SHEETS, moments + SHEETS * row.own);
}

// The `RowSums` of operator/budget.rs.
KERNEL void sum_budget(IN(pair) current, IN(pair) rates, IN(pair) chi, IN(real) planes, IN(quad) weights, IN(quad) profiles,
        OUT(pair) totals) {
    SHARED pair scratch[BUDGET_SUMS * GROUP];
    Row row = row_of(0, PLANES);
    pair sums[BUDGET_SUMS] = {ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO};
    EACH_SPEED {
        quad profile = profiles[v];
        pair g = current[row.padded * SPEEDS + v], rate = rates[row.padded * SPEEDS + v];
        pair h = plus(g, 1, adiabatic(chi, row.padded, PLANE(row.plane)->response, profile));
        real factors[5] = {1, profile.x, profile.x * profile.x, profile.y, profile.y * profile.x};
        UNROLLED (int n = 0; n < 5; n++) sums[n] = plus(sums[n], factors[n] * profile.z, h);
        sums[5] = plus(plus(sums[5], h.x, make_pair(g.x, rate.x)), h.y, make_pair(g.y, rate.y));
        pair felt = plus(potential(chi, 0, row.padded), profile.x, potential(chi, 1, row.padded));
        sums[6].x += WEIGHTS(row.plane, v)[2].w * (g.y * felt.x - g.x * felt.y);
    }
    sum_row(scratch, row, sums, BUDGET_SUMS, totals + BUDGET_SUMS * row.own);
}

// Copies the planes that the ranks below and above need to `halos`, or theirs from there to the ghosts.
KERNEL void carry_halos(OUT(pair) current, OUT(pair) halos, uint inward) {
    const size each = (size)(GHOSTS > 0 ? GHOSTS : 1) * MODES * SPEEDS;
    size slab = ITEM / each % SLABS, upper = ITEM / each / SLABS;
    if (upper > 1) return;
    size z = inward ? upper * (POINTS + GHOSTS) : upper ? POINTS : GHOSTS;
    GLOBAL pair* value = current + (slab * (POINTS + 2 * GHOSTS) + z) * MODES * SPEEDS + ITEM % each;
    if (inward) {
        *value = halos[ITEM];
    } else {
        halos[ITEM] = *value;
    }
}
