// The field equations of field.rs. `values` is [field][z][mode], and `shapes` is J₀ of every row and then δB∥'s ψ.

#define COLUMNS ((size)POINTS * MODES)

KERNEL void sum_sources(IN(pair) moments, IN(real) shapes, IN(double) charges, IN(double) currents, OUT(double2) values) {
    size column = ITEM % COLUMNS, field = ITEM / COLUMNS;
    if (field >= FIELDS) return;
    double2 sum = make_double2(0.0, 0.0);
    for (uint slab = 0; slab < SLABS; slab++) {
        uint plane = slab * POINTS + column / MODES;
        double weight = charges[plane] * shapes[field / 2 * PADDED_ROWS + FIRST_ROW(plane) + column % MODES];
        pair moment = moments[(slab * COLUMNS + column) * SHEETS + field % 2];
        sum = wide_plus(sum, field == 1 ? currents[slab] * weight : weight, make_double2((double)moment.x, (double)moment.y));
    }
    values[ITEM] = sum;
}

// A mode's `gauge` is 0 for the uniform one, and else 1.
KERNEL void respond(OUT(double2) values, IN(double) responses, IN(double) gauge, IN(double) adiabatic) {
    if (ITEM >= COLUMNS) return;
    const double2 zero = make_double2(0.0, 0.0);
    GLOBAL const double* own = responses + 4 * ITEM;
    double2 compression = FIELDS > 2 ? values[2 * COLUMNS + ITEM] : zero;
    double ratio = own[3] / own[2];
    double2 potential = wide_plus(zero, 1 / (own[0] + adiabatic[ITEM] - ratio * own[3]), wide_plus(values[ITEM], -ratio, compression));
    bool idle = gauge[ITEM % MODES] == 0;
    values[ITEM] = idle ? zero : potential;
    if (FIELDS > 1) values[COLUMNS + ITEM] = idle ? zero : wide_plus(zero, 1 / own[1], values[COLUMNS + ITEM]);
    if (FIELDS > 2) values[2 * COLUMNS + ITEM] = idle ? zero : wide_plus(wide_plus(zero, 1 / own[2], compression), -ratio, potential);
}

// The flux-surface averages of φ and of its screening, for the first `count` modes.
KERNEL void average_zonal(IN(double2) values, IN(double) responses, IN(double) averages, IN(double) adiabatic, uint count, OUT(double) means) {
    if (ITEM >= count) return;
    double sums[3] = {0, 0, 0};
    for (size z = 0, at = ITEM; z < POINTS; z++, at += MODES) {
        sums[0] += averages[z] * values[at].x, sums[1] += averages[z] * values[at].y;
        sums[2] += averages[z] * responses[4 * at] / (responses[4 * at] + adiabatic[at]);
    }
    UNROLLED (int n = 0; n < 3; n++) means[3 * ITEM + n] = sums[n];
}

KERNEL void add_zonal(OUT(double2) values, IN(double) responses, IN(double) means, IN(double) adiabatic, uint count) {
    size mode = ITEM % count, z = ITEM / count, at = z * MODES + mode;
    if (z >= POINTS || !(means[3 * mode + 2] > 0)) return;
    double part = adiabatic[at] / (responses[4 * at] + adiabatic[at]) / means[3 * mode + 2];
    values[at] = wide_plus(values[at], part, make_double2(means[3 * mode], means[3 * mode + 1]));
}

// `ghosts` is [field][below, above][z][mode].
KERNEL void gyroaverage(IN(double2) values, IN(double2) ghosts, IN(real) shapes, IN(double) currents, OUT(pair) chi) {
    if (ITEM >= PADDED_ROWS) return;
    const size edge = (size)GHOSTS * MODES;
    size at = ITEM % (COLUMNS + 2 * edge), slab = ITEM / (COLUMNS + 2 * edge);
    pair parts[3];
    UNROLLED (int field = 0; field < FIELDS; field++) {
        double2 value = at - edge < COLUMNS ? values[field * COLUMNS + at - edge] : ghosts[2 * field * edge + (at < edge ? at : at - COLUMNS)];
        double factor = field == 1 ? currents[slab] : 1;
        parts[field] = scaled(shapes[field / 2 * PADDED_ROWS + ITEM], make_pair((real)(factor * value.x), (real)(factor * value.y)));
    }
    chi[ITEM] = FIELDS > 2 ? plus(parts[0], 1, parts[2]) : parts[0];
    if (FIELDS > 1) chi[PADDED_ROWS + ITEM] = parts[1];
}
