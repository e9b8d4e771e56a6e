// What changes the scheme's levels between stages: a new length of stage, and a sheared flow.

// `Levels::stretch`, with its four weights. `factor` multiplies what collisions added.
KERNEL void stretch_values(IN(real) current, OUT(real) older, OUT(real) predicted, OUT(real) collided, real a, real b,
        real c, real d, real factor) {
    if (ITEM >= MODES * MODE_VALUES) return;
    real now = current[ITEM], back = older[ITEM] - now, ahead = predicted[ITEM] - now;
    older[ITEM] = now + (back * a + ahead * b), predicted[ITEM] = now + (back * c + ahead * d);
    if (COLLISIONS) collided[ITEM] *= factor;
}

KERNEL void stretch_fields(IN(double2) current, OUT(double2) older, OUT(double2) predicted, double a, double b, double c,
        double d) {
    if (ITEM >= (size)MODES * NODES * FIELDS) return;
    double2 now = current[ITEM], back = wide_plus(older[ITEM], -1, now), ahead = wide_plus(predicted[ITEM], -1, now);
    older[ITEM] = wide_plus(wide_plus(now, a, back), b, ahead), predicted[ITEM] = wide_plus(wide_plus(now, c, back), d, ahead);
}

// ½ Φ†KΦ. `matrix` has K's diagonal, and then its entry between φ and δB∥.
FUNCTION double interaction(GLOBAL const double* matrix, const double2* fields) {
    double sum = FIELDS > 2 ? 2 * matrix[3] * (fields[0].x * fields[2].x + fields[0].y * fields[2].y) : 0;
    UNROLLED (int n = 0; n < FIELDS; n++) sum += matrix[n] * (fields[n].x * fields[n].x + fields[n].y * fields[n].y);
    return 0.5 * sum;
}

// The `Move` of shear.rs, for the ky whose places begin at `row`: a work-group gives one z of one mode the g of the mode
// `moved` before it, with its new fields, in the spare arrays. Without `coupled` the values only move. If `measured`, the work
// goes to the tally. `order` has each place's index along kx, and `places` each mode's place.
KERNEL void move_modes(IN(real) values, IN(double2) fields, uint row, int moved, uint coupled, uint measured, IN(uint) order,
        IN(uint) places, IN(real) shapes, IN(quad) particles, IN(double) matrices, IN(double) weights,
        IN(real) multiplicities, OUT(real) spare, OUT(double2) spare_fields, OUT(double) tally) {
    SHARED double scratch[GROUP];
    uint mode = row + GROUP_INDEX / NODES, z = GROUP_INDEX % NODES, stride = STRIDES[z];
    bool fed = order[mode] - moved < KX_MODES, leaves = order[mode] + moved >= KX_MODES;
    uint source = fed ? places[row + order[mode] - moved] : mode;
    size own = (size)mode * NODES + z;
    GLOBAL const real *old_shapes = shapes + (size)source * SHAPES * POINTS, *new_shapes = shapes + (size)mode * SHAPES * POINTS;
    pair given[3], had[3], found[3], sums[3] = {ZERO, ZERO, ZERO}, g[2];
    load_fields(fields + ((size)source * NODES + z) * FIELDS, given), load_fields(fields + own * FIELDS, had);
    double lost = 0;
    for (uint n = LANE; n < SPECIES * stride; n += GROUP) {
        Place place = place_at(z, n / stride, n % stride);
        quad particle = particles[STARTS[z] + n];
        UNROLLED (int odd = 0; odd < 2; odd++) {
            g[odd] = fed ? parity(values + source * MODE_VALUES + value_at(place), stride, odd) : ZERO;
            if (fed && coupled) g[odd] = plus(g[odd], -particle.w, potential(given, old_shapes + shape_at(place), stride, particle.z, odd));
            set_parity(spare + mode * MODE_VALUES + value_at(place), stride, odd, g[odd]);
            if (leaves && measured) {
                pair chi = potential(had, new_shapes + shape_at(place), stride, particle.z, odd);
                pair gone = plus(parity(values + mode * MODE_VALUES + value_at(place), stride, odd), -particle.w, chi);
                lost += 0.5 * particle.y * overlap(gone, gone) * multiplicities[mode];
            }
        }
        add_sources(sums, new_shapes + shape_at(place), stride, particle, g[0], g[1]);
    }
    if (!coupled) return;
    GLOBAL const double* matrix = matrices + 4 * own;
    double2 wide[3] = {WIDE_ZERO, WIDE_ZERO, WIDE_ZERO}, before[3];
    UNROLLED (int field = 0; field < FIELDS; field++) {
        double re = group_sum(scratch, sums[field].x), im = group_sum(scratch, sums[field].y);
        wide[field] = make_double2(re, im), before[field] = fields[own * FIELDS + field];
    }
    double ratio = FIELDS > 2 ? matrix[3] / matrix[2] : 0;
    wide[0] = wide_plus(WIDE_ZERO, 1 / (matrix[0] - ratio * matrix[3]), wide_plus(wide[0], -ratio, wide[2]));
    if (FIELDS > 1) wide[1] = wide_plus(WIDE_ZERO, 1 / matrix[1], wide[1]);
    if (FIELDS > 2) wide[2] = wide_plus(wide_plus(WIDE_ZERO, 1 / matrix[2], wide[2]), -ratio, wide[0]);
    UNROLLED (int field = 0; field < 3; field++) {
        found[field] = narrowed(wide[field]);
        if (LANE == 0 && field < FIELDS) spare_fields[own * FIELDS + field] = wide[field];
    }
    for (uint n = LANE; n < SPECIES * stride; n += GROUP) {
        Place place = place_at(z, n / stride, n % stride);
        quad particle = particles[STARTS[z] + n];
        GLOBAL real* first = spare + mode * MODE_VALUES + value_at(place);
        UNROLLED (int odd = 0; odd < 2; odd++) {
            set_parity(first, stride, odd, plus(parity(first, stride, odd), particle.w, potential(found, new_shapes + shape_at(place), stride, particle.z, odd)));
        }
    }
    double gained = LANE == 0 ? weights[own] * (interaction(matrix, wide) - interaction(matrix, before)) : 0;
    if (measured) add_to_tally(scratch, tally + WORK, gained - lost);
}

// Puts what `move_modes` made in its place.
KERNEL void keep_moved(IN(real) spare, IN(double2) spare_fields, uint row, uint coupled, OUT(real) values, OUT(double2) fields) {
    if (ITEM < KX_MODES * MODE_VALUES) values[row * MODE_VALUES + ITEM] = spare[row * MODE_VALUES + ITEM];
    size at = (size)row * NODES * FIELDS + ITEM;
    if (coupled && ITEM < KX_MODES * NODES * FIELDS) fields[at] = spare_fields[at];
}
