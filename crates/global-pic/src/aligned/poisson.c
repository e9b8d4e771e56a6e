// The smoothing of modes.rs and the field equation of poisson.rs. `real` is f64.

// to = base + scale δ² from, where δ² is across the rings. A mode with no neighbour has itself in `links`.
KERNEL void difference(IN(double2) base, IN(double2) from, IN(uint) links, double scale, OUT(double2) to, uint count) {
    if (ITEM >= count) return;
    double2 sum = wide_plus(wide_plus(from[links[2 * ITEM]], 1, from[links[2 * ITEM + 1]]), -2, from[ITEM]);
    to[ITEM] = wide_plus(base[ITEM], scale, sum);
}

FUNCTION double2 row_product(IN(uint) starts, IN(uint) columns, IN(double) entries, uint row, GLOBAL double2* vector) {
    double2 sum = make_double2(0.0, 0.0);
    for (uint entry = starts[row]; entry < starts[row + 1]; entry++) sum = wide_plus(sum, entries[entry], vector[columns[entry]]);
    return sum;
}

FUNCTION double overlap(double2 a, double2 b) { return a.x * b.x + a.y * b.y; }
FUNCTION double2 stretched(double factor, double2 a) { return make_double2(factor * a.x, factor * a.y); }

#define UNKNOWNS for (uint row = firsts[GROUP_INDEX] + LANE; row < firsts[GROUP_INDEX + 1]; row += GROUP)

// A work-group solves for one n. The sparse rows are B²'s and then the scaled matrix's. An unknown's `factors` are
// 1/measure, its zonal part of the charge, r, its dilution, Padé's factor and Jacobi's scale.
KERNEL void solve(IN(double2) charge, OUT(double2) potential, IN(uint) firsts, IN(uint) places, IN(double) factors,
        IN(uint) starts, IN(uint) columns, IN(double) entries, OUT(double2) work, uint count, double tolerance) {
    SHARED double scratch[GROUP];
    GLOBAL double2 *density = work, *value = work + count, *residual = value + count, *direction = residual + count, *image = direction + count;
    UNKNOWNS image[row] = stretched(factors[6 * row], charge[places[row]]);
    SYNC();
    UNKNOWNS density[row] = wide_plus(row_product(starts, columns, entries, row, image), -factors[6 * row + 1], charge[places[row]]);
    SYNC();
    double sum = 0;
    UNKNOWNS {
        double factor = factors[6 * row + 2] * factors[6 * row + 3] * factors[6 * row + 5];
        double2 side = stretched(factor, row_product(starts, columns, entries, row, density));
        residual[row] = side, direction[row] = side, value[row] = make_double2(0.0, 0.0), sum += overlap(side, side);
    }
    double square = group_sum(scratch, sum), goal = tolerance * tolerance * square;
    for (uint left = 4 * (firsts[GROUP_INDEX + 1] - firsts[GROUP_INDEX]) + 10; square > goal && left > 0; left--) {
        sum = 0;
        UNKNOWNS image[row] = row_product(starts, columns, entries, count + row, direction), sum += overlap(direction[row], image[row]);
        double reach = square / group_sum(scratch, sum), before = square;
        sum = 0;
        UNKNOWNS {
            value[row] = wide_plus(value[row], reach, direction[row]);
            residual[row] = wide_plus(residual[row], -reach, image[row]), sum += overlap(residual[row], residual[row]);
        }
        square = group_sum(scratch, sum);
        UNKNOWNS direction[row] = wide_plus(residual[row], square / before, direction[row]);
        SYNC();
    }
    UNKNOWNS {
        double2 both = wide_plus(stretched(factors[6 * row + 5], value[row]), factors[6 * row + 4], density[row]);
        potential[places[row]] = stretched(square <= goal ? factors[6 * row + 3] : NOT_A_NUMBER, both);
    }
}

// One item integrates the zonal potential outward, as `Ring::zonal_potential` does. A ring's `factors` are Padé's over
// dV/dr, and its elastance times the spacing. `report` gets φ̄ on each ring, and then the sum of σφ over these modes.
KERNEL void add_zonal(IN(double2) charge, OUT(double2) potential, IN(uint) places, IN(double2) factors, uint count,
        uint flows, OUT(double) report) {
    if (ITEM > 0) return;
    double enclosed = 0, level = 0, edge = 0, sum = 0;
    for (uint ring = 0; ring < count; ring++) {
        double own = flows ? charge[places[ring]].x : 0;
        report[ring] = edge = level + own * factors[ring].x;
        enclosed += own, level -= enclosed * factors[ring].y;
    }
    for (uint ring = 0; ring < count; ring++) {
        report[ring] -= edge;
        potential[places[ring]].x += report[ring];
        sum += overlap(charge[places[ring]], potential[places[ring]]);
    }
    report[RINGS] = sum;
}

// Each work-group's part of Σ σφ follows in `report`.
KERNEL void sum_energy(IN(double2) charge, IN(double2) potential, IN(double) multiplicities, uint count, OUT(double) report) {
    SHARED double scratch[GROUP];
    double sum = 0;
    for (size mode = ITEM; mode < count; mode += GROUPS * GROUP) sum += multiplicities[mode] * overlap(charge[mode], potential[mode]);
    sum = group_sum(scratch, sum);
    if (LANE == 0) report[RINGS + 1 + GROUP_INDEX] = sum;
}
